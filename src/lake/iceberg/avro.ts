// An Avro object container file is a header followed by blocks of records. Each block ends with the sync marker.
import { crc32, inflateRawSync } from 'node:zlib'
import type { Resolver, Schema, Type } from 'avsc'
import { MAX_PAGE_BYTES } from '../../api/limits.ts'
import { decompressBlock } from '../../formats/codecs.ts'
import { decompressStream } from '../../io/decompress-stream.ts'
import { readBytes } from '../../io/file.ts'
import { redactUrl } from '../../io/remote/url.ts'
import type { Arena } from '../../kernel/arena.ts'
import { assertMetadata, createUnsupportedLakeError, withMetadataErrorContext } from '../metadata-errors.ts'
import type { LakeIo } from '../table.ts'
import type { AvroCursor } from './avro-cursor.ts'
import { type AvroProjection, type AvscModule, createAvroDecoder } from './avro-schema.ts'

const MAGIC = 'Obj\x01'
const CHECKSUM_BYTES = 4
const BLOCK_TOO_LONG_MESSAGE = `a block decompresses to more than ${MAX_PAGE_BYTES} bytes`

const SYNC_MARKER_SCHEMA = { type: 'fixed', size: 16 }

interface AvroLibrary {
  readonly avsc: AvscModule
  readonly Cursor: typeof AvroCursor
  readonly headerType: Type
  readonly blockType: Type
  readonly longType: Type
}

interface AvroBlock {
  readonly recordCount: number
  readonly bytes: Uint8Array
  readonly syncMarker: Buffer
}

let libraryPromise: Promise<AvroLibrary> | undefined

async function loadAvroLibrary(): Promise<AvroLibrary> {
  const [{ default: avsc }, { AvroCursor }] = await Promise.all([
    import('avsc/etc/browser/avsc-types.js'),
    import('./avro-cursor.ts'),
  ])
  const createRecordType = (fields: Record<string, unknown>): Type =>
    avsc.Type.forSchema({
      type: 'record',
      fields: Object.entries(fields).map(([name, type]) => ({ name, type })),
    } as Schema)
  return {
    avsc,
    Cursor: AvroCursor,
    headerType: createRecordType({ meta: { type: 'map', values: 'string' }, syncMarker: SYNC_MARKER_SCHEMA }),
    blockType: createRecordType({ recordCount: 'int', bytes: 'bytes', syncMarker: SYNC_MARKER_SCHEMA }),
    longType: avsc.Type.forSchema('long'),
  }
}

export type AvroFileMetadata = Record<string, string | undefined>

/** `block` is raw Snappy data followed by the big-endian CRC-32 of the uncompressed bytes. */
function decompressSnappyBlock({ longType }: AvroLibrary, arena: Arena, block: Buffer): Buffer {
  // The uncompressed length is an unsigned varint, so the zigzag decoding that Avro applies is reversed.
  const zigzagValue: number = longType.decode(block).value
  const length = zigzagValue < 0 ? -2 * zigzagValue - 1 : 2 * zigzagValue
  assertMetadata(length <= MAX_PAGE_BYTES, BLOCK_TOO_LONG_MESSAGE)
  return arena.withScope(() => {
    const [input, output] = [arena.alloc(block.length), arena.alloc(length)]
    arena.kernel.bytes.set(block, input)
    const inputEnd = input + block.length - CHECKSUM_BYTES
    decompressBlock(arena.kernel, 'SNAPPY', { start: input, end: inputEnd }, { start: output, end: output + length })
    const bytes = Buffer.from(arena.kernel.slice(output, output + length))
    assertMetadata(crc32(bytes) === block.readUInt32BE(block.length - CHECKSUM_BYTES), 'a block fails its checksum')
    return bytes
  })
}

function decompressZstdBlock(location: string, block: Buffer): Buffer {
  const chunks: Buffer[] = []
  let byteCount = 0
  for (const chunk of decompressStream({ name: redactUrl(location) }, 'zstd', [block])) {
    byteCount += chunk.length
    assertMetadata(byteCount <= MAX_PAGE_BYTES, BLOCK_TOO_LONG_MESSAGE)
    chunks.push(Buffer.from(chunk))
  }
  return Buffer.concat(chunks)
}

function* readBlocks(
  { Cursor, blockType }: AvroLibrary,
  bytes: Buffer,
  startOffset: number,
  syncMarker: Buffer,
): Generator<AvroBlock> {
  for (const cursor = new Cursor(bytes, startOffset); !cursor.isAtEnd;) {
    const block = cursor.readValue<AvroBlock>(blockType)
    assertMetadata(block.syncMarker.equals(syncMarker), 'a block does not end with the sync marker')
    yield block
  }
}

function* decodeRecords<AvroRecord>(
  { Cursor }: AvroLibrary,
  decoder: Resolver,
  recordCount: number,
  bytes: Buffer,
): Generator<AvroRecord> {
  const cursor = new Cursor(bytes, 0)
  for (let remainingCount = recordCount; remainingCount > 0; remainingCount--)
    yield cursor.readValue<AvroRecord>(decoder)
  assertMetadata(cursor.isAtEnd, 'a block has bytes after its last record')
}

/** Reads Avro files with one projection. */
export class AvroReader<AvroRecord> {
  /** The manifests of a table usually share one schema. */
  private readonly decodersBySchema = new Map<string, Resolver>()

  constructor(
    private readonly io: LakeIo,
    private readonly projection: AvroProjection,
  ) {}

  async readRecords<Result>(
    location: string,
    consumeRecords: (records: Iterable<AvroRecord>, meta: AvroFileMetadata) => Result,
  ): Promise<Result> {
    libraryPromise ??= loadAvroLibrary()
    const [file, library] = await Promise.all([this.io.fileSystem.loadFile(location), libraryPromise])
    const readFileBytes = (): Buffer => readBytes(file, 0, file.size)
    const { meta, syncMarker, start } = withMetadataErrorContext(location, () => {
      const bytes = readFileBytes()
      assertMetadata(
        bytes.toString('latin1', 0, MAGIC.length) === MAGIC,
        'the file does not start with the Avro magic number',
      )
      const cursor = new library.Cursor(bytes, MAGIC.length)
      return {
        ...cursor.readValue<{ meta: AvroFileMetadata; syncMarker: Buffer }>(library.headerType),
        start: cursor.pos,
      }
    })
    const decompressBlock = withMetadataErrorContext(location, () =>
      this.getDecompressor(library, location, meta['avro.codec']),
    )
    const decoder = withMetadataErrorContext(location, () => this.getDecoder(library, meta['avro.schema'] ?? ''))
    function* iterateRecords(): Generator<AvroRecord> {
      for (const { recordCount, bytes } of readBlocks(library, readFileBytes(), start, syncMarker))
        yield* decodeRecords<AvroRecord>(library, decoder, recordCount, decompressBlock(Buffer.from(bytes)))
    }
    return withMetadataErrorContext(location, () => consumeRecords(iterateRecords(), meta))
  }

  private getDecoder({ avsc }: AvroLibrary, schema: string): Resolver {
    const decoder = this.decodersBySchema.get(schema) ?? createAvroDecoder(avsc, schema, this.projection)
    this.decodersBySchema.set(schema, decoder)
    return decoder
  }

  private getDecompressor(library: AvroLibrary, location: string, codec = 'null'): (block: Buffer) => Buffer {
    if (codec === 'zstandard') return (block) => decompressZstdBlock(location, block)
    if (codec === 'null') return (block) => block
    if (codec === 'deflate') return (block) => inflateRawSync(block, { maxOutputLength: MAX_PAGE_BYTES })
    if (codec === 'snappy') return (block) => decompressSnappyBlock(library, this.io.arena, block)
    throw createUnsupportedLakeError(`manifests in ${codec} compression`)
  }
}
