import { escapeControlCharacters } from '../control-characters.ts'

/** Text that is already HTML. The `html` template escapes every other value, so escaping cannot be omitted. */
export class Markup {
  readonly source: string

  constructor(source: string) {
    this.source = source
  }
}

export type HtmlContent = Markup | string | number | false | undefined | readonly HtmlContent[]

function serializeContent(content: HtmlContent): string {
  if (content === false || content === undefined) return ''
  if (content instanceof Markup) return content.source
  if (typeof content === 'object') return content.map(serializeContent).join('')
  return escapeControlCharacters(String(content)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`)
}

export function html(literals: TemplateStringsArray, ...contents: readonly HtmlContent[]): Markup {
  return new Markup(literals.map((literal, index) => literal + serializeContent(contents[index])).join(''))
}
