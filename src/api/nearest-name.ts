function computeEditDistance(a: string, b: string): number {
  let previousRow = Array.from({ length: b.length + 1 }, (_, index) => index)
  for (let aIndex = 0; aIndex < a.length; aIndex++) {
    const currentRow = [aIndex + 1]
    for (let bIndex = 0; bIndex < b.length; bIndex++) {
      currentRow.push(
        Math.min(
          previousRow[bIndex] + (a[aIndex] === b[bIndex] ? 0 : 1),
          previousRow[bIndex + 1] + 1,
          currentRow[bIndex] + 1,
        ),
      )
    }
    previousRow = currentRow
  }
  return previousRow[b.length]
}

/** Whether `target` is at most two edits from one of `names`, ignoring case. */
export function isLikelyTypo(target: string, names: readonly string[]): boolean {
  return names.some((name) => computeEditDistance(target.toLowerCase(), name.toLowerCase().slice(0, 200)) <= 2)
}

/** Returns the item of `names` with the smallest edit distance to `target`, ignoring case and outer white space. */
export function findNearestName(target: string, names: readonly string[]): string {
  const distances = names.map((name) =>
    computeEditDistance(target.trim().toLowerCase(), name.trim().toLowerCase().slice(0, 200)),
  )
  return names[distances.indexOf(Math.min(...distances))]
}
