import { type HtmlContent, html, Markup } from './markup.ts'
import { SCRIPT } from './script.ts'
import { STYLE } from './style.ts'

function getCspHash(source: string): string {
  // Loaded lazily: few runs write HTML, and a static import would slow every startup.
  const { createHash } = process.getBuiltinModule('node:crypto')
  return `'sha256-${createHash('sha256').update(source).digest('base64')}'`
}

/** The Content Security Policy allows only `STYLE` and `SCRIPT`, and no network request. */
export function renderPage(title: string, body: HtmlContent): string {
  const policy = `default-src 'none'; style-src ${getCspHash(STYLE)}; script-src ${getCspHash(SCRIPT)}; base-uri 'none'; form-action 'none'`
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${new Markup(policy)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${new Markup(STYLE)}</style>
</head>
<body>
<main>
${body}</main>
<script type="module">${new Markup(SCRIPT)}</script>
</body>
</html>
`.source
}
