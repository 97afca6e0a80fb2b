import { sumNumbers } from '../api/numbers.ts'

/** A row or key that may become an example. */
export interface SampleItem {
  /** From the key hash, so that the sample depends on the data and not on its order. */
  readonly priority: number
  /** From the row hash, for rows that share a key. */
  readonly tieBreak: number
}

/** A count of rows or keys, and those of them that have the lowest priorities. */
export interface CountedSample<Item> {
  readonly count: number
  readonly examples: readonly Item[]
}

function selectBottomK<Item extends SampleItem>(items: readonly Item[], limit: number): Item[] {
  return items.toSorted((a, b) => a.priority - b.priority || a.tieBreak - b.tieBreak).slice(0, limit)
}

/** Retains the `limit` items with the lowest priorities. */
export class BottomKSample<Item extends SampleItem> {
  /** Updated by the caller, since it includes the items that are never passed to `addItem`. */
  count = 0
  private items: Item[] = []
  /** An item with a higher priority would be dropped. */
  maxPriority: number

  constructor(private readonly limit: number) {
    this.maxPriority = limit > 0 ? Number.POSITIVE_INFINITY : -1
  }

  /** Lets the caller skip creating an item that would be dropped. */
  acceptsPriority(priority: number): boolean {
    return priority <= this.maxPriority
  }

  addItem(item: Item): void {
    if (!this.acceptsPriority(item.priority) || this.items.push(item) < 2 * this.limit) return
    this.items = selectBottomK(this.items, this.limit)
    this.maxPriority = this.items[this.limit - 1].priority
  }

  finishSample(): CountedSample<Item> {
    return { count: this.count, examples: selectBottomK(this.items, this.limit) }
  }
}

export function mergeSamples<Item extends SampleItem>(
  partials: readonly CountedSample<Item>[],
  limit: number,
): CountedSample<Item> {
  const examples = partials.flatMap((partial) => partial.examples)
  return { count: sumNumbers(partials.map(({ count }) => count)), examples: selectBottomK(examples, limit) }
}
