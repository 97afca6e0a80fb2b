/** Formats `value` as `1,234,567` in every locale. */
export function formatInteger(value: number | string): string {
  return String(value).replace(/\B(?=(\d{3})+$)/g, ',')
}

export function formatCount(count: number, noun: string): string {
  return `${formatInteger(count)} ${noun}${count === 1 ? '' : 's'}`
}

export function quoteString(text: string): string {
  return JSON.stringify(text)
}

/** Quotes `text` for a POSIX shell, if it has special characters. */
export function quoteShellArgument(text: string): string {
  return /^[\w.,:=%+/-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`
}

export function formatSigned(numberText: string): string {
  return numberText.startsWith('-') || numberText === '0' ? numberText : `+${numberText}`
}

const DURATION_UNITS: [name: string, nanos: bigint][] = [
  ['d', 86_400_000_000_000n],
  ['h', 3_600_000_000_000n],
  ['m', 60_000_000_000n],
]

/** Formats `nanos` nanoseconds as, for example, `1h30m` or `-0.25s`. */
export function formatDuration(nanos: bigint): string {
  if (nanos <= 0n) return nanos === 0n ? '0' : `-${formatDuration(-nanos)}`
  let text = ''
  for (const [name, unitNanos] of DURATION_UNITS) {
    if (nanos >= unitNanos) text += `${nanos / unitNanos}${name}`
    nanos %= unitNanos
  }
  const fraction = `.${String(nanos % 1_000_000_000n).padStart(9, '0')}`.replace(/\.?0*$/, '')
  return nanos > 0n ? `${text}${nanos / 1_000_000_000n}${fraction}s` : text
}

export function formatCommitTime(epochMs: number): string {
  return new Date(epochMs).toISOString().replace('.000Z', 'Z')
}
