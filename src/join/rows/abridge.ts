// Cuts a long text down to an excerpt, without decoding the rest of it.
import type { TextRange } from '../../kernel/arena.ts'
import type { Kernel } from '../../kernel/kernel.ts'

/** How many characters an excerpt keeps before the first difference. */
const CONTEXT_LENGTH = 30
/** The most UTF-8 bytes for one UTF-16 code unit. */
const MAX_UNIT_BYTES = 3
const LONE_SURROGATE = /\p{Surrogate}/gu

function isContinuationByte(byte: number): boolean {
  return (byte & 0xc0) === 0x80
}

/** Returns at most `maxLength` characters of `text` around its first difference from `otherText`, with `…` for the rest. */
export function abridgeText(kernel: Kernel, [start, end]: TextRange, maxLength: number, otherText?: TextRange): string {
  const { bytes } = kernel
  const decodeFrom = (address: number): string =>
    bytes.toString('utf8', address, Math.min(address + MAX_UNIT_BYTES * (maxLength + 1), end))
  const head = end - start <= MAX_UNIT_BYTES * maxLength ? decodeFrom(start) : undefined
  if (head !== undefined && head.length <= maxLength) return head
  const [otherStart, otherEnd] = otherText ?? [start, start]
  let difference =
    start + kernel.call.getCommonPrefixLength(start, otherStart, Math.min(end - start, otherEnd - otherStart))
  while (difference > start && difference < end && isContinuationByte(bytes[difference])) difference--
  const context = bytes
    .toString('utf8', Math.max(difference - MAX_UNIT_BYTES * (CONTEXT_LENGTH + 1), start), difference)
    .slice(-CONTEXT_LENGTH)
  const text = context + decodeFrom(difference)
  const prefix = Buffer.byteLength(context) < difference - start ? '…' : ''
  // The copy lets `text` be collected, which a slice would keep alive.
  return structuredClone(
    `${prefix}${text.slice(0, maxLength).replace(LONE_SURROGATE, '')}${text.length > maxLength ? '…' : ''}`,
  )
}
