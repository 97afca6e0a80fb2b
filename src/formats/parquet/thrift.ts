// A reader of Thrift's compact protocol, for row groups and page headers, of which only the numeric fields are needed.
// hyparquet would also allocate an object per statistic, which takes longer than reading a small file's rows.

import { MAX_NESTING_DEPTH } from '../../kernel/assembly/constants.ts'
import { assertFormat, createCorruptFileError } from '../../table/format-error.ts'

enum CompactType {
  Stop,
  True,
  False,
  Byte,
  Int16,
  Int32,
  Int64,
  Double,
  Binary,
  List,
  Set,
  Map,
  Struct,
}

const LONG_LIST_MARKER = 15
/** Every Parquet field that venn reads has a lower id. */
const FIELD_ID_LIMIT = 16

/** By field id: an integer, 0 or 1 for a boolean, the length of a string, or NaN for anything else. */
export type ThriftFields = number[]

export class ThriftReader {
  private depth = 0

  constructor(
    private readonly bytes: Uint8Array,
    public offset = 0,
    private readonly end = bytes.length,
  ) {}

  /** `readNested` is called with the field id of each list and struct, and returns whether it consumed the value. */
  readStruct(readNested?: (fieldId: number) => boolean): ThriftFields {
    const fields: ThriftFields = new Array(FIELD_ID_LIMIT)
    let fieldId = 0
    for (let header = this.readByte(); header !== CompactType.Stop; header = this.readByte()) {
      // A field header holds the field id delta and the type, four bits each.
      fieldId = header >> 4 === 0 ? this.readZigzag() : fieldId + (header >> 4)
      const type = header & 15
      const value =
        type <= CompactType.False
          ? Number(type === CompactType.True)
          : type >= CompactType.List && readNested?.(fieldId)
            ? Number.NaN
            : this.readValue(type)
      if (fieldId < FIELD_ID_LIMIT) fields[fieldId] = value
    }
    return fields
  }

  readList(readItem: (type: CompactType) => void): void {
    const header = this.readByte()
    for (
      let remainingCount = header >> 4 === LONG_LIST_MARKER ? this.readVarint() : header >> 4;
      remainingCount > 0;
      remainingCount--
    )
      readItem(header & 15)
  }

  private readValue(type: CompactType): number {
    if (type >= CompactType.Int16 && type <= CompactType.Int64) return this.readZigzag()
    if (type <= CompactType.Byte) return this.readByte()
    if (type <= CompactType.Binary) {
      const length = type === CompactType.Double ? 8 : this.readVarint()
      this.offset += length
      return length
    }
    if (type > CompactType.Struct) throw createCorruptFileError(`the Thrift type ${type} is invalid`)
    assertFormat(this.depth++ < MAX_NESTING_DEPTH, 'Thrift containers exceed the maximum nesting depth')
    if (type === CompactType.Struct) this.readStruct()
    else if (type === CompactType.Map) this.skipMap()
    else this.readList((itemType) => this.readValue(itemType))
    this.depth--
    return Number.NaN
  }

  private skipMap(): void {
    const entryCount = this.readVarint()
    const types = entryCount > 0 ? this.readByte() : 0
    for (let index = 0; index < 2 * entryCount; index++) this.readValue(index % 2 === 0 ? types >> 4 : types & 15)
  }

  private readByte(): number {
    assertFormat(this.offset < this.end, 'the Thrift data of the footer or a page header is truncated')
    return this.bytes[this.offset++]
  }

  private readVarint(): number {
    let value = 0
    for (let weight = 1; ; weight *= 128) {
      const byte = this.readByte()
      value += (byte & 127) * weight
      if (byte < 128) return value
    }
  }

  private readZigzag(): number {
    const zigzag = this.readVarint()
    return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2
  }
}
