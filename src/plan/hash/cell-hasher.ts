import type { Arena } from '../../kernel/arena.ts'
import { OutputMode } from '../../kernel/assembly/constants.ts'
import type { Address } from '../../kernel/kernel.ts'
import type { Batch, NestedValues, Values, Vector } from '../../table/batch.ts'
import { getChildSelectors } from '../../table/schema.ts'
import { type CellRule, createChildRule } from '../cell-rule.ts'
import { castToText } from './cast-to-text.ts'
import { hashName } from './json-descriptor.ts'
import { withNormalization } from './normalization.ts'
import { addTextHashes, addTypedHashes, type HashTarget } from './scalars.ts'

export const HASH_BYTES = 8
/** The scratch memory that the kernel needs to find a map's duplicate keys. */
const SCRATCH_BYTES_PER_ENTRY = 32

/** Hashes one side of one column, a vector at a time. */
export class CellHasher {
  /** The `ObservedTypeFlags` bits of the text that has been hashed. */
  observedFlags = 0

  constructor(
    private readonly arena: Arena,
    private readonly rule: CellRule,
    private readonly columnIndex: number,
  ) {}

  /** Adds the column's cell hashes to each of `targets`, decoding the column only once. */
  addHashes(batch: Batch, targets: readonly HashTarget[]): void {
    const { arena } = this
    let dictionary: { values: Values; hashes: Address[] } | undefined
    arena.withScope(() =>
      batch.readColumn(this.columnIndex, (vector) => {
        const { values, indices } = vector
        if (indices && dictionary?.values !== values) {
          dictionary = { values, hashes: targets.map((target) => this.hashDictionary(values, target)) }
        }
        for (const [index, { address, salt, outputMode }] of targets.entries()) {
          this.addToRows(vector, address, (sums) => {
            if (indices && dictionary)
              arena.kernel.call.addDictionaryHashes(dictionary.hashes[index], indices, vector.count, sums)
            else this.addValueHashes(values, { address: sums, salt, outputMode })
          })
        }
      }),
    )
  }

  /** Returns the hash of each row's cell, allocated in the arena's current scope. NULL hashes to 0. */
  hashColumn(batch: Batch, salt: bigint): Address {
    const address = this.arena.allocZeroed(batch.rowCount * HASH_BYTES)
    this.addHashes(batch, [{ address, salt }])
    return address
  }

  private hashDictionary(values: Values, { salt, outputMode }: HashTarget): Address {
    const address = this.arena.allocZeroed(values.count * HASH_BYTES)
    this.addValueHashes(values, { address, salt, outputMode })
    return address
  }

  /** `addContiguous` adds one hash per cell to consecutive sums, which are then scattered to the vector's rows. */
  private addToRows({ rows, count }: Vector, sums: Address, addContiguous: (sums: Address) => void): void {
    const { arena } = this
    if ('first' in rows) {
      addContiguous(sums + rows.first * HASH_BYTES)
      return
    }
    arena.withScope(() => {
      const hashes = arena.allocZeroed(count * HASH_BYTES)
      addContiguous(hashes)
      arena.kernel.call.scatterAddHashes(hashes, rows.selection, count, sums)
    })
  }

  private addValueHashes(storedValues: Values, target: HashTarget): void {
    const { arena, rule } = this
    arena.withScope(() => {
      const values = rule.castFormat ? castToText(arena, storedValues, rule.castFormat) : storedValues
      if (values.layout === 'nested') return this.addContainerHashes(values, target)
      withNormalization(arena, values, rule, target.outputMode ?? OutputMode.Hash, () => {
        if (values.type.kind === 'string' || values.type.kind === 'untyped')
          this.observedFlags = addTextHashes(arena, values, rule, target, this.observedFlags)
        else addTypedHashes(arena.kernel, values, rule, target)
      })
    })
  }

  private addContainerHashes(
    { type, count, children, offsets = 0 }: NestedValues,
    { address, salt }: HashTarget,
  ): void {
    const { arena } = this
    const { call } = arena.kernel
    const selectors = getChildSelectors(type)
    const hashChild = (childIndex: number): Address =>
      new CellHasher(arena, createChildRule(this.rule, selectors[childIndex]), childIndex).hashColumn(children, salt)
    if (type.kind === 'list') {
      call.hashLists(hashChild(0), offsets, count, salt, address)
    } else if (type.kind === 'map') {
      const scratch = arena.alloc(children.rowCount * SCRATCH_BYTES_PER_ENTRY)
      call.hashMaps(hashChild(0), hashChild(1), offsets, count, scratch, salt, address)
    } else {
      const entrySums = arena.allocZeroed(count * HASH_BYTES)
      for (const [childIndex, { name }] of type.children.entries()) {
        arena.withScope(() =>
          call.addStructField(
            hashName(arena, name, salt),
            hashChild(childIndex),
            count,
            this.rule.preservesJsonNulls,
            entrySums,
          ),
        )
      }
      call.hashStructs(entrySums, count, salt, address)
    }
  }
}
