export const KB = 2 ** 10
export const MB = 2 ** 20
export const GB = 2 ** 30

// An input that exceeds one of these limits is rejected with an error that names the limit.
export const MAX_FIELD_BYTES = 128 * MB
export const MAX_PAGE_BYTES = GB
export const MAX_COLUMN_COUNT = 20_000
export const MAX_DECIMAL_SCALE = 2000
