// Combines each side's files into one table. A side without column names takes those of the other side.

import { getOtherSide, mapSides, type Sides } from '../api/sides.ts'
import type { Dataset } from '../formats/dataset/dataset.ts'
import { unionByName } from '../formats/dataset/union.ts'
import type { AnyTable } from '../formats/reader.ts'
import { addDiscoveredColumns } from '../formats/registry.ts'
import type { QueryContext } from '../join/context.ts'
import { containsDecodedVariant, containsVariantStorage } from '../table/variant/types.ts'
import { maskUnconfirmedHeaders } from './header-masking.ts'
import type { Settings } from './settings.ts'

/** Adds `columnNames` to each file whose schema was sampled. */
export function extendSampledSchemas(dataset: Dataset, columnNames: readonly string[]): Dataset {
  return {
    ...dataset,
    files: dataset.files.map((file) => ({ ...file, table: addDiscoveredColumns(file.table, columnNames) })),
  }
}

/** Names the columns of a headerless `table` by position after those of `otherTable`, if their counts are equal. */
function copyColumnNames(table: AnyTable, { files }: Dataset, otherTable: AnyTable): AnyTable {
  const partitionNames = new Set(files[0]?.partitionValues.map(({ name }) => name))
  const names = otherTable.columns.map(({ name }) => name).filter((name) => !partitionNames.has(name))
  const fields = table.columns.filter(({ name }) => !partitionNames.has(name))
  if (fields.length !== names.length || fields.some(({ name }) => names.includes(name))) return table
  const renamed = new Map(fields.map((field, index) => [field, { ...field, name: names[index] }]))
  return { ...table, columns: table.columns.map((column) => renamed.get(column) ?? column) }
}

export function createTables(
  datasets: Sides<Dataset>,
  { settings, recordedLeft }: Pick<QueryContext, 'recordedLeft'> & { readonly settings: Settings },
): Sides<AnyTable> {
  const { key, readOptions } = settings
  // A baseline that holds a variant's storage has hashed those bytes, and cannot decode them now.
  const { isBaseline, columns = [] } = datasets.left.declaredSchema ?? {}
  const keepsVariantsEncoded =
    isBaseline && columns.some(containsVariantStorage) && !columns.some(containsDecodedVariant)
  const unionedTables = maskUnconfirmedHeaders(
    mapSides((side) => unionByName({ ...datasets[side], keepsVariantsEncoded })),
    datasets,
    settings,
  )
  const tables = mapSides((side) => {
    const [table, dataset, otherTable] = [unionedTables[side], datasets[side], unionedTables[getOtherSide(side)]]
    if (table.omitsNulls && table.estimatedRowCount === 0)
      return unionByName(
        extendSampledSchemas(dataset, otherTable.columns.length > 0 ? otherTable.columns.map(({ name }) => name) : key),
      )
    const lacksHeader = readOptions[side].noHeader && dataset.files[0]?.table.source.format === 'csv'
    return lacksHeader ? copyColumnNames(table, dataset, otherTable) : table
  })
  if (!recordedLeft?.isPlaceholder) return tables
  const { right } = tables
  return {
    left: unionByName({ name: right.name, declaredSchema: { ...right, notes: [] }, files: [], notices: [] }),
    right,
  }
}
