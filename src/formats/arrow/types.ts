// Maps Arrow's scalar types to logical types and physical layouts.

import { Date as DateType } from 'apache-arrow/fb/date'
import { DateUnit } from 'apache-arrow/fb/date-unit'
import { Decimal } from 'apache-arrow/fb/decimal'
import { Duration } from 'apache-arrow/fb/duration'
import type { Field } from 'apache-arrow/fb/field'
import { FixedSizeBinary } from 'apache-arrow/fb/fixed-size-binary'
import { FloatingPoint } from 'apache-arrow/fb/floating-point'
import { Int } from 'apache-arrow/fb/int'
import { Interval } from 'apache-arrow/fb/interval'
import { Time } from 'apache-arrow/fb/time'
import { Timestamp } from 'apache-arrow/fb/timestamp'
import { Type } from 'apache-arrow/fb/type'
import { MAX_DECIMAL_SCALE } from '../../api/limits.ts'
import { assertFormat, FormatError } from '../../table/format-error.ts'
import type { ScalarType, TimeUnit } from '../../table/schema.ts'
import { EXTENSION_NAME_KEY } from '../../table/spatial.ts'
import { getCustomMetadata, requireField, toSafeSize } from './metadata.ts'

/** `width` is the byte width of a value for `fixed`, and of an offset for `offsets`. */
export interface ScalarStorage {
  readonly layout: 'bits' | 'fixed' | 'offsets' | 'views'
  readonly width: number
  readonly type: ScalarType
}

// Each array is indexed by the corresponding enum of Arrow's schema.
export const TIME_UNITS: readonly TimeUnit[] = ['s', 'ms', 'us', 'ns']
const FLOAT_BITS = [16, 32, 64]
const INTERVAL_BYTES = [4, 8, 16]

export const VIEW_BYTES = 16
const UUID_BYTES = 16

/** Returns the FlatBuffers table of the field's type, read through `accessor`. */
export function getTypeParameters<Parameters>(field: Field, accessor: Parameters): Parameters {
  return requireField(field.type(accessor))
}

function createFixedWidthStorage(bits: number, allowedBits: readonly number[], type: ScalarType): ScalarStorage {
  assertFormat(allowedBits.includes(bits), `a type has the invalid bit width ${bits}`)
  return { layout: 'fixed', width: bits / 8, type }
}

export function createIntegerStorage(bits: number, signed: boolean): ScalarStorage {
  return createFixedWidthStorage(bits, [8, 16, 32, 64], { kind: 'integer', bits, signed })
}

function createDecimalStorage(decimal: Decimal): ScalarStorage {
  const [precision, scale] = [decimal.precision(), decimal.scale()]
  assertFormat(Math.abs(scale) <= MAX_DECIMAL_SCALE, `a decimal has the invalid scale ${scale}`)
  return createFixedWidthStorage(decimal.bitWidth(), [32, 64, 128, 256], { kind: 'decimal', precision, scale })
}

/** Extension types other than JSON and UUID are read as their storage type. */
function createBinaryStorage(
  field: Field,
  layout: ScalarStorage['layout'],
  width: number,
  isUtf8: boolean,
): ScalarStorage {
  const extension = getCustomMetadata(field, EXTENSION_NAME_KEY)
  const isUuid = extension === 'arrow.uuid' && layout === 'fixed' && width === UUID_BYTES
  const textForm = extension === 'arrow.json' ? 'json' : 'string'
  return { layout, width, type: { kind: 'string', form: isUtf8 ? textForm : isUuid ? 'uuid' : 'binary' } }
}

export function createScalarStorage(field: Field): ScalarStorage {
  const type = field.typeType()
  switch (type) {
    case Type.Bool:
      return { layout: 'bits', width: 0, type: { kind: 'boolean' } }
    case Type.Int: {
      const intType = getTypeParameters(field, new Int())
      return createIntegerStorage(intType.bitWidth(), intType.isSigned())
    }
    case Type.FloatingPoint: {
      const bits = FLOAT_BITS[getTypeParameters(field, new FloatingPoint()).precision()]
      return createFixedWidthStorage(bits, FLOAT_BITS, { kind: 'float', bits })
    }
    case Type.Decimal:
      return createDecimalStorage(getTypeParameters(field, new Decimal()))
    case Type.Binary:
    case Type.Utf8:
      return createBinaryStorage(field, 'offsets', 4, type === Type.Utf8)
    case Type.LargeBinary:
    case Type.LargeUtf8:
      return createBinaryStorage(field, 'offsets', 8, type === Type.LargeUtf8)
    case Type.BinaryView:
    case Type.Utf8View:
      return createBinaryStorage(field, 'views', VIEW_BYTES, type === Type.Utf8View)
    case Type.FixedSizeBinary:
      return createBinaryStorage(
        field,
        'fixed',
        toSafeSize(getTypeParameters(field, new FixedSizeBinary()).byteWidth()),
        false,
      )
    case Type.Date: {
      const width = getTypeParameters(field, new DateType()).unit() === DateUnit.DAY ? 4 : 8
      return { layout: 'fixed', width, type: { kind: 'date' } }
    }
    case Type.Time: {
      const time = getTypeParameters(field, new Time())
      return createFixedWidthStorage(time.bitWidth(), [32, 64], {
        kind: 'time',
        unit: requireField(TIME_UNITS[time.unit()]),
        utc: false,
      })
    }
    case Type.Timestamp: {
      const timestamp = getTypeParameters(field, new Timestamp())
      const unit = requireField(TIME_UNITS[timestamp.unit()])
      return { layout: 'fixed', width: 8, type: { kind: 'timestamp', unit, utc: Boolean(timestamp.timezone()) } }
    }
    case Type.Duration: {
      const unit = requireField(TIME_UNITS[getTypeParameters(field, new Duration()).unit()])
      return { layout: 'fixed', width: 8, type: { kind: 'duration', unit } }
    }
    case Type.Interval: {
      const width = requireField(INTERVAL_BYTES[getTypeParameters(field, new Interval()).unit()])
      return { layout: 'fixed', width, type: { kind: 'duration', unit: 'interval' } }
    }
    default:
      throw new FormatError(
        `venn cannot read Arrow's type ${Type[type] ?? `number ${type}`}`,
        'cast the column to another type, or leave it out of the export',
      )
  }
}
