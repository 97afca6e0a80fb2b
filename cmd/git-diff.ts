// `venn git-diff`, an external diff driver. git appends `path old-file old-id old-mode new-file new-id new-mode` to the
// configured command, and for a rename also `new-path description`. For an unmerged file it appends only the path.

import { createUsageError } from '../src/api/errors.ts'
import { mapSides, SIDES, type Side } from '../src/api/sides.ts'
import { runDiff } from '../src/commands/diff.ts'
import { withSession } from '../src/commands/session.ts'
import { createMemoryInput } from '../src/formats/in-memory/input.ts'
import type { Input } from '../src/io/input.ts'
import { listFile } from '../src/io/listing.ts'
import { formatLines } from '../src/report/control-characters.ts'
import { renderReport } from '../src/report/render.ts'
import { runInterruptibly } from './commands.ts'
import type { Flags } from './flags.ts'
import { createTerminalOptions, printResult } from './terminal.ts'

const ABSENT_MODE = '.'
const MODE = /^([0-7]{6}|\.)$/
const REGULAR_FILE_MODE = /^100/

interface FileVersion {
  /** As git shows it: `a/path` or `b/path`. */
  readonly name: string
  /** The file of the working tree, or a temporary copy. */
  readonly path: string
  readonly mode: string
}

/** Returns how many of `args` git appended, judging by where its two modes are. */
function countGitArguments(args: readonly string[]): number | undefined {
  return [7, 9].find(
    (count) => [3, 6].every((index) => MODE.test(args[args.length - count + index] ?? '')) && args.length >= count,
  )
}

/** Puts `--` before git's own arguments, since a path may start with a dash. */
export function separateGitArguments(args: readonly string[]): readonly string[] {
  const count = args[0] === 'git-diff' ? countGitArguments(args.slice(1)) : undefined
  return count && args.at(-count - 1) !== '--' ? args.toSpliced(-count, 0, '--') : args
}

/** The side that lacks the file is an empty table. No path is parsed as a URL, a glob or `-`. */
function createVersionInput({ name, path, mode }: FileVersion, side: Side): Input {
  if (mode === ABSENT_MODE) return createMemoryInput([], side)
  return { name, listFiles: ({ openFile }) => listFile({ ...openFile(path), name }) }
}

/** Exits with 0 whatever the verdict, because git stops at any other code. */
export async function runGitDiffCommand(args: readonly string[], flags: Flags): Promise<void> {
  const printText = (text: string, notices: string[] = []): void => printResult(text, { verdict: 'identical', notices })
  if (args.length === 1) return printText(formatLines([`* Unmerged path ${args[0]}`]))
  if (countGitArguments(args) !== args.length)
    throw createUsageError(
      'venn git-diff takes the arguments that git gives a diff driver',
      "run git config diff.venn.command 'venn git-diff'",
    )
  if (flags.report || flags.output !== undefined || flags.against !== undefined)
    throw createUsageError('git runs venn git-diff once for each file, so it takes no --report, --output or --against')
  const [oldPath, oldFile, , oldMode, newFile, , newMode, newPath = oldPath] = args
  const versions = {
    left: { name: `a/${oldPath}`, path: oldFile, mode: oldMode },
    right: { name: `b/${newPath}`, path: newFile, mode: newMode },
  }
  const heading =
    flags.format === 'human' ? formatLines([`diff --venn ${versions.left.name} ${versions.right.name}`]) : ''
  if (SIDES.some((side) => versions[side].mode !== ABSENT_MODE && !REGULAR_FILE_MODE.test(versions[side].mode)))
    return printText(heading, [`${newPath} is a symbolic link or a submodule, and is not compared`])
  const [leftLabel, rightLabel] = SIDES.map((side) => (versions[side].mode === ABSENT_MODE ? '/dev/null' : undefined))
  const sides = mapSides((side) => createVersionInput(versions[side], side))
  const result = await runInterruptibly(flags, (options) =>
    withSession((session) => runDiff(session, sides, { leftLabel, rightLabel, ...options })),
  )
  printText(`${heading}${renderReport(flags.format, result, createTerminalOptions(flags.verbose))}\n`, result.notices)
}
