import type { FileFormat } from '../file-format.ts'
import { ARROW_FILE_MAGIC, CONTINUATION_MARKER } from './messages.ts'
import { type ArrowSource, openArrow } from './open.ts'
import { ArrowReader } from './reader.ts'

export const ARROW_FORMAT: FileFormat<ArrowSource> = {
  names: ['arrow'],
  extensions: ['arrow', 'arrows', 'feather', 'ipc'],
  isText: false,
  matchesHeader: (header) => header.startsWith(ARROW_FILE_MAGIC) || header.startsWith(CONTINUATION_MARKER),
  readMetadata: (arena, file, { splitRowCount }) => openArrow(arena, file, splitRowCount),
  createReader: (arena, table) => new ArrowReader(arena, table),
}
