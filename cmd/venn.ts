import { Command, CommanderError } from 'commander'
import { version } from '../package.json'
import { COMMANDS, type CommandName } from '../src/api/option-table.ts'
import {
  runDiffCommand,
  runLogCommand,
  runSchemaCommand,
  runSnapshotCommand,
  runStatsCommand,
  runTablesCommand,
} from './commands.ts'
import { EXIT_CODES } from './exit-codes.ts'
import { reportFailure } from './failure.ts'
import { addFlags, describeFlag, getFlags, listCommandFlags } from './flags.ts'
import { runGitDiffCommand, separateGitArguments } from './git-diff.ts'
import { delayTieringInWorkers } from './tiering.ts'

const HELP_FOOTER = `
Examples:
  venn before.parquet after.csv --key id
  venn a.csv.gz b.csv.gz --key order_id,line --format json
  venn 'events/**/*.parquet' export.csv --key id --right-date-order dmy
  venn 's3://lake/orders#~1' s3://lake/orders --key order_id
  venn 'iceberg://prod/sales.orders#@-24h' iceberg://prod/sales.orders --key order_id
  venn old.csv new.csv --key id --tolerance price=0.01 --max-diff 0.1% --max-diff removed=0
  venn old.parquet new.parquet --key id --by region --mask email --report diff.html --output rows.parquet
  venn stats old.parquet new.csv --tolerance rel=1e-6
  venn snapshot orders.parquet --key id --output orders.snap
  venn orders.parquet --against orders.snap
  venn git:main:data/orders.parquet data/orders.parquet --key id
  venn tables dump lake --report diff.html --save-config venn.yaml
  venn tables --config venn.yaml
  venn log s3://lake/orders
  venn schema before.parquet after.parquet

Exit code: 0 identical or within budget, 1 different, 2 anything else.`

function createProgram(): Command {
  const program = new Command('venn')
    .description(`${COMMANDS.diff.description}: Parquet, Arrow, CSV, NDJSON, Iceberg or Delta.`)
    .version(version)
    .exitOverride()
    .configureOutput({ outputError: () => {} })
    .configureHelp({ optionDescription: describeFlag })
    .addHelpText('after', HELP_FOOTER)
    .argument(
      '<left>',
      'The data before: a file, a directory, a glob, a .zip, a pipe, - for stdin, table#snapshot, git:REV:PATH, s3://…, gs://…, abfss://…, https://…, iceberg://CATALOG/namespace.table or unity://CATALOG/catalog.schema.table',
    )
    .argument('[right]', 'The data after')
    .action((left, right) => runDiffCommand(left, right, getFlags(program)))
  addFlags(program)
  const addCommand = (name: CommandName, argumentNames: string): Command =>
    program
      .command(name)
      .description(COMMANDS[name].description.replaceAll('`', ''))
      .arguments(argumentNames)
      .configureHelp({
        optionDescription: describeFlag,
        showGlobalOptions: true,
        visibleGlobalOptions: () => listCommandFlags(program, name),
      })
  addCommand('schema', '<left> <right>').action((left, right) => runSchemaCommand(left, right, getFlags(program)))
  addCommand('stats', '<left> <right>').action((left, right) => runStatsCommand(left, right, getFlags(program)))
  addCommand('snapshot', '<input>').action((input) => runSnapshotCommand(input, getFlags(program)))
  addCommand('log', '<table>').action((table) => runLogCommand(table, getFlags(program)))
  addCommand('tables', '[names...]')
    .usage(COMMANDS.tables.usage.replace('tables', '[options]'))
    .action((args) => runTablesCommand(args, getFlags(program)))
  addCommand('git-diff', '[arguments...]').action((args) => runGitDiffCommand(args, getFlags(program)))
  return program
}

delayTieringInWorkers()
const program = createProgram()
// Node's own codes for a crash (1) and for a promise that never settles (0) would be mistaken for verdicts.
process.exitCode = EXIT_CODES.error
process.on('uncaughtException', (error) => {
  reportFailure(program, error).finally(() => process.exit(EXIT_CODES.error))
})
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {})
program.parseAsync(separateGitArguments(process.argv.slice(2)), { from: 'user' }).catch(async (error) => {
  // commander ends --help and --version by throwing.
  if (error instanceof CommanderError && error.exitCode === 0) process.exitCode = 0
  else await reportFailure(program, error)
})
