// Runs the pipeline with the sinks that the settings require, and builds the part of the result that needs values.

import { sumNumbers, sumUint64 } from '../api/numbers.ts'
import type { DiffResult } from '../api/results.ts'
import type { Sides } from '../api/sides.ts'
import type { QueryContext } from '../join/context.ts'
import { getPriorityLimit, MAX_PRIORITY } from '../join/records.ts'
import type { MemoryRegion } from '../runtime/memory-region.ts'
import { mergeBuffers, type PartitionedBuffer } from '../runtime/partitioned-buffer.ts'
import { createHeapFiles, type HeapFiles, HeapReader } from '../runtime/spillable-heap.ts'
import { buildBreakdown } from './breakdown.ts'
import { findMaxOffset } from './causes/aggregator.ts'
import { describeCauses } from './causes/describe.ts'
import { examineAllCells, examineSample, getSampleCellCount } from './causes/examine.ts'
import { mergeColumnCounts } from './column-counts.ts'
import { createComparison } from './comparison.ts'
import { type Examples, fetchExamples, loadCauseValues } from './examples.ts'
import { type ExportTarget, finishExport, startExport } from './export/sink.ts'
import { findFlagHints } from './flag-hints/flag-hints.ts'
import { describeGroups } from './groups/describe.ts'
import { findLargestGroups } from './groups/largest.ts'
import { findKeyHint } from './key-hint.ts'
import { runPipeline, type SinkParams } from './pipeline.ts'
import { UNMATCHED } from './segments/sample.ts'
import { findSegments } from './segments/segments.ts'
import type { SecondPassInputs } from './sink.ts'
import { buildColumnTotals } from './totals.ts'

export type DiffDetails = Omit<Examples, 'groupExamples'> &
  Pick<
    DiffResult,
    'column_changes' | 'change_groups' | 'added_segment' | 'removed_segment' | 'column_totals' | 'key_hint' | 'by'
  >

/** `changedCount` is 0 if the changed rows are not to be described. */
async function runSinks(
  context: QueryContext,
  inputs: SecondPassInputs,
  changedCount: number,
  { heapFiles, region }: { readonly heapFiles: HeapFiles; readonly region: MemoryRegion },
  exportTarget?: ExportTarget,
): ReturnType<typeof runPipeline> {
  const { plan, planInputs, result, isFiltered, surveys } = inputs
  const sampleCellCount = getSampleCellCount(context)
  const sinks: SinkParams = {
    ...(changedCount > 0 && {
      columnCounts: { exampleRowIds: result.changed.examples.map(({ left }) => left) },
      groups: { changedCount },
      groupMembers: surveys && { rightSplitCount: context.tables.right.splitCount },
      causeSample: {
        sampleCellCount,
        minCellCount: new BigInt64Array(new SharedArrayBuffer(8)).fill(BigInt(changedCount)),
      },
    }),
    changeDigest: (isFiltered && result.changed.count > 0) || undefined,
    totals: surveys && true,
    breakdown: planInputs.groupByIndices.length > 0 ? { columns: planInputs.groupByIndices } : undefined,
    export: exportTarget,
  }
  // Each row has at least one changed cell, so the sample has no more rows than cells.
  const sampleLimit = changedCount > 0 ? getPriorityLimit(sampleCellCount, changedCount) : 0
  const valuePriorityLimit = exportTarget ? MAX_PRIORITY : sampleLimit
  const params = {
    plan,
    pairs: result.pairs as PartitionedBuffer,
    omittedColumns: result.omittedColumns,
    unmatched:
      sinks.totals || sinks.breakdown || sinks.export ? (result.unmatchedRows as Sides<PartitionedBuffer>) : undefined,
    sinks,
    heapFiles,
    comparison:
      changedCount > 0 || sinks.changeDigest
        ? createComparison(context, inputs, valuePriorityLimit, exportTarget?.format)
        : undefined,
  }
  if (exportTarget) startExport(plan, exportTarget)
  const outcome = await runPipeline(context, params, region)
  if (exportTarget) finishExport(plan, exportTarget, outcome.partials.export.flat())
  return outcome
}

export async function runSecondPass(
  context: QueryContext,
  inputs: SecondPassInputs,
  exportTarget?: ExportTarget,
): Promise<{ details: DiffDetails; flagHints: string[]; cachedRowCount: number; changeDigest: bigint }> {
  const { arena, settings } = context
  const { plan, planInputs, result, surveys, cache, matchedRowCount } = inputs
  const changedCount = settings.summary ? 0 : result.changed.count
  using lease = context.memory.acquireRegion()
  const heap = { heapFiles: cache?.heapFiles ?? createHeapFiles(), region: lease.region }
  const { partials, cachedRowCount } = await runSinks(context, inputs, changedCount, heap, exportTarget)
  const { changedCounts, exampleColumns } = mergeColumnCounts(plan, partials.columnCounts)
  const changedColumns = [...changedCounts.keys()]
    .filter((column) => changedCounts[column] > 0)
    .sort((a, b) => changedCounts[b] - changedCounts[a])
  const groups = await findLargestGroups(context, plan, partials.groups, changedCount)
  const counts = { changedCounts, groupHashes: groups.listed.map(({ hash }) => hash) }

  const samples = await examineSample(context, plan, counts, partials.causeSample.flat(), heap)
  let causes = describeCauses(plan, changedColumns, changedCounts, (column) => samples.get(column)?.aggregates)
  const heapContext = { arena, heap: new HeapReader(arena, heap.heapFiles), plan }
  const storedValues = loadCauseValues(heapContext, causes)
  const flagHints = findFlagHints(
    heapContext,
    planInputs,
    Array.from(causes, ([column, columnCauses]) => ({
      column,
      changedFraction: changedCounts[column] / matchedRowCount,
      causes: columnCauses,
      samplePointers: samples.get(column)?.samplePointers ?? [],
    })),
  )
  const members = partials.groupMembers.length > 0 ? mergeBuffers(partials.groupMembers) : undefined
  const getMaxOffset = (group: number, column: number): number | undefined =>
    findMaxOffset(samples.get(column)?.aggregates, group)
  const changes = { changedCounts, matchedRowCount, groups: groups.listed, getMaxOffset }
  const segments = surveys && {
    left: await findSegments(context, inputs, 'left', surveys.left, changes),
    right: await findSegments(context, inputs, 'right', surveys.right, changes, members),
  }
  lease[Symbol.dispose]()

  if (settings.explainAll && sumNumbers(changedCounts) > getSampleCellCount(context)) {
    const aggregates = await examineAllCells(context, inputs, counts, samples)
    causes = describeCauses(plan, changedColumns, changedCounts, (column) => aggregates[column])
  }
  const examples = await fetchExamples(context, plan, result, exampleColumns, groups, causes, storedValues)
  const { groupExamples: _, ...exampleFields } = examples
  const { groupByIndices } = planInputs
  const details = {
    column_changes: Object.fromEntries(
      changedColumns.map((column) => [plan.columns[column].name, changedCounts[column]]),
    ),
    change_groups: describeGroups(plan, groups, causes, examples, segments?.right),
    ...(segments && {
      added_segment: segments.right.get(UNMATCHED) ?? null,
      removed_segment: segments.left.get(UNMATCHED) ?? null,
      column_totals: buildColumnTotals(plan, planInputs, surveys, partials.totals),
    }),
    key_hint: await findKeyHint(context, inputs),
    by: groupByIndices.length > 0 ? await buildBreakdown(context, plan, groupByIndices, partials.breakdown) : null,
    ...exampleFields,
  }
  const changeDigest = inputs.isFiltered ? sumUint64(partials.changeDigest) : result.digests.changed
  return { details, flagHints, cachedRowCount, changeDigest }
}
