/** Sorts and filters the examples. The script only reads text and moves rows, so no value is parsed as markup. */
export const SCRIPT = String.raw`
const collator = new Intl.Collator('en', { numeric: true })
const NUMBER = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i

// Numbers come before text. The collator orders those that are equal as doubles.
function compareTexts(a, b) {
  const [aIsNumber, bIsNumber] = [NUMBER.test(a), NUMBER.test(b)]
  if (aIsNumber !== bIsNumber) return aIsNumber ? -1 : 1
  return (aIsNumber && a - b) || collator.compare(a, b)
}

for (const examples of document.querySelectorAll('.examples')) {
  const [searchInput, statusSelect, matchOutput] = ['input', 'select', 'output'].map((tag) => examples.querySelector(tag))
  const body = examples.querySelector('tbody')
  const headings = [...examples.querySelectorAll('th')]
  const rows = [...body.rows].map((element) => ({ element, texts: [...element.cells].map((cell) => cell.textContent) }))

  const filterRows = () => {
    const query = searchInput.value.toLowerCase()
    const isMatch = (texts) => texts[0].startsWith(statusSelect.value) && texts.some((text) => text.toLowerCase().includes(query))
    for (const { element, texts } of rows) element.hidden = !isMatch(texts)
    const matchCount = rows.filter(({ element }) => !element.hidden).length
    matchOutput.value = matchCount < rows.length ? matchCount + ' of ' + rows.length : ''
  }

  const sortRows = (column) => {
    const direction = headings[column].getAttribute('aria-sort') === 'ascending' ? -1 : 1
    for (const heading of headings) heading.removeAttribute('aria-sort')
    headings[column].setAttribute('aria-sort', direction > 0 ? 'ascending' : 'descending')
    rows.sort((a, b) => direction * compareTexts(a.texts[column], b.texts[column]))
    for (const { element } of rows) body.append(element)
  }

  for (const control of [searchInput, statusSelect]) control.addEventListener('input', filterRows)
  headings.forEach((heading, column) => heading.addEventListener('click', () => sortRows(column)))
}
`
