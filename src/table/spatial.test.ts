import { readFileSync } from 'node:fs'
import * as arrow from 'apache-arrow'
import { parquetMetadata } from 'hyparquet'
import { expect, test } from 'vitest'
import { writeParquetBytes } from '../../fixtures/footer-metadata.ts'
import { writeFileUnder } from '../../fixtures/lake/files.ts'
import { IcebergWriter } from '../../fixtures/lake/iceberg.ts'
import { writeRawParquet } from '../../fixtures/raw-parquet.ts'
import { createScratchPath, writeScratchCsv, writeScratchFile } from '../../fixtures/scratch.ts'
import { writeScratchDirectory } from '../../fixtures/scratch-directory.ts'
import { diff } from '../index.ts'

/** POINT (1 2). */
const WKB = Uint8Array.from(Buffer.from('0101000000000000000000f03f0000000000000040', 'hex'))
const MERCATOR = {
  type: 'ProjectedCRS',
  base_crs: { id: { authority: 'EPSG', code: 4326 } },
  id: { authority: 'EPSG', code: 3857 },
}
const MERCATOR_WKT = 'PROJCRS["Pseudo-Mercator",BASEGEOGCRS["WGS 84",ID["EPSG",4326]],ID["EPSG",3857]]'

const writeBinaryBytes = (metadata) =>
  writeParquetBytes([{ name: 'v', type: 'BYTE_ARRAY', field_id: 1, data: [WKB] }], metadata)
const writeBinary = (metadata) => writeScratchFile('table.parquet', writeBinaryBytes(metadata))
const createGeoMetadata = (column) => ({ geo: JSON.stringify({ columns: { v: { encoding: 'WKB', ...column } } }) })
const writeGeoParquet = (column) => writeBinary(createGeoMetadata(column))

/** `logicalType` holds Thrift fields: 17 is GEOMETRY and 18 GEOGRAPHY, each with its CRS and then its algorithm. */
function writeLogicalType(logicalType, metadata) {
  const body = Buffer.concat([Buffer.of(WKB.length, 0, 0, 0), WKB])
  return writeRawParquet({ type: 'BYTE_ARRAY', rows: 1, body, element: { field_10: logicalType }, metadata })
}
const writeGeometry = (crs, metadata) => writeLogicalType({ field_17: { field_1: crs } }, metadata)
const writeGeography = (algorithm) => writeLogicalType({ field_18: { field_2: algorithm } })

function createGeoArrowField(name, type, extension, parameters) {
  const metadata = new Map([['ARROW:extension:name', extension]])
  if (parameters) metadata.set('ARROW:extension:metadata', JSON.stringify(parameters))
  return new arrow.Field(name, type, true, metadata)
}

function createArrowTable(field, value, metadata = {}) {
  const schema = new arrow.Schema([field], new Map(Object.entries(metadata)))
  const { data: children } = arrow.vectorFromArray([value], field.type)
  const data = arrow.makeData({ type: new arrow.Struct([field]), length: 1, children })
  return new arrow.Table(new arrow.RecordBatch(schema, data))
}
const createWkbTable = (parameters, metadata) =>
  createArrowTable(createGeoArrowField('v', new arrow.Binary(), 'geoarrow.wkb', parameters), WKB, metadata)
const writeArrow = (table) => writeScratchFile('table.arrow', arrow.tableToIPC(table, 'file'))
const createArrowSchemaMetadata = ({ schema }) => ({
  'ARROW:schema': Buffer.from(arrow.tableToIPC(new arrow.Table(schema))).toString('base64'),
})

function writeIceberg(type, properties) {
  const table = new IcebergWriter(createScratchPath('iceberg'), [{ id: 1, name: 'v', type }], { properties })
  // The type in the table's schema overrides that of the data file.
  const bytes = writeBinaryBytes(createGeoMetadata({ crs: 'EPSG:27700' }))
  writeFileUnder(table.root, 'data/a.parquet', bytes)
  table.commit([{ path: 'data/a.parquet', size: bytes.length, rowCount: 1 }])
  return table.root
}

/** The inputs under one name have the same type, and the same value as all others. */
const INPUTS_BY_TYPE = {
  'geometry(OGC:CRS84)': [
    () => writeGeometry(),
    () => writeGeometry('srid:4326'),
    () => writeGeometry('http://www.opengis.net/def/crs/OGC/1.3/CRS84'),
    () => writeGeoParquet({}),
    () => writeGeoParquet({ crs: MERCATOR.base_crs, edges: 'planar' }),
    () => writeArrow(createWkbTable(undefined, createGeoMetadata({}))),
    () => writeIceberg('geometry'),
  ],
  'geometry(EPSG:3857)': [
    () => writeGeometry('EPSG:3857'),
    () => writeGeometry('srid:3857'),
    () => writeGeometry('urn:ogc:def:crs:EPSG::3857'),
    () => writeGeometry(JSON.stringify(MERCATOR)),
    () => writeGeometry('projjson:key', { key: JSON.stringify(MERCATOR) }),
    () => writeGeometry(undefined, createGeoMetadata({ crs: MERCATOR })),
    () => writeGeoParquet({ crs: MERCATOR }),
    () => writeGeoParquet({ crs: MERCATOR_WKT }),
    () => writeBinary(createArrowSchemaMetadata(createWkbTable({ crs: MERCATOR }))),
    () => writeArrow(createWkbTable({ crs: 'epsg:3857' })),
    () => createWkbTable({ crs: MERCATOR }),
    () => writeIceberg('geometry(srid:3857)'),
    () => writeIceberg('geometry(projjson:key)', { key: JSON.stringify(MERCATOR) }),
  ],
  'geometry(unknown)': [
    () => writeGeoParquet({ crs: null }),
    () => writeGeometry('srid:0'),
    () => writeArrow(createWkbTable()),
  ],
  'geometry(OGC:CRS84@2021.5)': [() => writeGeoParquet({ epoch: 2021.5 })],
  'geography(OGC:CRS84, spherical)': [
    () => writeGeography(),
    () => writeGeoParquet({ edges: 'spherical' }),
    () => writeArrow(createWkbTable({ crs: 'OGC:CRS84', edges: 'spherical' })),
    () => writeIceberg('geography'),
  ],
  'geography(OGC:CRS84, vincenty)': [
    () => writeGeography(1),
    () => writeIceberg('geography(srid:4326, vincenty)'),
    () => writeIceberg("geography('OGC:CRS84','vincenty')"),
  ],
}
const CASES = Object.entries(INPUTS_BY_TYPE).flatMap(([type, inputs]) =>
  inputs.map((createInput, index) => [type, index, createInput]),
)

const getTypeChanges = async (left, right) => (await diff(left, right, { keyless: true })).schema.type_changes

test.each(CASES)('%s, notation %d, differs from binary only in its type', async (type, _, createInput) => {
  expect(await diff(createInput(), writeBinary({ geo: 'Europe' }), { keyless: true })).toMatchObject({
    equal: false,
    unchanged: 1,
    schema: { type_changes: [{ column: 'v', left: type, right: 'binary' }] },
  })
})

test.each(Object.keys(INPUTS_BY_TYPE))('%s equals itself and no other type', async (leftType) => {
  for (const [rightType, inputs] of Object.entries(INPUTS_BY_TYPE)) {
    const result = await diff(INPUTS_BY_TYPE[leftType][0](), inputs.at(-1)(), { keyless: true })
    expect(result.equal, rightType).toBe(leftType === rightType)
  }
})

test('a CRS without an identifier is compared by its definition', async () => {
  const crs = { name: 'unknown', base_crs: MERCATOR.base_crs, meridian: 9 }
  const reorderedCrs = { $schema: 'v0.7', meridian: 9, base_crs: MERCATOR.base_crs, name: 'unknown' }
  const compareCrs = (left, right) => getTypeChanges(writeGeoParquet({ crs: left }), writeGeoParquet({ crs: right }))
  expect(await compareCrs(crs, reorderedCrs)).toEqual([])
  expect(await compareCrs(crs, { ...crs, meridian: 15 })).toHaveLength(1)
  expect(await compareCrs('PROJCRS["a",BASEGEOGCRS["b",ID["EPSG",4326]]]', 'EPSG:4326')).toHaveLength(1)
})

test('the CRS is compared inside a struct, and for coordinates in a native encoding', async () => {
  const pointType = new arrow.Struct(['x', 'y'].map((name) => new arrow.Field(name, new arrow.Float64())))
  const createTable = (crs) => {
    const point = createGeoArrowField('point', pointType, 'geoarrow.point', { crs })
    return createArrowTable(new arrow.Field('v', new arrow.Struct([point])), { point: { x: 1, y: 2 } })
  }
  const [left, right] = ['OGC:CRS84', 'EPSG:3857'].map(
    (crs) => `struct<point: geometry(${crs}) as struct<x: float64, y: float64>>`,
  )
  expect(await getTypeChanges(createTable('EPSG:4326'), createTable(MERCATOR))).toEqual([{ column: 'v', left, right }])
})

test('an unknown logical type is read as its physical type, regardless of the metadata', async () => {
  const path = writeLogicalType({ field_99: {} }, createArrowSchemaMetadata(createWkbTable()))
  expect(await getTypeChanges(path, writeBinary())).toEqual([])
})

test('text declares no type, so hex equals a geometry', async () => {
  const text = writeScratchCsv('v', `\\x${Buffer.from(WKB).toString('hex')}`)
  expect(await diff(writeGeometry('EPSG:3857'), text, { keyless: true })).toMatchObject({ equal: true })
})

test('the files of a directory must have one CRS', async () => {
  const writeDirectory = (crs) =>
    writeScratchDirectory({
      'a.parquet': readFileSync(writeGeometry('EPSG:3857')),
      'b.parquet': readFileSync(writeGeoParquet({ crs })),
    })
  expect(await getTypeChanges(writeDirectory(MERCATOR), writeGeometry('EPSG:3857'))).toEqual([])
  await expect(getTypeChanges(writeDirectory('EPSG:4326'), writeGeometry())).rejects.toThrow(
    'is geometry(OGC:CRS84) here, but geometry(EPSG:3857) in',
  )
})

test('an export to Parquet keeps the type of each side', async () => {
  const [left, right] = [writeGeoParquet({ crs: MERCATOR }), writeGeography(1)].map((path, side) =>
    writeScratchDirectory({ [`id=${side}/a.parquet`]: readFileSync(path) }),
  )
  const output = createScratchPath('rows.parquet')
  await diff(left, right, { key: 'id', output })
  const { schema } = parquetMetadata(new Uint8Array(readFileSync(output)).buffer)
  expect(schema.slice(-2).map(({ logical_type }) => logical_type)).toEqual([
    { type: 'GEOMETRY', crs: 'EPSG:3857' },
    { type: 'GEOGRAPHY', algorithm: 'VINCENTY' },
  ])
})

test.each([
  [() => writeBinary({ geo: '{"columns": ' }), '"geo" metadata is not a JSON object'],
  [() => writeGeometry(7), 'the footer cannot be parsed'],
])('malformed metadata is an error (%#)', async (createInput, cause) => {
  await expect(getTypeChanges(createInput(), writeGeometry())).rejects.toThrow(cause)
})
