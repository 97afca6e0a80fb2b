import { describe, expect, test } from 'vitest'
import { Random } from '../../fixtures/random.ts'
import { createSpillContext, getSpillFiles } from '../../fixtures/spill-context.ts'
import { KB, MB } from '../api/limits.ts'
import { Arena } from '../kernel/arena.ts'
import { advancePointer, createHeapFiles, HeapReader, SpillableHeap } from './spillable-heap.ts'

describe.each([
  { storage: 'in memory', regionBytes: MB, pointerSigns: [1], fileCount: 0 },
  { storage: 'partly spilled', regionBytes: 4 * KB, pointerSigns: [1, -1], fileCount: 2 },
  { storage: 'spilled', regionBytes: 0, pointerSigns: [-1], fileCount: 2 },
])('a heap that is $storage', ({ regionBytes, pointerSigns, fileCount }) => {
  test('returns the values of two writers to a separate reader', () => {
    const context = createSpillContext(regionBytes)
    const files = createHeapFiles()
    const writers = [new SpillableHeap(context, files), new SpillableHeap(context, files)]
    const random = new Random(1)
    // The lengths cover both sides of the read-ahead size. The last value is empty, and ends its file.
    const batches = Array.from({ length: 150 }, (_, length) => [
      random.nextDigits(length, 36),
      Buffer.from(random.nextDigits(length)),
      'é😀'.repeat(length),
      '',
    ])
    const pointers = batches.flatMap((values) => random.pick(writers).appendValues(values))
    const reader = new HeapReader(new Arena(context.arena.kernel), files)
    expect(pointers.map((pointer) => reader.decodeValue(pointer, String))).toEqual(batches.flat().map(String))
    const { kernel } = context.arena
    const spans = context.arena.allocDoubles(pointers)
    reader.loadSpans(spans, pointers.length)
    const readSpan = (_, index) =>
      String(kernel.slice(...kernel.u32.subarray(spans / 4 + 2 * index, spans / 4 + 2 * index + 2)))
    expect(pointers.map(readSpan)).toEqual(batches.flat().map(String))
    expect(new Set(pointers.map(Math.sign))).toEqual(new Set(pointerSigns))
    expect(getSpillFiles(context)).toHaveLength(fileCount)
  })

  test('passes the final pointer to the write callback, and loads a range at an offset from it', () => {
    const context = createSpillContext(regionBytes)
    const { kernel } = context.arena
    const heap = new SpillableHeap(context, createHeapFiles())
    const random = new Random(2)
    const texts = Array.from({ length: 20 }, () => random.nextDigits(500, 36))
    const callbackPointers = []
    const pointers = texts.map((text) =>
      heap.appendBytes(text.length, (address, pointer) => {
        kernel.bytes.write(text, address)
        callbackPointers.push(pointer)
      }),
    )
    expect(callbackPointers).toEqual(pointers)
    const addresses = pointers.map((pointer) => heap.loadBytes(advancePointer(pointer, 123), 300))
    expect(addresses.map((address) => kernel.slice(address, address + 300).toString())).toEqual(
      texts.map((text) => text.slice(123, 423)),
    )
  })
})
