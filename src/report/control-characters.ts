/** Control characters, line and paragraph separators, and the invisible ones that reorder or hide text. */
const CONTROL_CHARACTERS = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu
const CONTROL_CHARACTERS_EXCEPT_LF = new RegExp(`[${CONTROL_CHARACTERS.source}--\\n]`, 'gv')

export function escapeCodeUnits(character: string): string {
  return character
    .split('')
    .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .join('')
}

/** Escapes every character of `line` that a terminal would interpret. The escapes are valid in JSON strings. */
export function escapeControlCharacters(line: string): string {
  return line.replace(CONTROL_CHARACTERS, escapeCodeUnits)
}

/** As `escapeControlCharacters`, but keeps line feeds. */
export function escapeMultilineText(text: string): string {
  return text.replace(CONTROL_CHARACTERS_EXCEPT_LF, escapeCodeUnits)
}

export function formatLines(lines: readonly string[]): string {
  return lines.map((line) => `${escapeControlCharacters(line)}\n`).join('')
}
