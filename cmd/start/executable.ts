// The entry point of the executable, whose scripts are embedded assets.

import { getAsset, getRawAsset } from 'node:sea'
import { parseCodeCache, runCli } from './loader.ts'

runCli({
  readSource: (file) => getAsset(file, 'utf8'),
  readCache: (file) => parseCodeCache(Buffer.from(getRawAsset(`${file}.cache`) as ArrayBuffer)),
})
