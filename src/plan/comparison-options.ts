import { createUsageError } from '../api/errors.ts'
import { quoteString } from '../api/format.ts'
import {
  type ComparisonRuleOptions,
  FORCED_TYPES,
  type ForcedType,
  type MaskOptions,
  type ToleranceOptions,
  type TwoSidedOptions,
} from '../api/options.ts'
import { mapSides, type Sides } from '../api/sides.ts'
import { NormalizationFlags } from '../kernel/assembly/constants.ts'
import type { Normalization } from './cell-rule.ts'
import { parseTimestampFormats, type TimestampFormat } from './timestamp-format.ts'
import { parseTolerances, type Tolerance } from './tolerance.ts'
import { type Condition, parseWhere } from './where.ts'

/** The parsed options on columns and values. Their column names are not yet resolved against the schemas. */
export interface ComparisonOptions {
  readonly columns: readonly string[]
  readonly ignoreColumns: readonly string[]
  readonly renames: readonly (readonly [right: string, left: string])[]
  readonly types: readonly (readonly [column: string, type: ForcedType])[]
  /** A side's own formats come first, and take precedence over those of both sides. */
  readonly timestampFormats: Sides<readonly TimestampFormat[]>
  readonly conditions: readonly Condition[]
  readonly tolerances: readonly Tolerance[]
  readonly normalization: Normalization
  readonly emptyAsNull?: boolean
  readonly mask?: { readonly patterns: readonly string[]; readonly key: string }
}

function parseNormalization({
  floatPrecision,
  timestampPrecision = 'ns',
  trim,
  ignoreCase,
  emptyAsNull,
}: ComparisonRuleOptions): Normalization {
  const flags =
    (trim ? NormalizationFlags.Trim : 0) |
    (ignoreCase ? NormalizationFlags.FoldCase : 0) |
    (emptyAsNull ? NormalizationFlags.EmptyIsNull : 0)
  return { flags, decimalPlaces: floatPrecision, timeUnit: timestampPrecision }
}

function parseMaskOptions({ mask = [], maskKey }: MaskOptions): ComparisonOptions['mask'] {
  const patterns = [mask].flat()
  if (patterns.length === 0) return undefined
  const key = getSecretMaskKey(maskKey) ?? process.getBuiltinModule('node:crypto').randomBytes(32).toString('hex')
  return { patterns, key }
}

/** Returns the user's mask key: `maskKey`, or else `VENN_MASK_KEY`. */
export function getSecretMaskKey(maskKey?: string): string | undefined {
  return maskKey || process.env.VENN_MASK_KEY || undefined
}

export function parseComparisonOptions(
  options: ComparisonRuleOptions & MaskOptions & ToleranceOptions & TwoSidedOptions,
): ComparisonOptions {
  const types = Object.entries(options.type ?? {})
  for (const [, type] of types.filter(([, type]) => !FORCED_TYPES.includes(type))) {
    throw createUsageError(
      `--type has no type ${quoteString(String(type))}`,
      `write column=type, with one of ${FORCED_TYPES.join(', ')}`,
    )
  }
  if (options.columns?.length === 0) throw createUsageError('--columns names no column')
  return {
    columns: [options.columns ?? []].flat(),
    ignoreColumns: [options.ignoreColumns ?? []].flat(),
    renames: Object.entries(options.rename ?? {}),
    types,
    timestampFormats: mapSides((side) =>
      [options[side], options].flatMap((scope) => parseTimestampFormats([scope?.timestampFormat ?? []].flat())),
    ),
    conditions: [options.where ?? []].flat().flatMap(parseWhere),
    tolerances: parseTolerances([options.tolerance ?? []].flat().map(String)),
    normalization: parseNormalization(options),
    emptyAsNull: options.emptyAsNull,
    mask: parseMaskOptions(options),
  }
}
