// Parquet has no type for durations. Arrow's writers store them as plain INT64, with the unit only in the serialized
// Arrow schema in the footer. Without the unit, one second would equal one millisecond. It also has the GeoArrow types.

import { Duration } from 'apache-arrow/fb/duration'
import type { Field } from 'apache-arrow/fb/field'
import { Message } from 'apache-arrow/fb/message'
import { Type } from 'apache-arrow/fb/type'
import { MAX_NESTING_DEPTH } from '../../kernel/assembly/constants.ts'
import { createCorruptFileError } from '../../table/format-error.ts'
import type { MetadataLookup } from '../../table/metadata-json.ts'
import type { SpatialType, TimeUnit } from '../../table/schema.ts'
import { parseGeoArrow } from '../../table/spatial.ts'
import { getChildFields, getSchemaFields } from '../arrow/fields.ts'
import { getSchemaHeader, locateMetadata } from '../arrow/messages.ts'
import { BoundsCheckedByteBuffer, getCustomMetadata } from '../arrow/metadata.ts'
import { getTypeParameters, TIME_UNITS } from '../arrow/types.ts'

/** In Arrow, a map's entries struct is an additional nesting level. */
const MAX_FIELD_DEPTH = 2 * MAX_NESTING_DEPTH

/** What the Arrow schema adds to a Parquet leaf. */
export interface ArrowLeaf {
  readonly durationUnit?: TimeUnit
  /** The GeoArrow types along the leaf's path, from its top-level column down. */
  readonly spatialTypes: readonly (SpatialType | undefined)[]
}

/** Yields the fields that have a Parquet leaf, depth first, each as the path from its top-level field. */
function* iterateLeafPaths(fields: readonly Field[], parents: readonly Field[] = []): Generator<readonly Field[]> {
  if (parents.length > MAX_FIELD_DEPTH)
    throw createCorruptFileError(`the Arrow schema is nested deeper than ${MAX_FIELD_DEPTH} levels`)
  for (const field of fields) {
    const children = getChildFields(field)
    const path = [...parents, field]
    if (children.length === 0) yield path
    // Parquet stores only the values of a run-end encoded field, not its run ends.
    else yield* iterateLeafPaths(field.typeType() === Type.RunEndEncoded ? children.slice(-1) : children, path)
  }
}

function createArrowLeaf(path: readonly Field[]): ArrowLeaf {
  const field = path[path.length - 1]
  const isDuration = field.typeType() === Type.Duration
  // Neither a run-end encoding nor the struct of a map's entries is a node of the Parquet schema.
  const nodes = path.filter(
    (pathField, depth) => pathField.typeType() !== Type.RunEndEncoded && path[depth - 1]?.typeType() !== Type.Map,
  )
  return {
    durationUnit: isDuration ? TIME_UNITS[getTypeParameters(field, new Duration()).unit()] : undefined,
    spatialTypes: nodes.map((node) => parseGeoArrow((key) => getCustomMetadata(node, key))),
  }
}

/** Returns an entry for each of the Parquet leaves `names`, or none if the footer has no matching Arrow schema. */
export function readArrowLeaves(getMetadata: MetadataLookup, names: readonly string[]): ArrowLeaf[] {
  const bytes = Buffer.from(getMetadata('ARROW:schema') ?? '', 'base64')
  if (bytes.length < 8) return []
  const schema = getSchemaHeader(
    Message.getRootAsMessage(new BoundsCheckedByteBuffer(bytes.subarray(locateMetadata(bytes).start))),
  )
  const leaves: ArrowLeaf[] = []
  for (const path of iterateLeafPaths(getSchemaFields(schema))) {
    // A tool that rewrote the file with other columns may have copied the schema unchanged.
    if (leaves.length === names.length) return []
    // Only top-level leaves keep their names in Parquet.
    const isSameColumn = path.length > 1 || path[0].name() === names[leaves.length]
    leaves.push(isSameColumn ? createArrowLeaf(path) : { spatialTypes: [] })
  }
  return leaves.length === names.length ? leaves : []
}
