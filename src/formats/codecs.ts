import type { CompressionCodec } from 'hyparquet'
import { getErrorReason } from '../api/errors.ts'
import { type CompressionFormat, Decompressor } from '../io/decompressor.ts'
import type { Address, Kernel } from '../kernel/kernel.ts'
import { assertFormat, createCorruptFileError, createUnsupportedError } from '../table/format-error.ts'

export interface AddressRange {
  readonly start: Address
  readonly end: Address
}

/** Parquet's codecs, and Arrow's LZ4 frame format. */
export type Codec = CompressionCodec | 'LZ4_FRAME'

const HADOOP_HEADER_BYTES = 8

/** Each block follows its uncompressed and compressed lengths. Returns false unless they match both ranges exactly. */
function decodeHadoopLz4({ call, view }: Kernel, input: AddressRange, output: AddressRange): boolean {
  let inputAddress = input.start
  let outputAddress = output.start
  while (inputAddress + HADOOP_HEADER_BYTES <= input.end) {
    const outputEnd = outputAddress + view.getUint32(inputAddress)
    const inputEnd = inputAddress + HADOOP_HEADER_BYTES + view.getUint32(inputAddress + 4)
    if (inputEnd > input.end || outputEnd > output.end) return false
    if (!call.decodeLz4(inputAddress + HADOOP_HEADER_BYTES, inputEnd, outputAddress, outputEnd)) return false
    inputAddress = inputEnd
    outputAddress = outputEnd
  }
  return inputAddress === input.end && outputAddress === output.end
}

/** Runs `action`, and converts an error of zlib to a format error. */
export function withZlibErrors<Result>(action: () => Result): Result {
  try {
    return action()
  } catch (error) {
    throw createCorruptFileError(`a block does not decompress: ${getErrorReason(error)}`)
  }
}

function decodeWithZlib(kernel: Kernel, format: CompressionFormat, input: AddressRange, output: AddressRange): boolean {
  using decompressor = new Decompressor(format)
  // One byte of padding lets the decoder reach the checksum, and detects a block that is too long.
  const target = kernel.slice(output.start, output.end + 1)
  const { writtenBytes } = withZlibErrors(() =>
    decompressor.decompress(kernel.slice(input.start, input.end), target, true),
  )
  return writtenBytes === output.end - output.start
}

function decodeBlock(kernel: Kernel, codec: Codec, input: AddressRange, output: AddressRange): boolean {
  switch (codec) {
    case 'SNAPPY':
      return kernel.call.decodeSnappy(input.start, input.end, output.start, output.end)
    case 'LZ4':
      return decodeHadoopLz4(kernel, input, output) || decodeBlock(kernel, 'LZ4_RAW', input, output)
    case 'LZ4_RAW':
      return kernel.call.decodeLz4(input.start, input.end, output.start, output.end)
    case 'LZ4_FRAME':
      return kernel.call.decodeLz4Frame(input.start, input.end, output.start, output.end)
    case 'GZIP':
      return decodeWithZlib(kernel, 'gzip', input, output)
    case 'BROTLI':
      return decodeWithZlib(kernel, 'brotli', input, output)
    case 'ZSTD':
      return decodeWithZlib(kernel, 'zstd', input, output)
    default:
      throw createUnsupportedError(`${codec} compression`)
  }
}

/** Throws unless `input` decompresses to exactly the size of `output`. An all-NULL page may have an empty `output`. */
export function decompressBlock(kernel: Kernel, codec: Codec, input: AddressRange, output: AddressRange): void {
  if (output.start < output.end)
    assertFormat(decodeBlock(kernel, codec, input, output), `a block is not valid ${codec} data`)
}
