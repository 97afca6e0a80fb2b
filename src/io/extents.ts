/** The byte range [start, end) of a file. */
export interface Extent {
  readonly start: number
  readonly end: number
}

/** Sorts `extents` and coalesces those that are at most `maxGapBytes` apart. */
export function mergeExtents(extents: readonly Extent[], maxGapBytes = 0): Extent[] {
  const mergedExtents: Extent[] = []
  for (const { start, end } of extents.toSorted((a, b) => a.start - b.start)) {
    const lastExtent = mergedExtents.at(-1)
    if (!lastExtent || start > lastExtent.end + maxGapBytes) mergedExtents.push({ start, end })
    else mergedExtents[mergedExtents.length - 1] = { start: lastExtent.start, end: Math.max(lastExtent.end, end) }
  }
  return mergedExtents
}

/** Returns the parts of [start, end) outside `coveredExtents`, which must be sorted and disjoint. */
export function subtractExtents({ start, end }: Extent, coveredExtents: readonly Extent[]): Extent[] {
  const gaps: Extent[] = []
  let offset = start
  for (const extent of coveredExtents) {
    if (extent.start >= end) break
    if (extent.start > offset) gaps.push({ start: offset, end: extent.start })
    offset = Math.max(offset, extent.end)
  }
  return offset < end ? [...gaps, { start: offset, end }] : gaps
}

export function splitExtent({ start, end }: Extent, maxBytes: number): Extent[] {
  return Array.from({ length: Math.ceil((end - start) / maxBytes) }, (_, index) => ({
    start: start + index * maxBytes,
    end: Math.min(start + (index + 1) * maxBytes, end),
  }))
}
