// Seeks to the n-th value of a stream of variable-size values, through a sparse index that is built on demand.

import { KB } from '../../api/limits.ts'
import type { Arena } from '../../kernel/arena.ts'
import type { Address } from '../../kernel/kernel.ts'
import type { AddressRange } from '../codecs.ts'
import type { SeekableBody } from './seekable-body.ts'

const SEEK_POINT_INTERVAL_BYTES = 8 * KB
const WINDOW_BYTES = 1024 * KB

/** An offset in the page body at which decoding can start, with the number of values and of set bits before it. */
export interface SeekPoint {
  readonly offset: number
  readonly valueCount: number
  readonly setBitCount: number
}

/** A kernel function that skips whole values up to the first boundary at or after `stop`. Returns the bytes skipped. */
export type SkipFunction = (start: Address, stop: Address, end: Address) => number

export class IndexedStream {
  private readonly seekPoints: SeekPoint[]

  constructor(
    private readonly arena: Arena,
    private readonly body: SeekableBody,
    start: number,
    private readonly end: number,
    private readonly skipValues: SkipFunction,
  ) {
    this.seekPoints = [{ offset: start, valueCount: 0, setBitCount: 0 }]
  }

  /** Returns bytes that contain the `count` values after the first `skipCount`, and the seek point of their start. */
  readRange(skipCount: number, count: number): { bytes: AddressRange; seekPoint: SeekPoint } {
    const { seekPoints } = this
    for (let windowBytes = WINDOW_BYTES; this.lastSeekPoint.valueCount < skipCount + count;) {
      const previousSeekPoint = this.lastSeekPoint
      this.arena.withScope(() => this.indexWindow(windowBytes))
      windowBytes = this.lastSeekPoint === previousSeekPoint ? 2 * windowBytes : WINDOW_BYTES
    }
    const seekPoint = seekPoints.findLast(({ valueCount }) => valueCount <= skipCount) as SeekPoint
    const { offset } = seekPoints.find(({ valueCount }) => valueCount >= skipCount + count) as SeekPoint
    const { start } = this.body.readRange(seekPoint.offset, offset)
    return { bytes: { start, end: start + offset - seekPoint.offset }, seekPoint }
  }

  private get lastSeekPoint(): SeekPoint {
    return this.seekPoints[this.seekPoints.length - 1]
  }

  private indexWindow(windowBytes: number): void {
    const { call } = this.arena.kernel
    let { offset, valueCount, setBitCount } = this.lastSeekPoint
    const window = this.body.readRange(offset, Math.min(offset + windowBytes, this.end))
    const streamEnd = window.start + this.end - offset
    const end = Math.min(window.end, streamEnd)
    for (let address = window.start; ;) {
      const skippedBytes = this.skipValues(address, Math.min(address + SEEK_POINT_INTERVAL_BYTES, end), end)
      if (skippedBytes === 0) break
      address += skippedBytes
      offset += skippedBytes
      valueCount += call.getSkippedValueCount()
      setBitCount += call.getSkippedOneCount()
      this.seekPoints.push({ offset, valueCount, setBitCount })
    }
    // The decoder checks whether the rest of the stream has the requested number of values.
    if (end === streamEnd) this.seekPoints.push({ offset: this.end, valueCount: Number.POSITIVE_INFINITY, setBitCount })
  }
}
