import { ByteWriter } from 'hyparquet-writer/src/bytewriter.js'
import { writeMetadata } from 'hyparquet-writer/src/metadata.js'
import { sumNumbers } from '../../../api/numbers.ts'
import type { Column } from '../../../table/schema.ts'
import { PARQUET_MAGIC } from '../footer.ts'
import type { ChunkMetadata } from './column-writer.ts'
import { createSchemaElements } from './schema.ts'

export type WrittenColumn = Pick<Column, 'name' | 'type'>

export interface WrittenRowGroup {
  /** The file offset of the first column chunk. The chunks are contiguous. */
  readonly offset: number
  readonly rowCount: number
  readonly chunks: readonly ChunkMetadata[]
}

export function encodeFooter(columns: readonly WrittenColumn[], rowGroups: readonly WrittenRowGroup[]): Uint8Array {
  const row_groups = rowGroups
    .toSorted((a, b) => a.offset - b.offset)
    .map(({ offset, rowCount, chunks }) => {
      let byteCount = 0n
      const columnChunks = chunks.map((chunk) => {
        const data_page_offset = BigInt(offset) + byteCount
        byteCount += chunk.total_compressed_size
        return { file_offset: 0n, meta_data: { ...chunk, data_page_offset } }
      })
      return { num_rows: BigInt(rowCount), total_byte_size: byteCount, columns: columnChunks }
    })
  const metadata = {
    version: 2,
    created_by: 'venn',
    schema: [
      { name: 'root', num_children: columns.length },
      ...columns.flatMap(({ name, type }) => createSchemaElements(name, type)),
    ],
    num_rows: BigInt(sumNumbers(rowGroups.map(({ rowCount }) => rowCount))),
    row_groups,
  }
  const writer = new ByteWriter()
  writeMetadata(writer, metadata as Parameters<typeof writeMetadata>[1])
  writer.appendBytes(Buffer.from(PARQUET_MAGIC))
  return writer.getBytes()
}
