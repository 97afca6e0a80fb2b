// An append-only heap for variable-length data. It fills a memory region, and then a temporary file for each thread.
// Any thread can read any part of it by a pointer.

import { KB } from '../api/limits.ts'
import { readInto } from '../io/file.ts'
import { type TempFile, writeTempFile } from '../io/temp-file.ts'
import type { Arena } from '../kernel/arena.ts'
import { LENGTH_BYTES } from '../kernel/assembly/constants.ts'
import type { Address } from '../kernel/kernel.ts'
import type { SpillContext } from './job.ts'
import { allocateFromRegion, createRegion, type MemoryRegion, reserveTail } from './memory-region.ts'
import { createSpillFile } from './partitioned-buffer.ts'

/** A heap has a file for each thread in each job that spills. */
const MAX_FILE_COUNT = 1024
/** A short value is read from a file in one call, with its length. Each write pads the file by this much. */
const READ_AHEAD_BYTES = 64
/** Values that start at most this far apart in a file are read in one call. */
const MAX_ADJACENT_BYTES = 512
/** Long values are cheap to read from a file, and need much memory later, as strings. So they spill early. */
const MIN_LONG_VALUE_BYTES = 16 * KB
const MAX_LONG_VALUE_FRACTION = 0.25

/** Shared by all threads: the count of a heap's files, and then their descriptors. */
export type HeapFiles = Int32Array

/** An address if positive. If negative, it encodes a file's index and an offset in that file. */
export type HeapPointer = number

export function createHeapFiles(): HeapFiles {
  return new Int32Array(new SharedArrayBuffer(4 * MAX_FILE_COUNT))
}

export function advancePointer(pointer: HeapPointer, byteCount: number): HeapPointer {
  return pointer > 0 ? pointer + byteCount : pointer - byteCount * MAX_FILE_COUNT
}

/** The addresses that the `load…` methods return are valid in the arena's current scope. */
export class HeapReader {
  constructor(
    protected readonly arena: Arena,
    protected readonly files: HeapFiles,
  ) {}

  loadBytes(pointer: HeapPointer, byteLength: number): Address {
    if (pointer > 0) return pointer
    const { arena } = this
    const start = arena.alloc(byteLength)
    const file = { name: 'a temporary file', descriptor: Atomics.load(this.files, -pointer % MAX_FILE_COUNT) }
    readInto(file, Math.floor(-pointer / MAX_FILE_COUNT), arena.kernel.bytes, start, start + byteLength)
    return start
  }

  /** Loads a length-prefixed value, and returns the address after its prefix. */
  loadValue(pointer: HeapPointer): Address {
    const head = this.loadBytes(pointer, READ_AHEAD_BYTES)
    const byteLength = LENGTH_BYTES + this.getValueLength(head + LENGTH_BYTES)
    return LENGTH_BYTES + (byteLength <= READ_AHEAD_BYTES ? head : this.loadBytes(pointer, byteLength))
  }

  /** Replaces each of `count` pointers to length-prefixed values, which are doubles at `slots`, by the value's span. */
  loadSpans(slots: Address, count: number): void {
    const { kernel } = this.arena
    for (let slot = slots, end = slots + 8 * count; slot < end;) {
      slot = kernel.call.resolveHeapPointers(slot, end) >>> 0
      if (slot < end) this.loadAdjacentValues(slot, end)
    }
  }

  /** `start` is a result of `loadValue`. */
  getValueLength(start: Address): number {
    return this.arena.kernel.view.getUint32(start - LENGTH_BYTES, true)
  }

  /** Returns the result of `decode` for the length-prefixed value at `pointer`. `decode` must not retain the buffer. */
  decodeValue<Result>(pointer: HeapPointer, decode: (bytes: Buffer) => Result): Result {
    return this.arena.withScope(() => {
      const start = this.loadValue(pointer)
      return decode(this.arena.kernel.slice(start, start + this.getValueLength(start)))
    })
  }

  /** Loads the spilled value at `firstSlot` and those that closely follow it in its file, and gives them addresses. */
  private loadAdjacentValues(firstSlot: Address, endSlot: Address): void {
    const { f64 } = this.arena.kernel
    const first = firstSlot / 8
    const getDistance = (from: number, to: number): number => (f64[from] - f64[to]) / MAX_FILE_COUNT
    let last = first
    while (last + 1 < endSlot / 8 && f64[last + 1] < 0) {
      const distance = getDistance(last, last + 1)
      if (!Number.isInteger(distance) || distance <= 0 || distance > MAX_ADJACENT_BYTES) break
      last++
    }
    const start = last > first ? this.loadBytes(f64[first], getDistance(first, last)) : 0
    f64[last] = this.loadValue(f64[last]) - LENGTH_BYTES
    for (let index = last - 1; index >= first; index--) f64[index] = start + getDistance(first, index)
  }
}

export class SpillableHeap extends HeapReader {
  private spill?: { readonly file: TempFile; readonly start: HeapPointer; size: number }

  constructor(
    private readonly context: SpillContext,
    files: HeapFiles,
    readonly region: MemoryRegion = context.region,
  ) {
    super(context.arena, files)
  }

  /** Appends `byteLength` bytes, which `write` stores at `out`. The kernel's padding follows them. */
  appendBytes(
    byteLength: number,
    write: (out: Address, pointer: HeapPointer) => void,
    meanValueBytes = 0,
  ): HeapPointer {
    const { arena, region } = this
    const tailBytes = meanValueBytes < MIN_LONG_VALUE_BYTES ? 0 : region.bytes * (1 - MAX_LONG_VALUE_FRACTION)
    const address = allocateFromRegion(reserveTail(region, tailBytes), byteLength)
    if (address !== undefined) {
      write(address, address)
      return address
    }
    this.spill ??= this.openFile()
    const { file, start, size } = this.spill
    const pointer = advancePointer(start, size)
    arena.withScope(() => {
      const out = arena.alloc(byteLength)
      write(out, pointer)
      writeTempFile(file, size, arena.kernel.slice(out, out + byteLength + READ_AHEAD_BYTES))
    })
    this.spill.size += byteLength
    return pointer
  }

  /** Appends a copy of `byteLength` bytes at `source`, a positive multiple of 8. */
  appendCopy(source: Address, byteLength: number): HeapPointer {
    return this.appendBytes(byteLength, (out) => this.arena.kernel.call.copyWords(out, source, byteLength))
  }

  /** Appends each of `values` with a length prefix. */
  appendValues(values: readonly (string | Uint8Array)[]): HeapPointer[] {
    const offsets = [0]
    for (const value of values) offsets.push(offsets[offsets.length - 1] + LENGTH_BYTES + Buffer.byteLength(value))
    const start = this.appendBytes(offsets[values.length], (out) => {
      const { bytes } = this.arena.kernel
      for (const [index, value] of values.entries()) {
        const length = offsets[index + 1] - offsets[index] - LENGTH_BYTES
        const valueStart = bytes.writeUInt32LE(length, out + offsets[index])
        if (typeof value === 'string') bytes.write(value, valueStart, length)
        else bytes.set(value, valueStart)
      }
    })
    return values.map((_, index) => advancePointer(start, offsets[index]))
  }

  private openFile(): NonNullable<SpillableHeap['spill']> {
    const file = createSpillFile(this.context, this.region)
    const fileIndex = Atomics.add(this.files, 0, 1) + 1
    Atomics.store(this.files, fileIndex, file.descriptor)
    return { file, start: -fileIndex, size: 0 }
  }
}

/**
 * Returns a heap of one thread whose region is `byteLength` bytes of the arena's current scope, and so can be cleared.
 */
export function createScratchHeap(context: SpillContext, files: HeapFiles, byteLength: number): SpillableHeap {
  return new SpillableHeap(context, files, createRegion(context.arena.alloc(byteLength), byteLength))
}
