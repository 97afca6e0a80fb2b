// Encodes the FlatBuffers metadata of Arrow IPC messages.
import { Buffer as BufferDescriptor } from 'apache-arrow/fb/buffer'
import { Date as DateType } from 'apache-arrow/fb/date'
import { Decimal } from 'apache-arrow/fb/decimal'
import { DictionaryBatch } from 'apache-arrow/fb/dictionary-batch'
import { DictionaryEncoding } from 'apache-arrow/fb/dictionary-encoding'
import { Duration } from 'apache-arrow/fb/duration'
import { Endianness } from 'apache-arrow/fb/endianness'
import { Field as StoredField } from 'apache-arrow/fb/field'
import { FieldNode } from 'apache-arrow/fb/field-node'
import { FixedSizeBinary } from 'apache-arrow/fb/fixed-size-binary'
import { FixedSizeList } from 'apache-arrow/fb/fixed-size-list'
import { FloatingPoint } from 'apache-arrow/fb/floating-point'
import { Int } from 'apache-arrow/fb/int'
import { Interval } from 'apache-arrow/fb/interval'
import { KeyValue } from 'apache-arrow/fb/key-value'
import { Message } from 'apache-arrow/fb/message'
import { MessageHeader } from 'apache-arrow/fb/message-header'
import { MetadataVersion } from 'apache-arrow/fb/metadata-version'
import { Null } from 'apache-arrow/fb/null'
import { RecordBatch } from 'apache-arrow/fb/record-batch'
import { Schema } from 'apache-arrow/fb/schema'
import { Time } from 'apache-arrow/fb/time'
import { Timestamp } from 'apache-arrow/fb/timestamp'
import { Type } from 'apache-arrow/fb/type'
import { Builder, type Offset } from 'flatbuffers'
import {
  type ArrowJsField,
  type ArrowJsTable,
  type ArrowJsType,
  DICTIONARY_TYPE_ID,
  type DictionaryIds,
} from './arrow-objects.ts'

/** The arrays of one message, in pre-order of their fields. */
export interface IpcMessageBody {
  readonly rowCount: number
  readonly nodes: { readonly length: number; readonly nullCount: number }[]
  readonly buffers: Uint8Array[]
  /** The number of data buffers of each view array. */
  readonly variadicBufferCounts: bigint[]
}

function writeType(builder: Builder, type: ArrowJsType): Offset {
  switch (type.typeId) {
    case Type.Int:
      return Int.createInt(builder, type.bitWidth, type.isSigned)
    case Type.FloatingPoint:
      return FloatingPoint.createFloatingPoint(builder, type.precision)
    case Type.Decimal:
      return Decimal.createDecimal(builder, type.precision, type.scale, type.bitWidth)
    case Type.Date:
      return DateType.createDate(builder, type.unit)
    case Type.Time:
      return Time.createTime(builder, type.unit, type.bitWidth)
    case Type.Timestamp:
      return Timestamp.createTimestamp(builder, type.unit, builder.createString(type.timezone))
    case Type.Duration:
      return Duration.createDuration(builder, type.unit)
    case Type.Interval:
      return Interval.createInterval(builder, type.unit)
    case Type.FixedSizeBinary:
      return FixedSizeBinary.createFixedSizeBinary(builder, type.byteWidth)
    case Type.FixedSizeList:
      return FixedSizeList.createFixedSizeList(builder, type.listSize)
    default:
      // The other types have no parameters, and all empty FlatBuffers tables have the same encoding.
      return Null.createNull(builder)
  }
}

function writeDictionaryEncoding(builder: Builder, { indices }: ArrowJsType, id: bigint): Offset {
  const indexType = writeType(builder, indices)
  DictionaryEncoding.startDictionaryEncoding(builder)
  DictionaryEncoding.addId(builder, id)
  DictionaryEncoding.addIndexType(builder, indexType)
  return DictionaryEncoding.endDictionaryEncoding(builder)
}

function writeCustomMetadata(builder: Builder, metadata: ArrowJsField['metadata']): Offset {
  const pairs = Array.from(metadata ?? [], ([key, value]) =>
    KeyValue.createKeyValue(builder, builder.createString(key), builder.createString(value)),
  )
  return StoredField.createCustomMetadataVector(builder, pairs)
}

function writeField(builder: Builder, field: ArrowJsField, path: readonly number[], ids: DictionaryIds): Offset {
  const isDictionary = field.type.typeId === DICTIONARY_TYPE_ID
  const type = isDictionary ? field.type.dictionary : field.type
  const children = (type.children ?? []).map((child, index) => writeField(builder, child, [...path, index], ids))
  const offsets = {
    name: builder.createString(field.name),
    type: writeType(builder, type),
    encoding: isDictionary ? writeDictionaryEncoding(builder, field.type, ids.getId(path)) : 0,
    children: StoredField.createChildrenVector(builder, children),
    metadata: writeCustomMetadata(builder, field.metadata),
  }
  StoredField.startField(builder)
  StoredField.addName(builder, offsets.name)
  StoredField.addNullable(builder, field.nullable)
  StoredField.addTypeType(builder, type.typeId)
  StoredField.addType(builder, offsets.type)
  StoredField.addDictionary(builder, offsets.encoding)
  StoredField.addChildren(builder, offsets.children)
  StoredField.addCustomMetadata(builder, offsets.metadata)
  return StoredField.endField(builder)
}

function getBodyLength({ buffers }: IpcMessageBody): number {
  return buffers.reduce((sum, { length }) => sum + length, 0)
}

/** FlatBuffers are built back to front. */
function writeBatch(builder: Builder, body: IpcMessageBody): Offset {
  RecordBatch.startNodesVector(builder, body.nodes.length)
  for (const { length, nullCount } of body.nodes.toReversed())
    FieldNode.createFieldNode(builder, BigInt(length), BigInt(nullCount))
  const nodes = builder.endVector()
  RecordBatch.startBuffersVector(builder, body.buffers.length)
  let offset = getBodyLength(body)
  for (const { length } of body.buffers.toReversed()) {
    offset -= length
    BufferDescriptor.createBuffer(builder, BigInt(offset), BigInt(length))
  }
  const buffers = builder.endVector()
  const variadicBufferCounts = RecordBatch.createVariadicBufferCountsVector(builder, body.variadicBufferCounts)
  RecordBatch.startRecordBatch(builder)
  RecordBatch.addLength(builder, BigInt(body.rowCount))
  RecordBatch.addNodes(builder, nodes)
  RecordBatch.addBuffers(builder, buffers)
  RecordBatch.addVariadicBufferCounts(builder, variadicBufferCounts)
  return RecordBatch.endRecordBatch(builder)
}

function encodeMessageMetadata(
  header: MessageHeader,
  bodyBytes: number,
  writeHeader: (builder: Builder) => Offset,
): Uint8Array {
  const builder = new Builder()
  builder.finish(Message.createMessage(builder, MetadataVersion.V5, header, writeHeader(builder), BigInt(bodyBytes), 0))
  return builder.asUint8Array()
}

export function encodeSchemaMetadata({ fields, metadata }: ArrowJsTable['schema'], ids: DictionaryIds): Uint8Array {
  return encodeMessageMetadata(MessageHeader.Schema, 0, (builder) => {
    const fieldOffsets = fields.map((field, columnIndex) => writeField(builder, field, [columnIndex], ids))
    const fieldsVector = Schema.createFieldsVector(builder, fieldOffsets)
    return Schema.createSchema(builder, Endianness.Little, fieldsVector, writeCustomMetadata(builder, metadata), 0)
  })
}

export function encodeBatchMetadata(body: IpcMessageBody): Uint8Array {
  return encodeMessageMetadata(MessageHeader.RecordBatch, getBodyLength(body), (builder) => writeBatch(builder, body))
}

export function encodeDictionaryMetadata(body: IpcMessageBody, id: bigint, isDelta: boolean): Uint8Array {
  return encodeMessageMetadata(MessageHeader.DictionaryBatch, getBodyLength(body), (builder) => {
    const batch = writeBatch(builder, body)
    DictionaryBatch.startDictionaryBatch(builder)
    DictionaryBatch.addId(builder, id)
    DictionaryBatch.addData(builder, batch)
    DictionaryBatch.addIsDelta(builder, isDelta)
    return DictionaryBatch.endDictionaryBatch(builder)
  })
}
