// Compares one table of many. Whatever goes wrong becomes its outcome, so that the other tables go on.

import { createInputError } from '../../api/errors.ts'
import { describeFailure } from '../../api/redaction.ts'
import type { DiffResult, TableOutcome } from '../../api/results.ts'
import { SIDES, type Side, type Sides } from '../../api/sides.ts'
import type { Connections } from '../../io/connections.ts'
import { isMissingInput } from '../../io/existence.ts'
import type { Input } from '../../io/input.ts'
import type { InputManager } from '../../io/input-manager.ts'
import { createParentDirectory } from '../../io/output.ts'
import { redactUrl } from '../../io/remote/url.ts'
import { validateSharedOptions } from '../../io/remote-inputs.ts'
import { reportPeriodically } from '../../runtime/worker-pool.ts'
import { diffInputs } from '../diff.ts'
import type { SessionRun } from '../engine.ts'
import { computeFingerprint } from '../fingerprint.ts'
import { createInputManager, type Session } from '../session.ts'
import { parseSettings, type Settings } from '../settings.ts'
import { isAccepted } from '../thresholds.ts'
import type { TableOptions } from './defaults.ts'
import type { PlannedTable } from './pairing.ts'

const EMPTY_OUTCOME = { missing_side: null, fingerprint: null, result: null, error: null }

async function findMissingSide(inputs: InputManager, sides: Sides<Input | undefined>): Promise<Side | undefined> {
  const missingSides: Side[] = []
  for (const side of SIDES)
    if (!sides[side] || (await isMissingInput(inputs, sides[side], side))) missingSides.push(side)
  if (missingSides.length < 2) return missingSides[0]
  const names = SIDES.flatMap((side) => sides[side] ?? []).map((input) =>
    typeof input === 'string' ? redactUrl(input) : input.name,
  )
  throw createInputError({
    file: names.join(' and ') || undefined,
    cause: 'neither side has the table',
    fix: 'check its name and paths, or remove it from the config',
  })
}

function describeMissingTable(name: string, side: Side, settings: Settings): TableOutcome {
  const difference = side === 'left' ? 'added' : 'removed'
  const fingerprint = computeFingerprint([difference, name])
  const status = isAccepted(settings, fingerprint) && !settings.minRows ? 'within_budget' : difference
  return { name, status, ...EMPTY_OUTCOME, missing_side: side, fingerprint }
}

/** An unknown column is found before any row is hashed, so a table starts again at little cost. */
async function diffWithDefaults(run: SessionRun, sides: Sides<Input>, options: TableOptions): Promise<DiffResult> {
  for (;;) {
    try {
      return await diffInputs(run, sides, parseSettings(options.merged))
    } catch (error) {
      if (!options.dropDefaults(error)) throw error
    }
  }
}

export async function compareTable(
  session: Session,
  connections: Connections,
  table: PlannedTable,
  options: TableOptions,
): Promise<TableOutcome> {
  const { name } = table
  const { signal, onProgress, output, mask = [] } = options.merged
  signal?.throwIfAborted()
  try {
    if (output !== undefined) createParentDirectory(output)
    const settings = parseSettings(options.merged)
    const possibleSides = table.createInputs()
    validateSharedOptions(settings, possibleSides)
    await using inputs = createInputManager(settings, connections)
    const missingSide = await findMissingSide(inputs, possibleSides)
    if (missingSide) return describeMissingTable(name, missingSide, settings)
    const sides = possibleSides as Sides<Input>
    // Commands and git run before the table takes a lane, and so while other tables are compared.
    const fetching = inputs.listInputs(Object.values(sides).filter((input) => typeof input !== 'string'))
    await reportPeriodically(fetching, onProgress && (() => onProgress({ stage: 'fetch', fraction: 0 })))
    const result = await session.runSideBySide(settings, inputs, (run) => diffWithDefaults(run, sides, options))
    return { name, status: result.verdict, ...EMPTY_OUTCOME, fingerprint: result.fingerprint, result }
  } catch (error) {
    signal?.throwIfAborted()
    return { name, status: 'error', ...EMPTY_OUTCOME, error: describeFailure(error, mask.length > 0) }
  }
}
