// WebAssembly has no prefetch instruction, but the cache misses of a load-only loop overlap equally well.

const CACHE_LINE_BYTES: usize = 64
/** Longer items are left to the hardware's prefetcher. */
const MAX_PREFETCH_BYTES: usize = 4 * CACHE_LINE_BYTES
export const PREFETCH_ITEM_COUNT: usize = 64

/** Exported so that the otherwise unused loads are not optimized away. */
export let prefetchSink: u32 = 0

/** Loads the cache line at `offset` from each of `count` u32 `addresses`. */
export function prefetchLines(addresses: usize, count: usize, offset: usize): void {
  let sum: u32 = 0
  for (const end = addresses + (count << 2); addresses < end; addresses += 4)
    sum += load<u8>((load<u32>(addresses) as usize) + offset)
  prefetchSink = sum
}

/** Loads the first PREFETCH_ITEM_COUNT of the `count` items at `addresses`. */
export function prefetchItems(addresses: usize, count: usize, itemBytes: usize): void {
  const lastOffset = min<usize>(itemBytes, MAX_PREFETCH_BYTES) - 1
  for (let offset: usize = 0; offset < lastOffset + CACHE_LINE_BYTES; offset += CACHE_LINE_BYTES)
    prefetchLines(addresses, min<usize>(count, PREFETCH_ITEM_COUNT), min<usize>(offset, lastOffset))
}
