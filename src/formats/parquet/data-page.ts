import type { Arena } from '../../kernel/arena.ts'
import type { ScalarValues, Vector } from '../../table/batch.ts'
import type { AddressRange } from '../codecs.ts'
import { decodeIndices, decodeValues } from './encodings.ts'
import type { PageHeader } from './page-header.ts'
import type { LeafColumn } from './types.ts'

export interface ParquetPage {
  readonly leaf: LeafColumn
  readonly header: PageHeader
  /** Set only for a dictionary-encoded page. */
  readonly dictionary?: ScalarValues
}

export interface DataPage extends ParquetPage {
  readonly body: AddressRange
}

/** Decodes `count` of the values in `bytes`, after the first `skipCount`. */
export function decodeCells(
  arena: Arena,
  { leaf, header, dictionary }: ParquetPage,
  bytes: AddressRange,
  skipCount: number,
  count: number,
  rows: Vector['rows'],
): Vector<ScalarValues> {
  const encodedValues = { bytes, encoding: header.encoding, skipCount, count }
  if (!dictionary) return { values: decodeValues(arena, leaf, encodedValues), count, rows }
  return { values: dictionary, indices: decodeIndices(arena, leaf, encodedValues, dictionary.count), count, rows }
}
