/** `store-download <directory> <url>…` downloads the objects concurrently, one request each, and prints no counts. */
import { once } from 'node:events'
import { createWriteStream } from 'node:fs'
import { get } from 'node:http'
import { join } from 'node:path'
import { pipeline } from 'node:stream/promises'

const [directory, ...urls] = process.argv.slice(2)
await Promise.all(
  urls.map(async (url, index) => {
    const [response] = await once(get(url), 'response')
    if (response.statusCode >= 300) throw new Error(`the download has the status ${response.statusCode}`)
    await pipeline(response, createWriteStream(join(directory, `download-${index}`)))
  }),
)
console.log('{}')
