// Finds where two JSON texts in kernel memory differ. The kernel skips the values that are equal under every rule;
// this file descends into the others, and compares their leaves under the cell rule of their path.

import { mapSides, type Sides } from '../api/sides.ts'
import type { Arena, TextRange } from '../kernel/arena.ts'
import { MAX_NESTING_DEPTH } from '../kernel/assembly/constants.ts'
import {
  PAIRING_BYTES_PER_MEMBER,
  TAPE_CHILD_COUNT,
  TAPE_END,
  TAPE_ENTRY_BYTES,
  VALUE_PAIR_BYTES,
  VALUE_PAIR_LABEL,
  VALUE_PAIR_LEFT,
  VALUE_PAIR_RIGHT,
} from '../kernel/assembly/json-diff-layout.ts'
import type { Address } from '../kernel/kernel.ts'
import { type CellRule, createCellRule, createChildRule } from '../plan/cell-rule.ts'
import { CellHasher } from '../plan/hash/cell-hasher.ts'
import { DEFAULT_SALT } from '../plan/hash/scalars.ts'
import type { Batch } from '../table/batch.ts'
import { type ColumnType, JSON_VALUE } from '../table/schema.ts'

const OPEN_BRACKET = 0x5b
const OPEN_BRACE = 0x7b
const LETTER_N = 0x6e

export interface JsonDifference {
  /** Member names and item indices, from the root. */
  readonly path: readonly (string | number)[]
  /** Undefined for a missing member. */
  readonly values: Sides<TextRange | undefined>
  /** Whether one side lacks a member whose presence is significant even if its value is `null`. */
  readonly isMissing: boolean
}

interface JsonValue {
  readonly range: TextRange
  /** The opening bracket and child count of a container. */
  readonly container?: { readonly opening: number; readonly childCount: number }
}

/** Returns the type that determines how two formatted values compare. */
function getComparisonType({ type, otherSideType }: CellRule): ColumnType {
  const isPlainText = type.kind === 'untyped' || (type.kind === 'string' && type.form === 'string')
  return otherSideType.kind === 'float' || isPlainText ? otherSideType : type
}

export function isJsonNull({ kernel }: Arena, value: TextRange): boolean {
  return kernel.bytes[value[0]] === LETTER_N
}

function hashJsonValue(arena: Arena, rule: CellRule, range?: TextRange): bigint {
  if (!range || isJsonNull(arena, range)) return 0n
  return arena.withScope(() => {
    const values = { layout: 'spans', type: JSON_VALUE, address: arena.allocU32s(range), count: 1 } as const
    const batch: Batch = { rowCount: 1, readColumn: (_, visit) => visit({ values, count: 1, rows: { first: 0 } }) }
    const jsonRule = createCellRule(JSON_VALUE, getComparisonType(rule), rule.normalization)
    const hashes = new CellHasher(arena, jsonRule, 0).hashColumn(batch, DEFAULT_SALT)
    return arena.kernel.u64[hashes / 8]
  })
}

/** Returns the value reference of the text's root, or of a missing value if the text is not JSON. */
function indexText(arena: Arena, [start, end]: TextRange): [address: Address, tapeEntry: Address] {
  const { call } = arena.kernel
  if (!call.isJson(start, end)) return [0, 0]
  const tape = arena.alloc((call.countOpeningBrackets(start, end) + 1) * TAPE_ENTRY_BYTES)
  call.buildTape(start, end, tape)
  return [call.findNextToken(start) >>> 0, tape + TAPE_ENTRY_BYTES]
}

/**
 * Yields the innermost values that differ, in document order, or the roots unless they are containers of one kind.
 * A text that is not JSON is a missing root.
 * With `hasTolerance`, omits numbers that are certainly within the kernel's current tolerance. Allocates in the
 * arena's current scope. The kernel holds the state of one such iteration at a time.
 */
export function findJsonDifferences(
  arena: Arena,
  rootRule: CellRule,
  texts: Sides<TextRange>,
  hasTolerance = false,
): Iterable<JsonDifference> {
  const { kernel } = arena
  const { call } = kernel

  function readValue(reference: Address, textEnd: Address): JsonValue | undefined {
    const { u32, bytes } = kernel
    const [start, tapeEntry] = [u32[reference / 4], u32[reference / 4 + 1]]
    if (start === 0) return undefined
    const opening = bytes[start]
    if (opening !== OPEN_BRACKET && opening !== OPEN_BRACE)
      return { range: [start, call.skipValue(start, textEnd, 0) >>> 0] }
    const childCount = u32[(tapeEntry + TAPE_CHILD_COUNT) / 4]
    return { range: [start, u32[(tapeEntry + TAPE_END) / 4]], container: { opening, childCount } }
  }

  function* compareItems(pair: Address, itemCount: number, rule: CellRule, path: JsonDifference['path']) {
    const itemPair = arena.alloc(VALUE_PAIR_BYTES)
    const itemRule = createChildRule(rule, { role: 'item' })
    for (
      call.pairFirstItems(pair, itemPair);
      call.findDifferingItem(itemPair, itemCount);
      call.advanceItemPair(itemPair)
    )
      yield* compareValues(itemPair, itemRule, [...path, kernel.u32[(itemPair + VALUE_PAIR_LABEL) / 4]], false)
  }

  function* compareMembers(pair: Address, maxMemberCount: number, rule: CellRule, path: JsonDifference['path']) {
    const pairs = arena.alloc(maxMemberCount * PAIRING_BYTES_PER_MEMBER)
    const pairCount = call.pairMembers(pair, pairs)
    const preservesNulls = rule.preservesJsonNulls || rule.type.kind === 'map' || rule.otherSideType.kind === 'map'
    for (let index = 0; ; index++) {
      index = call.findDifferingPair(pairs, index, pairCount)
      if (index === pairCount) return
      const memberPair = pairs + index * VALUE_PAIR_BYTES
      const nameStart = kernel.u32[(memberPair + VALUE_PAIR_LABEL) / 4]
      const nameEnd = call.skipValue(nameStart, Math.max(texts.left[1], texts.right[1]), 0) >>> 0
      const name: string = JSON.parse(kernel.slice(nameStart, nameEnd).toString())
      yield* compareValues(memberPair, createChildRule(rule, { role: 'member', name }), [...path, name], preservesNulls)
    }
  }

  function* compareValues(
    pair: Address,
    rule: CellRule,
    path: JsonDifference['path'],
    preservesNulls: boolean,
  ): Generator<JsonDifference> {
    const left = readValue(pair + VALUE_PAIR_LEFT, texts.left[1])
    const right = readValue(pair + VALUE_PAIR_RIGHT, texts.right[1])
    const values = { left: left?.range, right: right?.range }
    const isMissing = preservesNulls && !(left && right)
    if (left?.container && right?.container) {
      const { opening, childCount } = left.container
      const isSameKind = opening === right.container.opening
      if (isSameKind && opening === OPEN_BRACE)
        return yield* compareMembers(pair, childCount + right.container.childCount, rule, path)
      // An inserted or deleted item shifts all later indices, so arrays of different lengths are reported whole.
      if (isSameKind && childCount === right.container.childCount)
        return yield* compareItems(pair, childCount, rule, path)
    } else if (!isMissing && hashJsonValue(arena, rule, values.left) === hashJsonValue(arena, rule, values.right)) {
      return
    }
    yield { path, values, isMissing }
  }

  const roots = mapSides((side) => indexText(arena, texts[side]))
  const rootPair = arena.allocU32s([...roots.left, ...roots.right])
  const memberCount = call.getMaxMemberCount(...texts.left) + call.getMaxMemberCount(...texts.right)
  call.startJsonDiff(
    texts.left[1],
    texts.right[1],
    arena.alloc(Math.max(texts.left[1] - texts.left[0], texts.right[1] - texts.right[0])),
    arena.alloc(memberCount * PAIRING_BYTES_PER_MEMBER + MAX_NESTING_DEPTH * VALUE_PAIR_BYTES),
    hasTolerance,
  )
  return call.findDifferingPair(rootPair, 0, 1) === 0 ? compareValues(rootPair, rootRule, [], true) : []
}
