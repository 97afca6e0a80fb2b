// Hive partitioning omits the partition columns from the files, and encodes them in directory names: `day=2026-01-31`.
import { createInputError } from '../../api/errors.ts'
import { quoteString } from '../../api/format.ts'
import type { PartitionValue } from './dataset.ts'

const NULL_PARTITION = '__HIVE_DEFAULT_PARTITION__'

/** Escapes that are not valid UTF-8 are left encoded, so that distinct values stay distinct. */
function decodePercentEscapes(text: string): string {
  return text.replace(/(%[0-9a-f]{2})+/gi, (escapes) => {
    try {
      return decodeURIComponent(escapes)
    } catch {
      return escapes
    }
  })
}

export function parseHivePartitions(
  directoryPath: string,
  fileName: string,
  nullMarkers: readonly string[],
): PartitionValue[] {
  const partitionValues: PartitionValue[] = []
  for (const directoryName of directoryPath.split('/')) {
    const separatorIndex = directoryName.indexOf('=')
    if (separatorIndex <= 0) continue
    const [name, value] = [directoryName.slice(0, separatorIndex), directoryName.slice(separatorIndex + 1)].map(
      decodePercentEscapes,
    )
    if (partitionValues.some((partitionValue) => partitionValue.name === name)) {
      throw createInputError({
        file: fileName,
        cause: `two of its directories define the partition column ${quoteString(name)}`,
        fix: 'rename one of them',
      })
    }
    partitionValues.push({ name, value: value === NULL_PARTITION || nullMarkers.includes(value) ? null : value })
  }
  return partitionValues
}
