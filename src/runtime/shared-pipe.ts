// A pipe from worker threads to the main thread, in shared memory. It holds one chunk, so a writer blocks until the
// reader has taken the last one. That is the backpressure of `differingRows`.
import { KB } from '../api/limits.ts'

const CHUNK_BYTES = 256 * KB
// Indices in `state`.
const WRITE_LOCK = 0
const CHUNK_LENGTH = 1
/** The chunk length of a closed pipe. */
const CLOSED = -1

/** Plain data, which can be posted to a worker. */
export interface SharedPipe {
  readonly state: Int32Array
  readonly chunk: Uint8Array
}

export function createSharedPipe(): SharedPipe {
  return { state: new Int32Array(new SharedArrayBuffer(8)), chunk: new Uint8Array(new SharedArrayBuffer(CHUNK_BYTES)) }
}

function storeAndNotify(state: Int32Array, index: number, value: number): void {
  Atomics.store(state, index, value)
  Atomics.notify(state, index)
}

/** Blocks until the reader has consumed `bytes`, which are not interleaved with other writes. Only for workers. */
export function writeToPipe({ state, chunk }: SharedPipe, bytes: Uint8Array): void {
  while (Atomics.compareExchange(state, WRITE_LOCK, 0, 1) !== 0) Atomics.wait(state, WRITE_LOCK, 1)
  for (let offset = 0; offset < bytes.length; offset += CHUNK_BYTES) {
    const slice = bytes.subarray(offset, offset + CHUNK_BYTES)
    chunk.set(slice)
    storeAndNotify(state, CHUNK_LENGTH, slice.length)
    while (Atomics.load(state, CHUNK_LENGTH) > 0) Atomics.wait(state, CHUNK_LENGTH, slice.length)
  }
  storeAndNotify(state, WRITE_LOCK, 0)
}

/** Ends `readLines`. Call it once no thread is writing any more. */
export function closePipe({ state }: SharedPipe): void {
  storeAndNotify(state, CHUNK_LENGTH, CLOSED)
}

/** Yields the complete lines of UTF-8 in each chunk. */
export async function* readLines({ state, chunk }: SharedPipe): AsyncGenerator<string[]> {
  const decoder = new TextDecoder()
  let partialLine = ''
  for (;;) {
    await Atomics.waitAsync(state, CHUNK_LENGTH, 0).value
    const length = Atomics.load(state, CHUNK_LENGTH)
    if (length === CLOSED) return
    if (length === 0) continue
    const lines = decoder.decode(chunk.slice(0, length), { stream: true }).split('\n')
    storeAndNotify(state, CHUNK_LENGTH, 0)
    lines[0] = partialLine + lines[0]
    partialLine = lines.pop() as string
    yield lines
  }
}
