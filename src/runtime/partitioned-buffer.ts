// A partitioned buffer holds fixed-size items, in partitions by some bits of each item's first word. Each thread
// writes its own segment: it fills a buffer, radix-sorts that into the region, or into a temporary file once the region
// is full, and links each partition's new block to its previous one. A reader need not know whether it has spilled.

import { closeSync } from 'node:fs'
import { KB } from '../api/limits.ts'
import { sumNumbers } from '../api/numbers.ts'
import { readInto } from '../io/file.ts'
import { createTempFile, type TempFile, writeTempFile } from '../io/temp-file.ts'
import type { Address } from '../kernel/kernel.ts'
import type { SpillContext } from './job.ts'
import { allocateFromRegion, type MemoryRegion } from './memory-region.ts'

/** A block starts with a link to the previous block of its partition: its pointer and its item count, as doubles. */
const LINK_BYTES = 16
/** A write buffer is only as large as blocks of this size require, so that it stays in a core's private cache. */
const BLOCK_BYTES = 8 * KB
const MIN_BUFFER_BYTES = 512 * KB
/** An oversized partition is repartitioned by up to this many more bits. */
const MAX_REPARTITION_BITS = 6

export interface PartitionScheme {
  readonly itemBytes: number
  /** The partition index is `bitCount` bits of the first word, above its lowest `shift` bits. */
  readonly shift: number
  readonly bitCount: number
}

export interface BufferSegment {
  /** A link to each partition's last block. A pointer is an address, 0 for none, or -1 minus an offset in the file. */
  readonly links: Float64Array
  readonly itemCounts: Float64Array
  readonly descriptor?: number
  /** The size of each partition's blocks in the file. */
  readonly spilledBytes: Float64Array
}

/** Plain data, which any thread can read. */
export interface PartitionedBuffer {
  readonly scheme: PartitionScheme
  readonly segments: readonly BufferSegment[]
}

export type ItemVisitor = (items: Address, count: number) => void

export class PartitionWriter {
  /** How many items the write buffer holds. */
  readonly capacity: number
  private readonly buffer: Address
  private bufferedCount = 0
  private readonly links: Float64Array
  private readonly itemCounts: Float64Array
  private file?: TempFile
  private readonly spilledBytes: Float64Array
  private fileSize = 0

  constructor(
    private readonly context: SpillContext,
    readonly scheme: PartitionScheme,
  ) {
    const bufferBytes = Math.min(context.bufferBytes, Math.max(BLOCK_BYTES << scheme.bitCount, MIN_BUFFER_BYTES))
    this.capacity = Math.ceil(bufferBytes / scheme.itemBytes)
    this.buffer = context.arena.alloc(this.capacity * scheme.itemBytes)
    this.links = new Float64Array(2 << scheme.bitCount)
    this.itemCounts = new Float64Array(1 << scheme.bitCount)
    this.spilledBytes = new Float64Array(1 << scheme.bitCount)
  }

  /** Returns the address at which to write `count` more items, which is at most `capacity`. */
  reserveItems(count = 1): Address {
    if (this.bufferedCount + count > this.capacity) this.flushBuffer()
    this.bufferedCount += count
    return this.buffer + (this.bufferedCount - count) * this.scheme.itemBytes
  }

  appendItems(items: Address, count: number): void {
    const { itemBytes } = this.scheme
    for (let index = 0; index < count; index += this.capacity) {
      const stepCount = Math.min(this.capacity, count - index)
      this.context.arena.kernel.call.copyWords(
        this.reserveItems(stepCount),
        items + index * itemBytes,
        stepCount * itemBytes,
      )
    }
  }

  /** Returns a buffer of this one segment. */
  finishBuffer(): PartitionedBuffer {
    this.flushBuffer()
    const { scheme, links, itemCounts, file, spilledBytes } = this
    return { scheme, segments: [{ links, itemCounts, descriptor: file?.descriptor, spilledBytes }] }
  }

  private flushBuffer(): void {
    const { arena, region } = this.context
    const { kernel } = arena
    const { buffer, bufferedCount } = this
    const { itemBytes, shift, bitCount } = this.scheme
    if (bufferedCount === 0) return
    arena.withScope(() => {
      const cursors = arena.allocZeroed(4 << bitCount)
      kernel.call.buildRadixHistogram(buffer, bufferedCount, itemBytes, shift, bitCount, cursors)
      const byteLength = bufferedCount * itemBytes + Math.min(bufferedCount, 1 << bitCount) * LINK_BYTES
      const regionAddress = allocateFromRegion(region, byteLength)
      const start = regionAddress ?? arena.alloc(byteLength)
      const end = this.linkBlocks(cursors, start, regionAddress === undefined)
      kernel.call.scatterByRadix(buffer, bufferedCount, itemBytes, shift, bitCount, cursors)
      if (regionAddress) return
      this.file ??= createSpillFile(this.context, region)
      writeTempFile(this.file, this.fileSize, kernel.slice(start, end))
      this.fileSize += end - start
    })
    this.bufferedCount = 0
  }

  /** Lays out a block for each partition that has items, and replaces its count in `cursors` with their address. */
  private linkBlocks(cursors: Address, start: Address, isSpilled: boolean): Address {
    const { u32, f64 } = this.context.arena.kernel
    const { links, itemCounts } = this
    let block = start
    for (let partition = 0; partition < itemCounts.length; partition++) {
      const count = u32[cursors / 4 + partition]
      if (count === 0) continue
      f64[block / 8] = links[2 * partition]
      f64[block / 8 + 1] = links[2 * partition + 1]
      links[2 * partition] = isSpilled ? -1 - (this.fileSize + block - start) : block
      links[2 * partition + 1] = count
      itemCounts[partition] += count
      u32[cursors / 4 + partition] = block + LINK_BYTES
      const blockBytes = LINK_BYTES + count * this.scheme.itemBytes
      if (isSpilled) this.spilledBytes[partition] += blockBytes
      block += blockBytes
    }
    return block
  }
}

/** Creates a temporary file that lasts as long as `region`. */
export function createSpillFile({ tmpdir, spillFilesByRegion }: SpillContext, region: MemoryRegion): TempFile {
  const file = createTempFile(tmpdir)
  spillFilesByRegion.getOrInsert(region.id, []).push(file)
  return file
}

/** Merges the threads' buffers, which have one scheme. */
export function mergeBuffers(buffers: readonly PartitionedBuffer[]): PartitionedBuffer {
  return { scheme: buffers[0].scheme, segments: buffers.flatMap(({ segments }) => segments) }
}

export function getPartitionCount({ scheme }: { readonly scheme: PartitionScheme }): number {
  return 1 << scheme.bitCount
}

export function getItemCount({ segments }: PartitionedBuffer, partition: number): number {
  return sumNumbers(segments.map(({ itemCounts }) => itemCounts[partition]))
}

/** Returns the bytes that `loadPartition` allocates. */
export function getSpilledPartitionBytes({ segments }: PartitionedBuffer, partition: number): number {
  return sumNumbers(segments.map(({ spilledBytes }) => spilledBytes[partition]))
}

/** Counts a segment once, even if several of `buffers` have it. */
export function getSpilledBytes(buffers: readonly PartitionedBuffer[]): number {
  const segments = new Set(buffers.flatMap((buffer) => buffer.segments))
  return sumNumbers([...segments].flatMap(({ spilledBytes }) => [...spilledBytes]))
}

/** Reads the spilled blocks to `scratch`: one after the other if `areRetained`, or else each over the last. */
function visitBlocks(
  { arena: { kernel }, tmpdir }: SpillContext,
  { scheme, segments }: PartitionedBuffer,
  partition: number,
  scratch: Address,
  areRetained: boolean,
  visit: ItemVisitor,
): void {
  let nextBlock = scratch
  for (const { links, descriptor = -1 } of segments) {
    const file = { name: tmpdir, descriptor }
    let pointer = links[2 * partition]
    let count = links[2 * partition + 1]
    while (pointer !== 0) {
      const block = pointer > 0 ? pointer : nextBlock
      const blockEnd = block + LINK_BYTES + count * scheme.itemBytes
      if (pointer < 0) readInto(file, -1 - pointer, kernel.bytes, block, blockEnd)
      if (pointer < 0 && areRetained) nextBlock = blockEnd
      visit(block + LINK_BYTES, count)
      pointer = kernel.f64[block / 8]
      count = kernel.f64[block / 8 + 1]
    }
  }
}

/** Visits a partition's items block by block, in no particular order. A block is valid until `visit` returns. */
export function readPartition(
  context: SpillContext,
  buffer: PartitionedBuffer,
  partition: number,
  visit: ItemVisitor,
): void {
  context.arena.withScope(() => {
    const scratch = context.arena.alloc(LINK_BYTES + context.bufferBytes + buffer.scheme.itemBytes)
    visitBlocks(context, buffer, partition, scratch, false, visit)
  })
}

/** As `readPartition`, but visits each item by itself. */
export function readItems(
  context: SpillContext,
  buffer: PartitionedBuffer,
  partition: number,
  visit: (item: Address) => void,
): void {
  const { itemBytes } = buffer.scheme
  readPartition(context, buffer, partition, (items, count) => {
    for (let item = items; item < items + count * itemBytes; item += itemBytes) visit(item)
  })
}

/** As `readPartition`, but the blocks stay valid in the arena's current scope. Those in the region are not copied. */
export function loadPartition(
  context: SpillContext,
  buffer: PartitionedBuffer,
  partition: number,
  visit: ItemVisitor,
): void {
  visitBlocks(context, buffer, partition, context.arena.alloc(getSpilledPartitionBytes(buffer, partition)), true, visit)
}

/** Copies the items of `partitions` to one allocation, in the arena's current scope. */
export function gatherPartitions(
  context: SpillContext,
  buffer: PartitionedBuffer,
  partitions: readonly number[],
): Address {
  const { arena } = context
  const { itemBytes } = buffer.scheme
  const start = arena.alloc(sumNumbers(partitions.map((partition) => getItemCount(buffer, partition))) * itemBytes)
  let end = start
  for (const partition of partitions) {
    readPartition(context, buffer, partition, (items, count) => {
      arena.kernel.call.copyWords(end, items, count * itemBytes)
      end += count * itemBytes
    })
  }
  return start
}

/** Divides the one partition of `scheme` that `readBlocks` visits by up to `maxBitCount` more bits. */
export function repartition(
  context: SpillContext,
  { itemBytes, shift }: PartitionScheme,
  readBlocks: (visit: ItemVisitor) => void,
  maxBitCount = MAX_REPARTITION_BITS,
): PartitionedBuffer {
  if (shift === 0) throw new Error('a partition exceeds its memory limit, and its items have equal first words')
  const bitCount = Math.min(maxBitCount, MAX_REPARTITION_BITS, shift)
  return context.arena.withScope(() => {
    const writer = new PartitionWriter(context, { itemBytes, shift: shift - bitCount, bitCount })
    readBlocks((items, count) => writer.appendItems(items, count))
    return writer.finishBuffer()
  })
}

/** Closes the spill files of `buffers`, which this thread wrote. */
export function discardBuffers(context: SpillContext, buffers: readonly PartitionedBuffer[]): void {
  const spillFiles = context.spillFilesByRegion.get(context.region.id) ?? []
  for (const { descriptor } of buffers.flatMap(({ segments }) => segments)) {
    const index = spillFiles.findIndex((file) => file.descriptor === descriptor)
    if (index >= 0) closeSync(spillFiles.splice(index, 1)[0].descriptor)
  }
}
