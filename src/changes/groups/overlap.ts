interface SizedGroup<Column> {
  /** Null for the remainder. */
  readonly columns: readonly Column[] | null
  readonly rows: number
}

/** Whether the columns of `group` are those of larger `groups` together, as where two faults overlap. */
export function isOverlap<Column>(
  { columns, rows }: SizedGroup<Column>,
  groups: readonly SizedGroup<Column>[],
): boolean {
  const columnSet = new Set(columns)
  const parts = groups.filter((other) => other.rows > rows && other.columns?.every((column) => columnSet.has(column)))
  return columns !== null && new Set(parts.flatMap((part) => part.columns)).size === columnSet.size
}
