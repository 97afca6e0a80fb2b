import { escapeControlCharacters } from '../control-characters.ts'

/**
 * An underscore inside a word is not syntax, and stays unescaped. Escaping `[` and `::` also prevents a GitHub runner
 * from parsing a workflow command, `##[…]` or `::…::`, in a report that is printed to its log.
 */
const INLINE_SYNTAX = /[\\`*~|[\]$]|(?<![a-z\d])_|_(?![a-z\d])|(?<=:):|:(?=:)/gi

/** GitHub detects mentions, links, issue numbers and emoji after unescaping, so a zero-width space splits these. */
const AUTOLINK_TRIGGER = /@|:(?=\/\/|[a-z][\w+-]*:)|www(?=\.)|(?:#|\bgh-)(?=\d)/gi
const ZERO_WIDTH_SPACE = '&#8203;'

/** Matches what would start a list, a heading or a thematic break at the start of a line. */
const BLOCK_MARKER = /(?<=^ ?)[-+#]|(?<=^ ?\d+)[.)](?= |$)/

/** Escapes `text` so that GitHub renders it literally, as inline content. */
export function escapeMarkdown(text: string): string {
  return escapeControlCharacters(text)
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replace(INLINE_SYNTAX, '\\$&')
    .replace(AUTOLINK_TRIGGER, `$&${ZERO_WIDTH_SPACE}`)
    .replace(/(?<= ) /g, '&nbsp;')
}

/** `markdown` must already be escaped. */
export function renderListItem(markdown: string): string {
  return `- ${markdown.replace(BLOCK_MARKER, '\\$&')}`
}
