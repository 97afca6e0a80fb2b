// avsc checks the buffer's end only after a whole value, so a corrupt count would make it fill an array without bound.
import type { Resolver, Type } from 'avsc'
import { Tap } from 'avsc/lib/utils.js'
import { assertMetadata } from '../metadata-errors.ts'

const TRUNCATED_MESSAGE = 'a record is truncated'

/** Reads consecutive values, with bounds checks. */
export class AvroCursor extends Tap {
  private longReadCount = 0
  private readonly arrayBuffer = this.buf.buffer
  private readonly byteOffset = this.buf.byteOffset

  get isAtEnd(): boolean {
    return this.pos === this.buf.length
  }

  readValue<Value>(reader: Type | Resolver): Value {
    const startOffset = this.pos
    const value = (reader as { _read(tap: Tap): Value })._read(this)
    assertMetadata(this.pos > startOffset && this.pos <= this.buf.length, TRUNCATED_MESSAGE)
    return value
  }

  /** Returns a view. A manifest has two bounds for each column of each file, and a `Buffer` for each is slow. */
  override readBytes(): Uint8Array {
    const length = this.readLong()
    const start = this.pos
    this.pos += length
    assertMetadata(length >= 0 && this.pos <= this.buf.length, TRUNCATED_MESSAGE)
    return new Uint8Array(this.arrayBuffer, this.byteOffset + start, length)
  }

  /** Called only for counts and lengths, since the schemas register a custom type for `long`. */
  override readLong(): number {
    const count = super.readLong()
    assertMetadata(Math.abs(count) <= this.buf.length && this.longReadCount++ < this.buf.length, TRUNCATED_MESSAGE)
    return count
  }
}
