import { createInputError } from '../../api/errors.ts'
import { catchNotFound } from './request-error.ts'
import { redactUrl } from './url.ts'

/** Yields every page of the listing of `location`. A page may be empty before the last one. */
export async function* readPages<Page extends { readonly nextPageToken?: string | null }>(
  location: string,
  readPage: (pageToken?: string) => Promise<Page>,
): AsyncGenerator<Page> {
  const seenTokens = new Set<string>()
  let page = await readPage()
  yield page
  while (page.nextPageToken) {
    if (seenTokens.has(page.nextPageToken)) {
      const cause = 'the server repeats a page of the listing, so the listing has no end'
      throw createInputError({ file: redactUrl(location), cause, fix: 'check any proxy or cache before the server' })
    }
    seenTokens.add(page.nextPageToken)
    page = await readPage(page.nextPageToken).catch((error) => {
      // Callers treat ObjectNotFoundError as an empty directory, which is wrong after a successful page.
      throw createInputError(catchNotFound(error))
    })
    yield page
  }
}
