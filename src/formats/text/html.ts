// A failed download often saves a sign-in or error page, and two such pages would be identical tables of one column.

import { createInputError } from '../../api/errors.ts'
import { KB, MB } from '../../api/limits.ts'
import { type File, readBytes } from '../../io/file.ts'

const PROBE_BYTES = KB
/** The maximum length of white space and comments before the first tag. */
const MAX_PROLOG_BYTES = MB
const MARKUP_START = /^(\xef\xbb\xbf)?\s*(<|$)/
const PROLOG = /^\xef\xbb\xbf|\s+|<!--.*?-->/gsy
/** A tag that a delimiter follows is a column's name, such as `<title>,<author>`. A tab before a tag is indentation. */
const NO_DELIMITER = '(?![,;|]|\\t+[^\\s<])'
const DOCUMENT_START = new RegExp(`^(<!doctype\\s+html|<\\?xml\\s|<meta\\s|<html(\\s[^>]*)?>${NO_DELIMITER})`, 'i')
/** A page may omit `<html>`. These elements count only if they are closed. */
const ELEMENT_START = new RegExp(
  `^<(head|body|title|script|style|center|div|form|h1|table|error)(\\s[^>]*)?>${NO_DELIMITER}.*?</\\1>${NO_DELIMITER}`,
  'is',
)

/** Throws if `file` is an HTML page, or an XML document such as an object store's error response. */
export function rejectHtmlPage(file: File): void {
  const readPrefix = (byteCount: number): string => readBytes(file, 0, byteCount).toString('latin1')
  if (!MARKUP_START.test(readPrefix(PROBE_BYTES))) return
  const markup = readPrefix(MAX_PROLOG_BYTES).replace(PROLOG, '')
  if (!DOCUMENT_START.test(markup) && !ELEMENT_START.test(markup)) return
  throw createInputError({
    file: file.name,
    cause: 'this is an HTML or XML page, not a table',
    fix: 'check the URL and the credentials of the download or export, which may have returned a sign-in or error page',
  })
}
