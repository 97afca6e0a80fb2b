import { computeXxh32 } from '../hash/xxh32'
import { copyMatch, copyWithOverrun } from '../memory'

const MIN_MATCH_LENGTH: u64 = 4

const FRAME_MAGIC: u32 = 0x184d2204
/** The magic number, the flags, the maximum block size and the header checksum. */
const FRAME_HEADER_BYTES: usize = 7
/** The frame flags under SUPPORTED_FLAGS_MASK: version 1 with no dictionary. */
const SUPPORTED_FLAGS: u32 = 0x40
const SUPPORTED_FLAGS_MASK: u32 = 0xc3
const HAS_CHECKSUM: u32 = 0x04
const HAS_CONTENT_SIZE: u32 = 0x08
const HAS_BLOCK_CHECKSUMS: u32 = 0x10
const IS_UNCOMPRESSED: u32 = 0x80000000

let lengthEnd: usize = 0

/** A `nibble` of 15 is extended by the following bytes, through the first that is not 255. */
function readLength(nibble: u32, start: usize, end: usize): u64 {
  let length = nibble as u64
  let address = start
  for (let hasMore = nibble === 15; hasMore && address <= end; address++) {
    length += load<u8>(address) as u64
    hasMore = load<u8>(address) === 255
  }
  lengthEnd = address
  return length
}

/** Returns the end address of the output, or 0 if the block is malformed. Matches may start at `windowStart`. */
export function decodeLz4Block(
  input: usize,
  inputEnd: usize,
  windowStart: usize,
  output: usize,
  outputEnd: usize,
): usize {
  let source = input
  let target = output
  while (source < inputEnd) {
    const token = load<u8>(source) as u32
    const shortLiteralLength = (token >> 4) as usize
    const shortMatchLength = ((token & 15) + (MIN_MATCH_LENGTH as u32)) as usize
    const shortDistance = load<u16>(source + shortLiteralLength, 1) as usize
    const matchTarget = target + shortLiteralLength
    // Most sequences have a literal and a match of one vector each, and are far from the end of both buffers.
    const isShort = shortLiteralLength < 15 && shortMatchLength <= min<usize>(shortDistance, 16)
    if (isShort && source + 32 < inputEnd && target + 32 < outputEnd && shortDistance <= matchTarget - windowStart) {
      v128.store(target, v128.load(source, 1))
      v128.store(matchTarget, v128.load(matchTarget - shortDistance))
      source += shortLiteralLength + 3
      target = matchTarget + shortMatchLength
      continue
    }
    const literalLength = readLength(token >> 4, source + 1, inputEnd)
    source = lengthEnd
    if (source > inputEnd || literalLength > (min<usize>(inputEnd - source, outputEnd - target) as u64)) return 0
    copyWithOverrun(target, source, literalLength as usize)
    source += literalLength as usize
    target += literalLength as usize
    if (source === inputEnd) break
    const distance = load<u16>(source) as usize
    const length = readLength(token & 15, source + 2, inputEnd) + MIN_MATCH_LENGTH
    source = lengthEnd
    if (distance - 1 >= target - windowStart || length > ((outputEnd - target) as u64)) return 0
    copyMatch(target, distance, length as usize)
    target += length as usize
  }
  return source === inputEnd ? target : 0
}

/** Decodes one LZ4 block; false unless it is well formed and fills the output exactly. */
export function decodeLz4(input: usize, inputEnd: usize, output: usize, outputEnd: usize): bool {
  return decodeLz4Block(input, inputEnd, output, output, outputEnd) === outputEnd
}

function isChecksumValid(checksum: usize, inputEnd: usize, start: usize, end: usize): bool {
  return checksum + 4 <= inputEnd && load<u32>(checksum) === computeXxh32(start, end)
}

/** Returns the size of the frame header at `input`, or 0 if it is invalid or declares disallowed checksums. */
export function getLz4HeaderSize(input: usize, allowChecksums: bool): usize {
  const flags = load<u8>(input, 4) as u32
  if (load<u32>(input) !== FRAME_MAGIC || (flags & SUPPORTED_FLAGS_MASK) !== SUPPORTED_FLAGS) return 0
  if (!allowChecksums && flags & (HAS_CHECKSUM | HAS_BLOCK_CHECKSUMS)) return 0
  const size = FRAME_HEADER_BYTES + (flags & HAS_CONTENT_SIZE ? 8 : 0)
  return load<u8>(input + size - 1) === ((computeXxh32(input + 4, input + size - 1) >> 8) as u8) ? size : 0
}

/** As `decodeLz4`, for a frame: length-prefixed blocks, terminated by a length of 0. */
export function decodeLz4Frame(input: usize, inputEnd: usize, output: usize, outputEnd: usize): bool {
  const flags = load<u8>(input, 4) as u32
  let source = input + getLz4HeaderSize(input, true)
  if (source === input) return false
  let target = output
  while (target !== 0 && source + 4 <= inputEnd) {
    const header = load<u32>(source)
    source += 4
    if (header === 0)
      return target === outputEnd && (!(flags & HAS_CHECKSUM) || isChecksumValid(source, inputEnd, output, target))
    const length = (header & ~IS_UNCOMPRESSED) as usize
    if (length > inputEnd - source) return false
    if (flags & HAS_BLOCK_CHECKSUMS && !isChecksumValid(source + length, inputEnd, source, source + length))
      return false
    if (header & IS_UNCOMPRESSED) {
      if (length > outputEnd - target) return false
      copyWithOverrun(target, source, length)
      target += length
    } else {
      target = decodeLz4Block(source, source + length, output, target, outputEnd)
    }
    source += length + (flags & HAS_BLOCK_CHECKSUMS ? 4 : 0)
  }
  return false
}
