// Recognizes text that was decoded with the wrong encoding.

const NON_ASCII = /[^\0-\x7f]/gu
const NON_ASCII_RUN = /[^\0-\x7f]+/g
const REPLACEMENT_RUN = /\ufffd+/g
/** The code pages that programs most often assume for UTF-8 text, besides ISO 8859-1. */
const CODE_PAGES = ['windows-1252', 'windows-1250', 'windows-1251', 'macintosh']

let decoders: readonly ((bytes: Buffer) => string)[] | undefined

/** Whether `garbled` is the UTF-8 of `original` in a code page, once or twice over. */
function isMisdecodedUtf8(original: string, garbled: string): boolean {
  // A code page has a character for each byte.
  const byteLength = Buffer.byteLength(original)
  if (byteLength === original.length || garbled.length < byteLength || garbled.length > 3 * byteLength) return false
  decoders ??= [
    ...CODE_PAGES.map((name) => new TextDecoder(name)).map((decoder) => (bytes: Buffer) => decoder.decode(bytes)),
    (bytes) => bytes.toString('latin1'),
  ]
  return decoders.some((decode) => {
    const decoded = decode(Buffer.from(original))
    return (decoded.length === garbled.length ? decoded : decode(Buffer.from(decoded))) === garbled
  })
}

/**
 * Whether `garbled` has U+FFFD or `?` for all characters of `original` outside ASCII, as a failed conversion leaves.
 */
function hasReplacedCharacters(original: string, garbled: string): boolean {
  if (garbled.includes('\ufffd'))
    return original.replace(NON_ASCII_RUN, '\ufffd') === garbled.replace(REPLACEMENT_RUN, '\ufffd')
  return garbled.includes('?') && original.replace(NON_ASCII, '?') === garbled
}

/** Whether `garbled` is the hexadecimal form in which a cell is shown whose bytes are ISO 8859-1, and so not UTF-8. */
function isUndecodedLatin1(original: string, garbled: string): boolean {
  return (
    garbled.startsWith('\\x') &&
    Buffer.from(garbled.slice(2), 'hex').toString('latin1') === original &&
    original.search(NON_ASCII) >= 0
  )
}

function isGarbledForm(original: string, garbled: string): boolean {
  return (
    isMisdecodedUtf8(original, garbled) ||
    hasReplacedCharacters(original, garbled) ||
    isUndecodedLatin1(original, garbled)
  )
}

/** Either of the two texts, which differ, may be the garbled one. */
export function isMojibake(left: string, right: string): boolean {
  return isGarbledForm(left, right) || isGarbledForm(right, left)
}
