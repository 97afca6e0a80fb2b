// Buffers one leaf column of a row group: its levels, and its values in the PLAIN encoding.

import type { ColumnMetaData, ParquetType } from 'hyparquet'
import { ByteWriter } from 'hyparquet-writer/src/bytewriter.js'
import { writePageHeader } from 'hyparquet-writer/src/datapage.js'
import { writeRleBitPackedHybrid } from 'hyparquet-writer/src/encoding.js'
import { decodeBigEndian, encodeBigEndian } from '../../../kernel/bytes.ts'
import type { Address, Kernel } from '../../../kernel/kernel.ts'
import type { Literal } from '../../../table/literal.ts'
import type { ScalarType } from '../../../table/schema.ts'
import { getLeafElement } from './schema.ts'

export interface LevelPair {
  readonly definition: number
  readonly repetition: number
}

/** Omits `data_page_offset`, which is unknown until the row group is written. */
export type ChunkMetadata = Omit<ColumnMetaData, 'data_page_offset'>

/** The definition or the repetition levels of a page. */
class LevelBuffer {
  private levels = Buffer.alloc(64)
  length = 0

  constructor(private readonly maxLevel: number) {}

  /** Appends `count` levels of 0, and returns the index of the first. */
  appendZeros(count: number): number {
    if (this.length + count > this.levels.length) this.levels = Buffer.concat([this.levels], 2 * (this.length + count))
    this.length += count
    return this.length - count
  }

  setLevel(index: number, level: number): void {
    this.levels[index] = level
  }

  /** Writes the levels in the format of a version 1 data page, and empties the buffer. */
  flushTo(page: ByteWriter): void {
    if (this.maxLevel > 0) {
      const levelWriter = new ByteWriter()
      const bitWidth = 32 - Math.clz32(this.maxLevel)
      page.appendUint32(writeRleBitPackedHybrid(levelWriter, this.levels.subarray(0, this.length), bitWidth))
      page.appendBytes(levelWriter.getBytes())
    }
    this.levels.fill(0, 0, this.length)
    this.length = 0
  }
}

export class ColumnWriter {
  private readonly physicalType: ParquetType
  /** The length of a FIXED_LEN_BYTE_ARRAY, or 0. */
  private readonly typeLength: number
  private readonly definitions: LevelBuffer
  private readonly repetitions: LevelBuffer
  private values = Buffer.allocUnsafe(64)
  private view = new DataView(this.values.buffer, this.values.byteOffset)
  private valueBytes = 0
  private booleanCount = 0

  constructor(
    private readonly type: ScalarType,
    private readonly path: readonly string[],
    maxLevels: LevelPair,
  ) {
    const { type: physicalType, type_length = 0 } = getLeafElement(type)
    this.physicalType = physicalType as ParquetType
    this.typeLength = type_length
    this.definitions = new LevelBuffer(maxLevels.definition)
    this.repetitions = new LevelBuffer(maxLevels.repetition)
  }

  get bufferedBytes(): number {
    return this.valueBytes + this.definitions.length + this.repetitions.length
  }

  /** A value must follow if `definition` is the maximum level. */
  writeLevels(definition: number, repetition = 0): void {
    const index = this.writeNulls(1)
    this.definitions.setLevel(index, definition)
    this.repetitions.setLevel(index, repetition)
  }

  /** Writes the levels of rows that are NULL at the top level. Returns the index of the first. */
  writeNulls(rowCount: number): number {
    this.repetitions.appendZeros(rowCount)
    return this.definitions.appendZeros(rowCount)
  }

  /** Writes the levels of `rowCount` rows of a flat column, which are NULL except at `definedRows`. */
  writeFlatLevels(rowCount: number, definedRows: Uint32Array): void {
    const firstIndex = this.writeNulls(rowCount)
    for (const row of definedRows) this.definitions.setLevel(firstIndex + row, 1)
  }

  /** `bytes` are in the PLAIN encoding already. */
  writePlainBytes(bytes: Uint8Array): void {
    const offset = this.reserveBytes(bytes.length)
    this.values.set(bytes, offset)
  }

  writeWords(kernel: Kernel, words: Address, count: number): void {
    const { physicalType } = this
    const { u32, f64, view } = kernel
    const end = words + 8 * count
    if (physicalType === 'INT64' || physicalType === 'DOUBLE') {
      this.writePlainBytes(kernel.slice(words, end))
      return
    }
    for (let address = words; address < end; address += 8) {
      if (physicalType === 'FIXED_LEN_BYTE_ARRAY') this.writeLiteral(view.getBigInt64(address, true))
      else this.writeNarrowValue(physicalType === 'FLOAT' ? f64[address >>> 3] : u32[address >>> 2])
    }
  }

  /** `literal` is not NULL. The bytes of a decimal are big-endian, of any length. */
  writeLiteral(literal: Literal): void {
    const { physicalType, typeLength } = this
    if (typeof literal === 'string') this.writeLiteral(Buffer.from(literal))
    else if (literal instanceof Uint8Array && this.type.kind === 'decimal')
      this.writeLiteral(decodeBigEndian(Buffer.from(literal)))
    else if (literal instanceof Uint8Array) {
      if (typeLength === 0) this.writeNarrowValue(literal.length)
      this.writePlainBytes(literal)
    } else if (physicalType === 'FIXED_LEN_BYTE_ARRAY')
      this.writePlainBytes(encodeBigEndian(literal as bigint, typeLength))
    else if (physicalType === 'INT64' || physicalType === 'DOUBLE') {
      const offset = this.reserveBytes(8)
      if (typeof literal === 'number') this.view.setFloat64(offset, literal, true)
      else this.view.setBigInt64(offset, literal as bigint, true)
    } else this.writeNarrowValue(Number(literal))
  }

  /** Returns the chunk's one page and empties the writer. The buffers are valid until the next write. */
  finishChunk(): { buffers: Uint8Array[]; metadata: ChunkMetadata } {
    const valueCount = this.definitions.length
    const [header, levels] = [new ByteWriter(), new ByteWriter()]
    this.repetitions.flushTo(levels)
    this.definitions.flushTo(levels)
    const pageBytes = levels.offset + this.valueBytes
    writePageHeader(header, {
      type: 'DATA_PAGE',
      uncompressed_page_size: pageBytes,
      compressed_page_size: pageBytes,
      data_page_header: {
        num_values: valueCount,
        encoding: 'PLAIN',
        definition_level_encoding: 'RLE',
        repetition_level_encoding: 'RLE',
      },
    })
    const buffers = [header.getBytes(), levels.getBytes(), this.values.subarray(0, this.valueBytes)]
    const chunkBytes = BigInt(header.offset + pageBytes)
    this.valueBytes = 0
    this.booleanCount = 0
    return {
      buffers,
      metadata: {
        type: this.physicalType,
        encodings: ['PLAIN', 'RLE'],
        path_in_schema: [...this.path],
        codec: 'UNCOMPRESSED',
        num_values: BigInt(valueCount),
        total_compressed_size: chunkBytes,
        total_uncompressed_size: chunkBytes,
      },
    }
  }

  /** Writes a boolean, a float or a 32-bit integer. */
  private writeNarrowValue(value: number): void {
    if (this.physicalType === 'BOOLEAN') {
      const bit = this.booleanCount++ & 7
      const offset = bit === 0 ? this.reserveBytes(1) : this.valueBytes - 1
      this.values[offset] = (bit === 0 ? 0 : this.values[offset]) | (Number(value !== 0) << bit)
      return
    }
    const offset = this.reserveBytes(4)
    if (this.physicalType === 'FLOAT') this.view.setFloat32(offset, value, true)
    else this.view.setUint32(offset, value, true)
  }

  /** Appends `length` bytes to `values`, reallocating it if necessary, and returns their offset. */
  private reserveBytes(length: number): number {
    if (this.valueBytes + length > this.values.length) {
      this.values = Buffer.concat([this.values], Math.ceil(1.5 * (this.valueBytes + length)))
      this.view = new DataView(this.values.buffer, this.values.byteOffset)
    }
    this.valueBytes += length
    return this.valueBytes - length
  }
}
