export const STYLE = `
:root {
  color-scheme: light dark;
  --background: #f6f7f9; --surface: #fff; --border: #e3e6eb; --surface-alt: #eff1f5; --text: #1c2128; --faint: #636c78;
  --green: #1a7f45; --red: #c5303a; --amber: #9a6400; --blue: #3b6fd4;
  --teal: #1a9aa0; --violet: #8561d0; --pink: #c9589a; --orange: #e08a1e; --grey: #b4bbc5;
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, "Liberation Mono", monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --background: #0f1217; --surface: #171b22; --border: #2a303a; --surface-alt: #212731; --text: #e4e8ee; --faint: #949eac;
    --green: #56c585; --red: #f47c82; --amber: #e3b04b; --blue: #6f9df2;
    --teal: #45bfc4; --violet: #a98cf0; --pink: #e486bb; --orange: #eba145; --grey: #566070;
  }
}
* { box-sizing: border-box }
body { margin: 0; background: var(--background); color: var(--text); font: 14px/1.5 system-ui, "Segoe UI", "Liberation Sans", sans-serif }
main { max-width: 1040px; margin: auto; padding: 24px 20px }
main, .table > div { display: grid; grid-template-columns: minmax(0, 1fr); gap: 16px }
header, section { background: var(--surface); border: 1px solid var(--border); border-radius: 10px; padding: 20px 24px }
h1, h2, h3, p, ul, dl, dd { margin: 0 }
h1 { font-size: 34px; line-height: 1.2; letter-spacing: -.02em; margin-bottom: 16px }
dd span { display: inline-block }
h1 small { display: block; font-size: 18px; line-height: 1.35; font-weight: 600; letter-spacing: 0; color: var(--text) }
h2 { font-size: 16px; margin-bottom: 10px; overflow-wrap: anywhere }
h3 { font: 600 14px var(--mono) }
h1::first-letter, h2::first-letter { text-transform: uppercase }
ul { padding-left: 18px }

.line { white-space: pre-wrap; overflow-wrap: anywhere }
.added, .passed { color: var(--green) }
.removed, .failed { color: var(--red) }
.changed { color: var(--amber) }
.faint, dt, th, output, .footnote { color: var(--faint) }
.strong { font-weight: 600 }
.flag { font: 12.5px var(--mono); background: var(--surface-alt); border-radius: 4px; padding: 2px 6px; user-select: all }
.number { text-align: right; font-variant-numeric: tabular-nums }
.number .line { white-space: nowrap }
.footnote { margin-top: 10px; font-size: 13px }

header { display: flex; flex-wrap: wrap; align-items: center; justify-content: center; gap: 16px 32px }
header > div { flex: 1 1 320px; min-width: 0 }
dl { display: grid; grid-template-columns: auto 1fr; gap: 4px 16px; align-items: baseline }
dd, td, .example { font: 13px/1.6 var(--mono) }
.conditions { margin-top: 16px; padding-top: 12px; border-top: 1px solid var(--border) }
.venn { flex: 0 1 370px; min-width: 0 }
.venn path { fill: currentColor; fill-opacity: .09; stroke: currentColor; stroke-opacity: .55; stroke-width: 1.25; stroke-linejoin: round }
.venn .empty { color: var(--grey); fill: none }
.venn text { fill: var(--faint); text-anchor: middle }
.venn .figure { fill: currentColor; font-weight: 600 }

.column + .column { margin-top: 18px }
.caption { display: flex; flex-wrap: wrap; justify-content: space-between; align-items: baseline; gap: 0 16px }
.bar { display: block; width: 100%; height: 10px; margin: 6px 0 8px; border-radius: 3px; background: var(--surface-alt) }
.bar rect { fill: currentColor }
.cause { display: grid; grid-template-columns: 80px 9px 3fr 5fr 3fr; gap: 0 10px; align-items: baseline; padding: 2px 0 }
.cause > :last-child { text-align: right }
.cause i { height: 9px; border-radius: 2px; background: currentColor }
.hue-0 { color: var(--blue) } .hue-1 { color: var(--teal) } .hue-2 { color: var(--violet) } .hue-3 { color: var(--pink) }
.other { color: var(--orange) } .unexamined { color: var(--grey) }

.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 400px), 1fr)); gap: 12px }
.card, .bridge { border: 1px solid var(--border); border-radius: 8px; padding: 12px 16px; min-width: 0 }
.card { display: flex; flex-direction: column; gap: 8px; border-left: 3px solid var(--amber) }
.added-card { border-left-color: var(--green) } .removed-card { border-left-color: var(--red) }
.card p { font-size: 13px; margin-top: 2px }
.card .flag { box-decoration-break: clone; -webkit-box-decoration-break: clone }
.card dl { grid-template-columns: fit-content(40%) minmax(0, 1fr); gap: 0 16px }
.card dt { font: 13px var(--mono) } .card dd { font: inherit }
.card .example { margin-top: auto; padding-top: 8px; border-top: 1px solid var(--border) }
summary { margin-top: 12px; color: var(--faint); cursor: pointer }
details .cards { margin-top: 12px }
.bridge { display: grid; grid-template-columns: auto minmax(60px, 1fr) fit-content(55%); gap: 0 12px; align-content: start }
.bridge .caption { grid-column: 1 / -1; margin-bottom: 4px }
.step { display: contents }
.step .number { font: 13px/26px var(--mono); overflow-wrap: anywhere }
.step span { line-height: 26px }
.step svg { width: 100%; height: 26px; overflow: visible; fill: currentColor }
.step rect { stroke: currentColor; stroke-width: 2; vector-effect: non-scaling-stroke }
.step path { stroke: var(--faint); vector-effect: non-scaling-stroke }

.tiles { display: flex; flex-wrap: wrap; gap: 8px; padding: 0; list-style: none }
.tiles li { min-width: 84px; padding: 10px 12px; border-radius: 8px; background: var(--surface-alt); color: var(--faint); text-align: center }
.tiles b { display: block; font-size: 26px; line-height: 1.2 }
.overview td { min-width: 0; font: inherit }
.overview th, .overview td:nth-child(2) .line { white-space: nowrap }
.overview td:first-child { min-width: 130px; font-weight: 600 }
.overview td:last-child { min-width: 220px; color: var(--faint) }
a { color: var(--blue) }
.table > summary { margin: 0; overflow-wrap: anywhere }
.table[open] > summary { margin: 12px 0 8px }
.table > summary b { font-size: 18px; color: var(--text); margin-right: 6px }
.table > div { scroll-margin-top: 56px }

.scroll { overflow-x: auto }
table { width: 100%; border-collapse: collapse }
th { font-size: 13px; font-weight: 500; text-align: left }
th, td { padding: 5px 12px; vertical-align: top }
td { border-top: 1px solid var(--border); min-width: 90px }
tr > :first-child { padding-left: 0 }
tr > :last-child { padding-right: 0 }
th button { all: unset; cursor: pointer }
th button:focus-visible { outline: 2px solid var(--blue) }
th button::after { content: " ↕"; opacity: .5 }
th[aria-sort] { color: var(--text) }
th[aria-sort=ascending] button::after { content: " ↑" }
th[aria-sort=descending] button::after { content: " ↓" }
.controls { display: flex; flex-wrap: wrap; align-items: center; gap: 8px; margin-bottom: 8px }
input, select { font: inherit; color: inherit; background: var(--surface); border: 1px solid var(--border); border-radius: 6px; height: 32px; padding: 0 10px }
input { flex: 0 1 300px; min-width: 0 }

@media (max-width: 700px) {
  header, section { padding: 16px }
  .cause { grid-template-columns: 70px 9px 1fr }
  .cause > :nth-child(n + 4) { grid-column: 3; text-align: left }
}
`
