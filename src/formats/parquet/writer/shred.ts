// Dremel's record shredding: converts a nested value to the levels and values of its leaf columns.

import type { Literal } from '../../../table/literal.ts'
import { type ColumnType, isNested } from '../../../table/schema.ts'
import { ColumnWriter, type LevelPair } from './column-writer.ts'
import { REPEATED_GROUP_NAMES } from './schema.ts'

export interface WriterNode {
  readonly type: ColumnType
  /** The levels of a value of this node that is not NULL. */
  readonly levels: LevelPair
  readonly children: readonly WriterNode[]
  /** One for each leaf below the node. */
  readonly writers: readonly ColumnWriter[]
}

export function createWriterNode(
  type: ColumnType,
  path: readonly string[],
  parentLevels: LevelPair = { definition: 0, repetition: 0 },
  isRequired = false,
): WriterNode {
  const levels = { ...parentLevels, definition: parentLevels.definition + Number(!isRequired) }
  if (!isNested(type)) return { type, levels, children: [], writers: [new ColumnWriter(type, path, levels)] }
  const repeatedLevels = { definition: levels.definition + 1, repetition: levels.repetition + 1 }
  const children = type.children.map((child, index) => {
    if (type.kind === 'struct') return createWriterNode(child.type, [...path, child.name], levels)
    const [groupName, ...names] = REPEATED_GROUP_NAMES[type.kind]
    return createWriterNode(child.type, [...path, groupName, names[index]], repeatedLevels, names[index] === 'key')
  })
  return { type, levels, children, writers: children.flatMap(({ writers }) => writers) }
}

export function shredValue(node: WriterNode, literal: Literal, repetition = 0): void {
  const { type, levels, children, writers } = node
  const elements = literal as readonly Literal[]
  if (literal === null || (isNested(type) && type.kind !== 'struct' && elements.length === 0)) {
    for (const writer of writers) writer.writeLevels(levels.definition - Number(literal === null), repetition)
  } else if (!isNested(type)) {
    writers[0].writeLevels(levels.definition, repetition)
    writers[0].writeLiteral(literal)
  } else if (type.kind === 'struct') {
    for (const [index, child] of children.entries()) shredValue(child, elements[index], repetition)
  } else {
    for (const [elementIndex, element] of elements.entries()) {
      const values = type.kind === 'list' ? [element] : (element as readonly Literal[])
      for (const [index, child] of children.entries())
        shredValue(child, values[index], elementIndex === 0 ? repetition : levels.repetition + 1)
    }
  }
}
