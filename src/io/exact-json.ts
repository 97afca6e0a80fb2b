const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"?|-?\d+(?:\.\d+)?(?:e[+-]?\d+)?/gi

/** A JSON number, as `parseExactJson` returns it. */
export type NumberString = string

/** Parses each number as a string, since snapshot ids do not fit a double. */
export function parseExactJson<Json>(text: string): Json {
  return JSON.parse(text.replace(STRING_OR_NUMBER, (token) => (token[0] === '"' ? token : `"${token}"`)))
}
