const COMBINING = /[\p{Mn}\p{Me}\u1160-\u11ff]/u
/** Emoji, and the blocks that Unicode calls East Asian Wide or Fullwidth. */
const WIDE =
  /[\p{Emoji_Presentation}\u1100-\u115f\u2e80-\u303e\u3041-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff01-\uff60\uffe0-\uffe6\u{20000}-\u{3fffd}]/u

function getCharacterWidth(character: string): number {
  if (character < '\u0300') return 1
  if (COMBINING.test(character)) return 0
  return WIDE.test(character) ? 2 : 1
}

/** Returns the width of `text` in terminal cells. */
export function getDisplayWidth(text: string): number {
  let width = 0
  for (const character of text) width += getCharacterWidth(character)
  return width
}

/** Returns the longest prefix of `text` that fits in `maxWidth` cells after `formatCharacter` is applied. */
export function getFittingPrefix(
  text: string,
  maxWidth: number,
  formatCharacter: (character: string) => string = String,
): string {
  if (maxWidth === Infinity) return text
  let [width, end] = [0, 0]
  for (const character of text) {
    width += getDisplayWidth(formatCharacter(character))
    if (width > maxWidth) break
    end += character.length
  }
  return text.slice(0, end)
}

/** `maxLength` counts code points and not terminal cells, so that it also bounds the byte length. */
export function truncateText(text: string, maxLength: number): string {
  const prefix = getFittingPrefix(text, maxLength, () => ' ')
  return prefix === text ? text : `${prefix}…`
}
