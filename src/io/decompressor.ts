// Synchronous decompression into a buffer that the caller owns.
//
// Every documented function of node:zlib allocates its output, and V8 lets over 100 MB of such buffers accumulate on a
// thread before it frees them. Its streams also pass each chunk to the thread pool, which leaves a quarter of two cores
// idle. So this file, and no other, calls the native handle of a zlib stream, as Node's own synchronous functions do.
import type { Transform } from 'node:stream'
import type { ZstdOptions } from 'node:zlib'
import { constants, createBrotliDecompress, createGunzip, createInflateRaw, createZstdDecompress } from 'node:zlib'

interface NativeZlibHandle {
  writeSync(
    flushMode: number,
    input: Uint8Array,
    inputOffset: number,
    inputLength: number,
    output: Uint8Array,
    outputOffset: number,
    outputLength: number,
  ): void
  close(): void
}

interface NativeZlibStream extends Transform {
  /** Null after an error. */
  readonly _handle: NativeZlibHandle | null
  /** The unused bytes of the output and of the input, after a write. */
  readonly _writeState: Uint32Array
}

const CODECS = {
  gzip: { createStream: createGunzip, finishMode: constants.Z_FINISH },
  deflate: { createStream: createInflateRaw, finishMode: constants.Z_FINISH },
  brotli: { createStream: createBrotliDecompress, finishMode: constants.BROTLI_OPERATION_FINISH },
  zstd: { createStream: createZstdDecompress, finishMode: constants.ZSTD_e_end },
}
/** Z_NO_FLUSH, BROTLI_OPERATION_PROCESS and ZSTD_e_continue are all 0. */
const CONTINUE_MODE = constants.Z_NO_FLUSH

export type CompressionFormat = keyof typeof CODECS

export interface DecompressorOptions extends Pick<ZstdOptions, 'params'> {
  readonly rejectGarbageAfterEnd?: boolean
}

export class Decompressor implements Disposable {
  private readonly stream: NativeZlibStream
  private readonly finishMode: number

  constructor(format: CompressionFormat, options: DecompressorOptions = {}) {
    const { createStream, finishMode } = CODECS[format]
    this.finishMode = finishMode
    // The stream's own output buffer is never used, so it has the minimum size.
    this.stream = createStream({ ...options, chunkSize: constants.Z_MIN_CHUNK }) as unknown as NativeZlibStream
    // `decompress` throws the error. Without a listener, the event would end the process.
    this.stream.on('error', () => {})
  }

  /**
   * Stops when `output` is full, `input` is consumed or the stream ends. With `isLastInput`, an unfinished stream
   * is an error, unless `output` is full. Throws zlib's errors, after which the decompressor cannot be used.
   */
  decompress(
    input: Uint8Array,
    output: Uint8Array,
    isLastInput: boolean,
  ): { consumedBytes: number; writtenBytes: number } {
    const { stream } = this
    const handle = stream._handle as NativeZlibHandle
    handle.writeSync(isLastInput ? this.finishMode : CONTINUE_MODE, input, 0, input.length, output, 0, output.length)
    if (stream.errored) throw stream.errored
    return { consumedBytes: input.length - stream._writeState[1], writtenBytes: output.length - stream._writeState[0] }
  }

  /** Frees the window. `stream.close()` would keep the stream reachable until the next event loop iteration. */
  [Symbol.dispose](): void {
    this.stream._handle?.close()
  }
}
