// `venn snapshot`: saves an input's records as a baseline.

import { createUsageError } from '../api/errors.ts'
import type { DiffOptions, SnapshotOptions } from '../api/options.ts'
import { resolveMarks } from '../api/redaction.ts'
import type { SnapshotResult } from '../api/results.ts'
import { mapSides } from '../api/sides.ts'
import type { Input } from '../io/input.ts'
import { writeAtomically, writeOutput } from '../io/output.ts'
import { encodeFrame } from '../join/baseline/file.ts'
import {
  type BaselineHeader,
  formatUint64,
  type StoredColumn,
  toStoredColumn,
  toStoredRule,
} from '../join/baseline/header.ts'
import {
  rejectTolerances,
  rejectUnstorableConditions,
  toStoredReadOptions,
  toStoredSettings,
} from '../join/baseline/options.ts'
import { chooseKeyForSaving, describeMask, toStoredDigest } from '../join/baseline/protection.ts'
import { EMPTY_SIDE } from '../join/baseline/source.ts'
import { getPartitionStarts, selectFirstRowsJob, writeRecordsJob } from '../join/baseline/writer.ts'
import type { Attempt, CompletedScan } from '../join/context.ts'
import { FirstPass, isKeyedByRow } from '../join/first-pass.ts'
import type { ScannedSide } from '../join/scan.ts'
import { BASELINE_RECORD_BYTES, ObservedTypeFlags, ParseType } from '../kernel/assembly/constants.ts'
import { needsInputDecimalMarks } from '../plan/format-inference.ts'
import { describeColumnAmbiguity, getTextFormatNotes, type Plan } from '../plan/plan.ts'
import type { MemoryRegion } from '../runtime/memory-region.ts'
import type { PartitionedBuffer } from '../runtime/partitioned-buffer.ts'
import { InputResolver } from './input-resolver.ts'
import { type CommandContext, reportRunFacts, runQuery } from './query.ts'
import { listNotices } from './result.ts'
import type { Session } from './session.ts'
import { parseSettings } from './settings.ts'

type WrittenBaseline = Pick<SnapshotResult, 'rows' | 'bytes'>

function buildHeader(
  context: CommandContext,
  { plan, planInputs, sides }: CompletedScan<ScannedSide>,
  droppedRows: number,
): BaselineHeader {
  const { arena, tables, settings } = context
  const { columns, lineage, omitsNulls = false } = tables.right
  const planIndices = new Map(plan.columns.map(({ right }, planIndex) => [right.index, planIndex]))
  const storedColumns = columns.map((column, index): StoredColumn => {
    const planIndex = planIndices.get(index)
    if (planIndex === undefined) return toStoredColumn(column)
    const { right, role } = plan.columns[planIndex]
    const observedFlags = planInputs.observedFlags.right[planIndex]
    const isQuoted = (flag: ObservedTypeFlags): boolean => Boolean(right.isQuotedCode && observedFlags & flag)
    return {
      ...toStoredColumn(column),
      rule: toStoredRule(right, observedFlags, {
        unsettled: describeColumnAmbiguity(planInputs, plan, planIndex, 'right') !== undefined,
        ambiguousMark:
          right.parseType === ParseType.Number &&
          needsInputDecimalMarks({ ...settings.readOptions.right, observedFlags }),
        quotedNumbers: isQuoted(ObservedTypeFlags.Number),
        quotedTimestamps: isQuoted(ObservedTypeFlags.Timestamp),
        quotedBooleans: isQuoted(ObservedTypeFlags.Boolean),
      }),
      digest:
        role === 'value'
          ? formatUint64(toStoredDigest(context, sides.right.digests?.[planIndex] as bigint))
          : undefined,
    }
  })
  return {
    settings: toStoredSettings(settings, planInputs),
    readOptions: toStoredReadOptions(settings),
    notices: tables.right.notices.map((notice) => resolveMarks(notice, true)),
    snapshot: context.lakes.snapshotIds.right ?? undefined,
    isKeyInferred: settings.isKeyInferred,
    mask: describeMask(arena, settings),
    seed: plan.seeds.primary,
    droppedRows,
    lineage,
    omitsNulls,
    columns: storedColumns,
  }
}

/** Returns undefined, and writes nothing, if two records that should be unique have the same key hash. */
function tryWriteBaseline(
  context: CommandContext,
  scan: CompletedScan<ScannedSide>,
  records: PartitionedBuffer,
  region: MemoryRegion,
  path: string,
): Promise<WrittenBaseline | undefined> {
  const { workers, arena, settings, inputs } = context
  const rowCount = getPartitionStarts(records).at(-1) as number
  const frame = {
    header: buildHeader(context, scan, scan.sides.right.rowCount - rowCount),
    rowCount,
    recordsChecksum: 0n,
  }
  const recordsOffset = encodeFrame(arena, frame).length
  return writeAtomically(path, async (output) => {
    const options = { region, onProgress: context.trackProgress('save') }
    const { checksum, hasDuplicates } = await workers.runJob(
      writeRecordsJob,
      { records, output, recordsOffset },
      options,
    )
    if (hasDuplicates && !isKeyedByRow(settings)) return undefined
    writeOutput(output, 0, encodeFrame(arena, { ...frame, recordsChecksum: checksum }))
    inputs.assertUnchanged()
    return { rows: rowCount, bytes: recordsOffset + rowCount * BASELINE_RECORD_BYTES }
  })
}

function buildSnapshotResult(
  context: CommandContext,
  scan: CompletedScan<ScannedSide>,
  output: string,
  written: WrittenBaseline,
): SnapshotResult {
  const { plan, planInputs, sides } = scan
  const { assumptions, ambiguities } = getTextFormatNotes(planInputs, plan)
  reportRunFacts(context, scan)
  return {
    output,
    ...written,
    key: planInputs.keys.map(({ left }) => left.name),
    where: [context.settings.where ?? []].flat(),
    snapshot: context.lakes.snapshotIds.right,
    notices: [
      ...listNotices(context, sides, { left: 0, right: sides.right.rowCount - written.rows }),
      ...[...assumptions, ...ambiguities].map((note) => note.replace(/^right: /, '')),
      ...(written.rows === 0 ? ['the baseline has no rows'] : []),
    ],
  }
}

function createSnapshotAttempt(
  context: CommandContext,
  plan: Plan,
  path: string,
): Attempt<ScannedSide, SnapshotResult> {
  const pass = new FirstPass(context, plan, { hasDigests: true })
  return {
    scanSide: (side) => pass.scanSide(side),
    async finishAttempt(scan) {
      rejectUnstorableConditions(context.settings, scan)
      const region = pass.recordRegion
      const input = mapSides((side) => scan.sides[side].records as PartitionedBuffer)
      let written = await tryWriteBaseline(context, scan, input.right, region, path)
      if (!written && context.settings.onDup === 'error') {
        const outcome = await pass.joinSides(scan)
        if (outcome.kind !== 'done') return outcome
      } else if (!written) {
        written = await tryWriteBaseline(
          context,
          scan,
          await context.workers.runJob(selectFirstRowsJob, input, { region }),
          region,
          path,
        )
      }
      // A baseline stores no secondary key hashes, so distinct keys must have distinct primary hashes.
      if (!written) return { kind: 'hashCollision', planInputs: scan.planInputs }
      return { kind: 'done', result: buildSnapshotResult(context, scan, path, written) }
    },
    [Symbol.dispose]: () => pass[Symbol.dispose](),
  }
}

export async function runSnapshot(session: Session, input: Input, options: SnapshotOptions): Promise<SnapshotResult> {
  const { output, maxDiff, minRows }: DiffOptions = options
  if (maxDiff !== undefined || minRows !== undefined)
    throw createUsageError('--max-diff and --min-rows judge a diff, and are not saved', 'give them with --against')
  if (typeof output !== 'string')
    throw createUsageError('no file was given to save the baseline in', 'name it with --output')
  const baseSettings = parseSettings({ ...options, output: undefined, willWrite: [output], summary: false })
  if (baseSettings.comparison.renames.length > 0)
    throw createUsageError('--rename needs two sides', 'give it with --against')
  rejectTolerances(baseSettings)
  // Whether `""` equals NULL depends on the other side, so the two are saved as different values.
  const comparison = { ...baseSettings.comparison, emptyAsNull: baseSettings.emptyAsNull ?? false }
  const settings = { ...baseSettings, comparison, oneWayKey: chooseKeyForSaving(baseSettings) }
  return session.run(settings, async (run) => {
    const resolver = await InputResolver.start(run, { right: input }, settings, EMPTY_SIDE)
    return runQuery(resolver, (context, plan) => createSnapshotAttempt(context, plan, output))
  })
}
