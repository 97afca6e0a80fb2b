/**
 * `store-server <cloud> <directory> <link as JSON> <file>…` sends its parent `{env, urls, httpUrls}`, and serves until
 * disconnected.
 */
import { basename } from 'node:path'
import { AZURE_ACCOUNT, type AzureServer, startAzure } from '../fixtures/remote/azure.ts'
import { ISOLATED_ENV } from '../fixtures/remote/environment.ts'
import { startGcs } from '../fixtures/remote/gcs.ts'
import { startS3 } from '../fixtures/remote/s3.ts'
import { BUCKET } from '../fixtures/remote/store-server.ts'
import type { StoreWorkload } from './workloads.ts'

const [cloud, directory, linkJson, ...files] = process.argv.slice(2)
const server = await { s3: startS3, gcs: startGcs, azure: startAzure }[cloud as StoreWorkload['cloud']](directory)
Object.assign(server, JSON.parse(linkJson))
const urls = await Promise.all(files.map((file) => server.upload(file, basename(file))))
const query = 'createSas' in server ? await (server as AzureServer).createSas() : 'alt=media'
const bucketPath = { gcs: `storage/v1/b/${BUCKET}/o`, azure: `${AZURE_ACCOUNT}/${BUCKET}` }[cloud] ?? BUCKET
const httpUrls = files.map((file) => `${server.endpoint}/${bucketPath}/${basename(file)}?${query}`)
process.send?.({ env: { ...ISOLATED_ENV, ...server.env }, urls, httpUrls })
process.on('disconnect', () => server.close())
