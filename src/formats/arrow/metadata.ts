// Arrow's metadata is in FlatBuffers. The generated accessors load quickly, unlike the rest of apache-arrow, but they
// do not check offsets, and read out-of-bounds bytes as zeros.
import type { KeyValue } from 'apache-arrow/fb/key-value'
import { ByteBuffer } from 'flatbuffers'
import { assertFormat } from '../../table/format-error.ts'

const INVALID_METADATA_MESSAGE = 'its metadata does not parse'

/** Throws on an out-of-bounds read. */
export class BoundsCheckedByteBuffer extends ByteBuffer {
  override readUint8(offset: number): number {
    return super.readUint8(this.checkBounds(offset, 1))
  }

  override readUint16(offset: number): number {
    return super.readUint16(this.checkBounds(offset, 2))
  }

  override readInt32(offset: number): number {
    return super.readInt32(this.checkBounds(offset, 4))
  }

  override __vector_len(offset: number): number {
    return this.checkBounds(super.__vector_len(offset), 0)
  }

  private checkBounds(offset: number, length: number): number {
    assertFormat(offset >= 0 && offset + length <= this.capacity(), INVALID_METADATA_MESSAGE)
    return offset
  }
}

export function requireField<Value>(value: Value | null | undefined): Value {
  assertFormat(value !== null && value !== undefined, INVALID_METADATA_MESSAGE)
  return value
}

export function readVector<Item>(length: number, getItem: (index: number) => Item | null): Item[] {
  return Array.from({ length }, (_, index) => requireField(getItem(index)))
}

/** Converts a length, count or offset to a number. Throws if it is negative or not a safe integer. */
export function toSafeSize(value: bigint | number): number {
  assertFormat(value >= 0 && value <= Number.MAX_SAFE_INTEGER, 'a length is out of range')
  return Number(value)
}

interface CustomMetadataOwner {
  customMetadataLength(): number
  customMetadata(index: number): KeyValue | null
}

export function getCustomMetadata(owner: CustomMetadataOwner, key: string): string | undefined {
  const pairs = readVector(owner.customMetadataLength(), (index) => owner.customMetadata(index))
  return pairs.find((pair) => pair.key() === key)?.value() ?? undefined
}
