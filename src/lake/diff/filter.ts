import type { Arena } from '../../kernel/arena.ts'
import type { ComparisonOptions } from '../../plan/comparison-options.ts'
import { type FileMatch, intersectMatches, PartitionEvaluator } from '../../plan/filter/partition-evaluator.ts'
import { findConditionColumn } from '../../plan/filter/pruning.ts'
import type { LakeField } from '../scan/field.ts'
import type { DataFile } from '../table.ts'

/** Evaluates `--where` on the partition values and bounds of a lake table's data files. */
export class LakeFilter {
  /** The fields whose bounds `matchFile` needs. */
  readonly fields: readonly LakeField[]
  private readonly evaluators: readonly (PartitionEvaluator | undefined)[]

  /** `conditionFields` has the field that each condition tests, where that is known. */
  constructor(
    arena: Arena,
    private readonly conditionFields: readonly (LakeField | undefined)[],
    options: ComparisonOptions,
  ) {
    this.fields = conditionFields.flatMap((field) => field ?? [])
    this.evaluators = conditionFields.map(
      (field, index) => field && new PartitionEvaluator(arena, options.conditions[index], field.type, options),
    )
  }

  /** Finds each condition's field by its name. */
  static fromFields(arena: Arena, fields: readonly LakeField[], options: ComparisonOptions): LakeFilter {
    const conditionFields = options.conditions.map((condition) => findConditionColumn(condition, fields, options))
    return new LakeFilter(arena, conditionFields, options)
  }

  /** The last entries of the file's `bounds` must correspond to `fields`. */
  matchFile({ partition, bounds }: DataFile): FileMatch {
    const matches = this.conditionFields.map((field, index): FileMatch => {
      const evaluator = this.evaluators[index]
      if (!field || !evaluator) return 'unknown'
      const constant = partition.get(field.id)
      if (constant !== undefined) return evaluator.evaluateConstant(constant)
      const fieldBounds = bounds.at(this.fields.indexOf(field) - this.fields.length)
      return fieldBounds ? evaluator.evaluateBounds(fieldBounds) : 'unknown'
    })
    return intersectMatches(matches)
  }
}
