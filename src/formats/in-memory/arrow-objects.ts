// The subset of apache-arrow's objects that venn uses. They come from the caller's copy, so typing is structural.
import { Type } from 'apache-arrow/fb/type'

/** `typeId` is the Arrow format's type id, or DICTIONARY_TYPE_ID. It determines which other properties are set. */
export interface ArrowJsType {
  readonly typeId: number
  readonly children: readonly ArrowJsField[] | null
  readonly bitWidth: number
  readonly isSigned: boolean
  readonly precision: number
  readonly scale: number
  readonly unit: number
  readonly timezone?: string | null
  readonly byteWidth: number
  readonly listSize: number
  readonly indices: ArrowJsType
  readonly dictionary: ArrowJsType
}

export const DICTIONARY_TYPE_ID = -1

export interface ArrowJsField {
  readonly name: string
  readonly type: ArrowJsType
  readonly nullable: boolean
  readonly metadata?: ReadonlyMap<string, string>
}

/** In a slice, bitmaps start at bit `offset`, and the target of `valueOffsets` is unsliced. All else is sliced. */
export interface ArrowJsData {
  readonly type: ArrowJsType
  readonly offset: number
  readonly length: number
  readonly nullCount: number
  readonly nullBitmap?: Uint8Array
  readonly values?: ArrayBufferView
  readonly valueOffsets?: Int32Array | BigInt64Array
  readonly variadicBuffers?: readonly Uint8Array[]
  readonly children: readonly ArrowJsData[]
  readonly dictionary?: { readonly data: readonly ArrowJsData[] }
  slice(offset: number, length: number): ArrowJsData
}

export interface ArrowJsTable {
  readonly schema: { readonly fields: readonly ArrowJsField[]; readonly metadata?: ReadonlyMap<string, string> }
  readonly batches: readonly { readonly data: ArrowJsData }[]
}

export function isArrowTable(value: unknown): value is ArrowJsTable {
  const { schema, batches } = (value ?? {}) as Partial<ArrowJsTable>
  return Array.isArray(schema?.fields) && Array.isArray(batches)
}

const TYPE_PARAMETERS = [
  'typeId',
  'bitWidth',
  'isSigned',
  'precision',
  'scale',
  'unit',
  'byteWidth',
  'listSize',
] as const

/** Whether the same buffers decode to the same values under `a` and `b`. */
export function haveSameLayout(a: ArrowJsType, b: ArrowJsType): boolean {
  if (TYPE_PARAMETERS.some((parameter) => a[parameter] !== b[parameter])) return false
  if (a.typeId === DICTIONARY_TYPE_ID)
    return haveSameLayout(a.indices, b.indices) && haveSameLayout(a.dictionary, b.dictionary)
  const [aChildren, bChildren] = [a.children ?? [], b.children ?? []]
  const isSameChild = ({ name, type }: ArrowJsField, index: number): boolean =>
    (a.typeId !== Type.Struct_ || name === bChildren[index].name) && haveSameLayout(type, bChildren[index].type)
  return aChildren.length === bChildren.length && aChildren.every(isSameChild)
}

/** Assigns each dictionary an id by its field path, since the caller's ids need not be distinct. */
export class DictionaryIds {
  private readonly ids = new Map<string, bigint>()

  getId(path: readonly number[]): bigint {
    const id = this.ids.get(String(path)) ?? BigInt(this.ids.size)
    this.ids.set(String(path), id)
    return id
  }
}
