import { createInputError } from '../api/errors.ts'
import type { AccessOptions } from '../api/options.ts'
import type { History } from '../api/results.ts'
import { redactUrl } from '../io/remote/url.ts'
import { LakeTableResolver, listTableNotices } from '../lake/table-resolver.ts'
import type { Session } from './session.ts'
import { parseSettings } from './settings.ts'

export function runHistory(session: Session, input: string, options: AccessOptions): Promise<History> {
  return session.run(parseSettings(options), async ({ readerArena, inputs }) => {
    const resolvedTable = await new LakeTableResolver(inputs, readerArena, options.assumeLatest).resolveTable(input)
    if (!resolvedTable) {
      // If the input cannot be listed at all, that error is the more helpful one.
      await inputs.listInputs([input])
      const fix = "name the directory that holds _delta_log or metadata, or an Iceberg table's metadata file"
      throw createInputError({ file: redactUrl(input), cause: 'this is not an Iceberg or Delta table', fix })
    }
    const { table, tableName, inputName, reference } = resolvedTable
    const commits = await table.readHistory()
    const startId = inputName === tableName ? undefined : (await table.loadSnapshot(reference, inputName)).commit?.id
    const startIndex = commits.findIndex(({ id }) => id === startId)
    return {
      commits: commits.slice(Math.max(startIndex, 0)),
      notices: listTableNotices(resolvedTable),
    }
  })
}
