// Spark before 3.0 (3.1 for INT96), and any later version in the LEGACY rebase mode, writes dates and timestamps in the
// hybrid Julian and Gregorian calendar, and rebases them on read. This module applies the same rebasing.

import type { Arena } from '../../kernel/arena.ts'
import { GREGORIAN_START_DAY, REBASE_END_SECOND } from '../../kernel/assembly/constants.ts'
import type { Address } from '../../kernel/kernel.ts'
import { type ScalarValues, VALUE_BYTES } from '../../table/batch.ts'
import type { MetadataLookup } from '../../table/metadata-json.ts'
import { NANOS_PER_UNIT } from '../../table/schema.ts'
import { getZoneOffsets } from './spark-zones.ts'
import type { HybridCalendar, LeafColumn } from './types.ts'

const DATETIME_RULE = { key: 'org.apache.spark.legacyDateTime', legacyVersions: /^[0-2]\./ }
const INT96_RULE = { key: 'org.apache.spark.legacyINT96', legacyVersions: /^([0-2]|3\.0)\./ }

/** Spark never rebases TIMESTAMP_NTZ, and reads no nanosecond INT64 as a timestamp. */
function getRebaseRule({ physicalType, type }: LeafColumn): typeof DATETIME_RULE | undefined {
  if (physicalType === 'INT96') return INT96_RULE
  const isRebased = type.kind === 'date' || (type.kind === 'timestamp' && type.utc && type.unit !== 'ns')
  return isRebased ? DATETIME_RULE : undefined
}

/** Returns `leaf`, with `hybridCalendar` set if the footer metadata shows that Spark would rebase it. */
export function markHybridCalendar(leaf: LeafColumn, getMetadata: MetadataLookup): LeafColumn {
  const rule = getRebaseRule(leaf)
  if (!rule) return leaf
  const isHybrid =
    getMetadata(rule.key) !== undefined || rule.legacyVersions.test(getMetadata('org.apache.spark.version') ?? '')
  return isHybrid ? { ...leaf, hybridCalendar: { timeZone: getMetadata('org.apache.spark.timeZone') } } : leaf
}

function allocateZoneOffsets(arena: Arena, { timeZone }: HybridCalendar): Address {
  return arena.allocU32s(new Uint32Array(getZoneOffsets(timeZone).buffer))
}

/** Returns `values` if none changes, and otherwise a rebased copy, since `values` may point into a cached page. */
export function rebaseValues(arena: Arena, values: ScalarValues, calendar: HybridCalendar): ScalarValues {
  const { call } = arena.kernel
  const { layout, type, address, count } = values
  const createRebasedCopy = (rebase: (output: Address) => void): ScalarValues => {
    const output = arena.alloc(count * VALUE_BYTES[layout])
    rebase(output)
    return { ...values, address: output }
  }
  if (type.kind !== 'timestamp') {
    if (!call.hasWordBelow(address, count, BigInt(GREGORIAN_START_DAY))) return values
    return createRebasedCopy((output) => call.rebaseDates(address, count, output))
  }
  const unitsPerSecond = BigInt(NANOS_PER_UNIT.s / NANOS_PER_UNIT[layout === 'int96' ? 'us' : type.unit])
  const hasValueBelow = layout === 'int96' ? call.hasInt96Below : call.hasWordBelow
  if (!hasValueBelow(address, count, BigInt(REBASE_END_SECOND) * unitsPerSecond)) return values
  const zoneOffsets = allocateZoneOffsets(arena, calendar)
  return createRebasedCopy((output) =>
    layout === 'int96'
      ? call.rebaseInt96Timestamps(address, count, zoneOffsets, output)
      : call.rebaseTimestamps(address, count, unitsPerSecond, zoneOffsets, output),
  )
}
