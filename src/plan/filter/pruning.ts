// Prunes the files of partitions that cannot satisfy `--where`, before they are opened.

import type { Dataset } from '../../formats/dataset/dataset.ts'
import { parseHivePartitions } from '../../formats/dataset/hive.ts'
import type { InputFile } from '../../formats/input.ts'
import type { Arena } from '../../kernel/arena.ts'
import { TEXT } from '../../table/schema.ts'
import type { ComparisonOptions } from '../comparison-options.ts'
import type { Condition } from '../where.ts'
import { PartitionEvaluator } from './partition-evaluator.ts'

/** Returns the item that `condition` refers to, or undefined unless exactly one matches. */
export function findConditionColumn<Item extends { readonly name: string }>(
  condition: Condition,
  items: readonly Item[],
  comparison: ComparisonOptions,
): Item | undefined {
  const matches = items.filter(({ name }) => PartitionEvaluator.refersToColumn(condition, name, comparison))
  return matches.length === 1 ? matches[0] : undefined
}

/** Prunes `files` by their `name=value` directories. At least one file remains, to provide the schema. */
export function pruneByPartition(
  arena: Arena,
  files: readonly InputFile[],
  comparison: ComparisonOptions,
): readonly InputFile[] {
  if (files.length <= 1 || comparison.conditions.length === 0) return files
  const partitionValuesByFile = files.map(({ entry, options }) =>
    parseHivePartitions(entry.directoryPath, entry.file.name, [options.null ?? []].flat()),
  )
  const matchesByCondition = comparison.conditions.map((condition) => {
    const evaluator = new PartitionEvaluator(arena, condition, TEXT, comparison)
    return partitionValuesByFile
      .map((partitionValues) => findConditionColumn(condition, partitionValues, comparison))
      .map((partitionValue) => partitionValue && evaluator.evaluateConstant(partitionValue.value))
  })
  // If a directory's match depends on the column's type, as for `m=NA`, all directories are needed to infer that type.
  const conclusiveMatches = matchesByCondition.filter((matches) => !matches.includes('unknown'))
  const remainingFiles = files.filter((_, fileIndex) =>
    conclusiveMatches.every((matches) => matches[fileIndex] !== 'none'),
  )
  return remainingFiles.length > 0 ? remainingFiles : files.slice(0, 1)
}

/** Whether a file stores a filtered column that is also a partition key, so that its directory's value is ignored. */
export function shadowsPartitionColumn({ files }: Dataset, comparison: ComparisonOptions): boolean {
  const hasConditionColumn = (condition: Condition, items: readonly { name: string }[]): boolean =>
    items.some(({ name }) => PartitionEvaluator.refersToColumn(condition, name, comparison))
  return comparison.conditions.some((condition) =>
    files.some(
      ({ table, partitionValues }) =>
        hasConditionColumn(condition, partitionValues) && hasConditionColumn(condition, table.columns),
    ),
  )
}
