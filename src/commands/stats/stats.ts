// `venn stats`: profiles both sides, and compares the profiles.

import { createUsageError } from '../../api/errors.ts'
import type { DiffOptions } from '../../api/options.ts'
import type { ColumnStats, StatsResult } from '../../api/results.ts'
import { mapSides, type Sides } from '../../api/sides.ts'
import type { Input } from '../../io/input.ts'
import type { Attempt, CompletedScan } from '../../join/context.ts'
import { getColumnIndices, getTextFormatNotes, type Plan } from '../../plan/plan.ts'
import { InputResolver } from '../input-resolver.ts'
import { type CommandContext, reportRunFacts, runQuery } from '../query.ts'
import { formatComparedType, listNotices, NO_ROWS_NOTICE, rejectEmptyComparison } from '../result.ts'
import { diffTableSchemas } from '../schema.ts'
import { describeScope, formatPredicates } from '../scope.ts'
import type { Session } from '../session.ts'
import { parseSettings } from '../settings.ts'
import { evaluateDifference } from '../thresholds.ts'
import { compareProfiles } from './compare.ts'
import { type ProfiledSide, profileJob } from './profiler.ts'

/** Returns undefined if there are none. */
function listDifferingStatistics(columns: readonly ColumnStats[]): string[] | undefined {
  const differences = columns.flatMap(({ column, statistics }) =>
    statistics
      .filter(({ status }) => status === 'different')
      .map(({ name, left, right }) => JSON.stringify([column, name, left, right])),
  )
  return differences.length > 0 ? differences.sort() : undefined
}

async function buildStatsResult(context: CommandContext, scan: CompletedScan<ProfiledSide>): Promise<StatsResult> {
  const { plan, planInputs, sides } = scan
  const rowCounts = mapSides((side) => sides[side].rowCount)
  const columns = getColumnIndices(plan, 'value').map((column) => {
    const [plannedColumn, selectedColumn] = [plan.columns[column], planInputs.shared[column]]
    const profiles = mapSides((side) => sides[side].profiles[column])
    const statistics = compareProfiles(context.arena, plannedColumn, profiles, rowCounts, selectedColumn.tolerance)
    const equal = statistics.every(({ status }) => status !== 'different')
    return {
      column: plannedColumn.name,
      compared_as: formatComparedType(plannedColumn, selectedColumn),
      equal,
      statistics,
    }
  })
  const schema = await diffTableSchemas(context)
  reportRunFacts(context, scan)
  const { assumptions, ambiguities } = getTextFormatNotes(planInputs, plan)
  const where = formatPredicates(context.settings, plan)
  const counts = {
    comparedRowCount: rowCounts.left + rowCounts.right,
    duplicateRowCounts: { left: 0, right: 0 },
    blankRowCounts: mapSides((side) => sides[side].skippedRowCount),
    toleratedRowCount: 0,
    isStatistical: true,
  }
  rejectEmptyComparison(context, counts.comparedRowCount)
  return {
    ...evaluateDifference(context.settings, schema, listDifferingStatistics(columns)),
    comparison: describeScope(context, where, counts),
    where,
    schema: { ...schema, notes: [...schema.notes, ...assumptions, ...ambiguities] },
    left_rows: rowCounts.left,
    right_rows: rowCounts.right,
    columns,
    snapshots: context.lakes.snapshotIds,
    notices: [
      ...listNotices(context, sides, counts.duplicateRowCounts),
      ...(counts.comparedRowCount === 0 ? [NO_ROWS_NOTICE] : []),
    ],
  }
}

function createStatsAttempt(context: CommandContext, plan: Plan): Attempt<ProfiledSide, StatsResult> {
  return {
    scanSide(side) {
      const { splitCount, estimatedRowCount } = context.tables[side]
      return context.workers.runJob(
        profileJob,
        { plan, side, splitCount },
        { onProgress: context.trackProgress(side, 0, 1, estimatedRowCount) },
      )
    },
    finishAttempt: async (scan) => ({ kind: 'done', result: await buildStatsResult(context, scan) }),
  }
}

export async function runStats(session: Session, sides: Sides<Input>, options: DiffOptions): Promise<StatsResult> {
  const { maxDiff, minRows, by, output, onDup } = options
  if ([maxDiff, minRows || undefined, by, output, onDup].some((option) => option !== undefined)) {
    throw createUsageError(
      'venn stats pairs no rows, so it takes no --max-diff, --min-rows above 0, --by, --output or --on-dup',
      'allow a difference with --tolerance rel=…',
    )
  }
  // A key only identifies the header line of a text file.
  const settings = { ...parseSettings({ ...options, keyless: false }), keyless: true, noSkip: true }
  return session.run(settings, async (run) =>
    runQuery(await InputResolver.start(run, sides, settings), createStatsAttempt, { ...settings, key: [] }),
  )
}
