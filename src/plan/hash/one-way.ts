// Cell hashes can be inverted, so a baseline stores each word only through a one-way function: the Matyas-Meyer-Oseas
// construction over AES-128 (ISO/IEC 10118-2), truncated to 64 bits. Under a secret key it is a pseudorandom function.
// CPUs have AES instructions, which make it several times as fast as any one-way function in WebAssembly.

import { freeBuffer } from '../../io/file.ts'
import type { Arena } from '../../kernel/arena.ts'
import { CIPHER_BLOCK_BYTES } from '../../kernel/assembly/constants.ts'
import type { Address } from '../../kernel/kernel.ts'

/** The second half of a block, so that equal words of different kinds give unrelated results. */
export const WORD_DOMAINS = { key: 0, row: 1, digest: 2, keyCheck: 3 } as const

const PUBLIC_KEY = 'venn baseline v2'
/** 64 KB of blocks stay in cache, and below the size at which malloc maps fresh pages. */
const WORDS_PER_CHUNK = 4096

export interface StridedWords {
  readonly start: Address
  readonly count: number
  readonly strideBytes: number
}

/** Without a `secret` the key is public, so anyone can test a candidate value against a baseline. */
export function deriveOneWayKey(secret?: string): Uint8Array {
  if (secret === undefined) return new TextEncoder().encode(PUBLIC_KEY)
  const { hkdfSync } = process.getBuiltinModule('node:crypto')
  return new Uint8Array(hkdfSync('sha256', secret, '', PUBLIC_KEY, CIPHER_BLOCK_BYTES))
}

/** Replaces each of `words` in place. */
export function applyOneWayFunction(arena: Arena, key: Uint8Array, domain: number, words: StridedWords): void {
  const { kernel } = arena
  const { start, count, strideBytes } = words
  const cipher = process.getBuiltinModule('node:crypto').createCipheriv('aes-128-ecb', key, null)
  arena.withScope(() => {
    const blocks = arena.alloc(WORDS_PER_CHUNK * CIPHER_BLOCK_BYTES)
    for (let index = 0; index < count; index += WORDS_PER_CHUNK) {
      const [chunkStart, wordCount] = [start + index * strideBytes, Math.min(WORDS_PER_CHUNK, count - index)]
      const blocksEnd = blocks + wordCount * CIPHER_BLOCK_BYTES
      kernel.call.packCipherBlocks(chunkStart, wordCount, strideBytes, domain, blocks)
      const ciphertext = cipher.update(kernel.slice(blocks, blocksEnd))
      kernel.bytes.fill(ciphertext, blocks, blocksEnd)
      freeBuffer(ciphertext)
      kernel.call.xorCipherBlocks(blocks, wordCount, strideBytes, chunkStart)
    }
  })
}

export function applyOneWayToWord(arena: Arena, key: Uint8Array, domain: number, word: bigint): bigint {
  return arena.withScope(() => {
    const start = arena.alloc(8)
    arena.kernel.u64[start / 8] = word
    applyOneWayFunction(arena, key, domain, { start, count: 1, strideBytes: 8 })
    return arena.kernel.u64[start / 8]
  })
}
