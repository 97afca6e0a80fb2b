// Every command that reads rows starts from assumptions: a sampled schema, an inferred key, and types from the first
// split. An attempt that disproves one returns a `Restart`, and this loop runs again with the corrected inputs.

import { isDeepStrictEqual } from 'node:util'
import { createFileChangedError } from '../api/errors.ts'
import { mapSides } from '../api/sides.ts'
import { hasFractionalKey } from '../plan/key-candidates.ts'
import { createPlan, mergeObservedFlags, type PlanInputs, type SelectedColumns } from '../plan/plan.ts'
import type { AttemptFactory, AttemptOutcome, QueryContext, ScanTotals } from './context.ts'
import { addDecimalMarks } from './decimal-marks.ts'
import { createUniquenessAttempt, KeyInference } from './key-inference.ts'
import { countFilesWithUnquotedFields, samplePlanInputs, validatePlan } from './plan-inputs.ts'

/** Enough to correct a quoting, a type and a text format, and resolve a collision. Only a changing input needs more. */
const MAX_PASS_COUNT = 9

export interface RestartHooks<Context> {
  /** Returns undefined if the options name a column that a sampled schema lacks. */
  selectColumns(context: Context): SelectedColumns | undefined
  /** Reads sampled inputs to their ends. Returns undefined if no input is sampled any more. */
  discoverColumns(context: Context): Promise<Context | undefined>
}

/** The state that accumulates over the passes under one schema and key. */
interface PassState {
  readonly planInputs?: PlanInputs
  readonly collisionCount: number
  readonly passCount: number
}

const FIRST_PASS: PassState = { collisionCount: 0, passCount: 1 }

async function runAttempt<Context extends QueryContext, Scan extends ScanTotals, Result>(
  context: Context,
  columns: SelectedColumns,
  state: PassState,
  createAttempt: AttemptFactory<Context, Scan, Result>,
): Promise<AttemptOutcome<Result>> {
  if (!state.planInputs) await context.downloadColumns(columns.shared)
  const sampledInputs = state.planInputs ?? samplePlanInputs(context, columns)
  const unquotedFileCount = countFilesWithUnquotedFields(context)
  const assumedInputs = await addDecimalMarks(context, sampledInputs)
  const seeds = { primary: context.recordedLeft?.seed ?? state.collisionCount, secondary: state.collisionCount }
  const plan = createPlan(assumedInputs, seeds)
  if (!state.planInputs) validatePlan(context, assumedInputs, plan, false)

  const attempt = createAttempt(context, plan, columns)
  using _ = { [Symbol.dispose]: () => attempt[Symbol.dispose]?.() }
  const left = await attempt.scanSide('left')
  const right = left.isSchemaIncomplete ? left : await attempt.scanSide('right')
  if (right.isSchemaIncomplete) return { kind: 'undiscoveredColumns' }
  // A file that was read under the wrong quoting invalidates both the hashes and the flags.
  if (countFilesWithUnquotedFields(context) > unquotedFileCount)
    return { kind: 'planChanged', planInputs: samplePlanInputs(context, columns) }
  const sides = { left, right }
  // The flags that a pass observes depend on its plan, so the flags of all passes accumulate.
  const observedFlags = mapSides((side) =>
    mergeObservedFlags([assumedInputs.observedFlags[side], sides[side].observedFlags]),
  )
  const planInputs = await addDecimalMarks(context, { ...assumedInputs, observedFlags })
  if (!isDeepStrictEqual(createPlan(planInputs, seeds), plan)) return { kind: 'planChanged', planInputs }
  if (context.settings.isKeyInferred && hasFractionalKey(planInputs, plan)) return { kind: 'fractionalKey' }
  validatePlan(context, planInputs, plan, true)
  return await attempt.finishAttempt({ plan, planInputs, sides, passCount: state.passCount })
}

/** Returns the result of the first attempt that is done, and a notice if its key was inferred. */
export async function runWithRestarts<Context extends QueryContext, Scan extends ScanTotals, Result>(
  initialContext: Context,
  hooks: RestartHooks<Context>,
  createAttempt: AttemptFactory<Context, Scan, Result>,
): Promise<{ result: Result; keyNotice?: string }> {
  let baseContext: Context | undefined = initialContext
  let keyInference: KeyInference | undefined
  let state = FIRST_PASS
  while (baseContext && state.passCount <= MAX_PASS_COUNT) {
    const { key, keyless } = baseContext.settings
    if (key.length === 0 && !keyless && hooks.selectColumns(baseContext))
      keyInference ??= await KeyInference.create(baseContext)
    const context: Context = keyInference?.applyKey(baseContext) ?? baseContext
    const columns = hooks.selectColumns(context)
    const outcome: AttemptOutcome<Result> = columns
      ? await runAttempt(context, columns, state, createAttempt)
      : { kind: 'undiscoveredColumns' }
    switch (outcome.kind) {
      case 'done':
        return { result: outcome.result, keyNotice: keyInference?.formatNotice() }
      case 'undiscoveredColumns':
        baseContext = await hooks.discoverColumns(baseContext)
        keyInference = undefined
        state = FIRST_PASS
        break
      case 'planChanged':
      case 'hashCollision': {
        const collisionCount = state.collisionCount + Number(outcome.kind === 'hashCollision')
        state = { planInputs: outcome.planInputs, collisionCount, passCount: state.passCount + 1 }
        break
      }
      default:
        if (!keyInference && outcome.kind === 'duplicateKeys') throw outcome.error
        await keyInference?.rejectKey(outcome.kind === 'duplicateKeys', findDuplicateColumns)
        state = FIRST_PASS
    }
  }
  throw createFileChangedError(`${initialContext.tables.left.name} or ${initialContext.tables.right.name}`)
}

/** Tests key candidates in a separate restart loop, since their types are sampled too. The schema is complete. */
async function findDuplicateColumns(context: QueryContext, columns: SelectedColumns): Promise<string[]> {
  const hooks = { selectColumns: () => columns, discoverColumns: async () => undefined }
  return (await runWithRestarts(context, hooks, createUniquenessAttempt)).result
}
