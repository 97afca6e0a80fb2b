// An in-memory table is serialized as Arrow or NDJSON, so that it is compared exactly as a file would be.

import type { ArrowTable } from '../../api/options.ts'
import type { Side } from '../../api/sides.ts'
import type { VirtualInput } from '../../io/input.ts'
import { createSingleFileListing } from '../../io/listing.ts'
import { appendChunks } from '../../io/temp-file.ts'
import { isArrowTable } from './arrow-objects.ts'
import { encodeArrowStream } from './arrow-stream.ts'
import { encodeJsonLines } from './json-lines.ts'

export function createMemoryInput(table: ArrowTable | readonly object[], side: Side): VirtualInput {
  const isArrow = isArrowTable(table)
  const name = `the ${side} ${isArrow ? 'table' : 'array'}`
  return {
    name,
    async listFiles({ createTempFile }) {
      const chunks = isArrow ? encodeArrowStream(table) : encodeJsonLines(name, table as readonly object[])
      const listing = createSingleFileListing(appendChunks(createTempFile(), name, chunks))
      return { ...listing, format: isArrow ? 'arrow' : 'ndjson' }
    },
  }
}
