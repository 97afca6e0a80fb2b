// The files of `--report`. Once a run has started, none of them contains the verdict of a previous run.

import { existsSync, truncateSync } from 'node:fs'
import { extname, relative, sep } from 'node:path'
import { createUsageError } from '../src/api/errors.ts'
import type { AnyResult, Failure } from '../src/api/results.ts'
import { readBytes } from '../src/io/file.ts'
import { matchesPath, parseGlob } from '../src/io/glob.ts'
import { statClosedFile } from '../src/io/listing.ts'
import { createParentDirectory, rejectInputOverwrite, saveOutput } from '../src/io/output.ts'
import { redactUrl } from '../src/io/remote/url.ts'
import { type RenderOptions, type ReportFileFormat, renderFailure, renderReport } from '../src/report/render.ts'
import { createRenderOptions } from '../src/report/render-options.ts'

const FORMATS_BY_EXTENSION = new Map<string, ReportFileFormat>([
  ['.md', 'markdown'],
  ['.html', 'html'],
  ['.htm', 'html'],
  ['.json', 'json'],
  ['.xml', 'junit'],
])

const JSON_REPORT_START = /^\{\n {2}"(equal|verdict|error)": /

const INTERRUPTED_CAUSE = 'the run has not finished, or was stopped'
/** The report that remains if the process is killed. */
const INTERRUPTED_FAILURE: Failure = {
  code: 'interrupted',
  message: INTERRUPTED_CAUSE,
  file: null,
  place: null,
  cause: INTERRUPTED_CAUSE,
  fix: 'wait for it, or run it again',
}

/** Whether `input` is a valid glob that matches `path`, or a directory that contains `path`. */
function isMatchedByGlob(path: string, input: string): boolean {
  try {
    const glob = parseGlob(input)
    if (!glob) return false
    const segments = relative(glob.root, path).split(sep)
    return segments[0] !== '..' && matchesPath(glob.startStates, segments.join('/'))
  } catch {
    // Listing the input rejects the pattern, and that error must still replace the report.
    return false
  }
}

export class ReportFile {
  private readonly format: ReportFileFormat

  /** Creates the parent directory of `path`. Throws if `path` is one of `inputs`, or lies inside one. */
  constructor(
    private readonly path: string,
    inputs: readonly string[],
  ) {
    const format = FORMATS_BY_EXTENSION.get(extname(path).toLowerCase())
    if (!format) {
      const fix = 'end it in .md, .html, .json or .xml'
      throw createUsageError(`--report ${redactUrl(path)} has no format that venn writes`, fix)
    }
    this.format = format
    // The inputs are not listed yet, and may never be, so a glob and a table's `#reference` are handled here.
    const isMatched = inputs.some((input) => isMatchedByGlob(path, input))
    rejectInputOverwrite(path, [...inputs, ...inputs.map((input) => input.split('#')[0]), ...(isMatched ? [path] : [])])
    createParentDirectory(path)
  }

  /** Whether the file is JSON that venn did not write. No other format of a report can be an input. */
  isJsonDataFile(): boolean {
    if (this.format !== 'json' || !existsSync(this.path)) return false
    return !JSON_REPORT_START.test(readBytes(statClosedFile(this.path), 0, 64).toString())
  }

  async invalidate(): Promise<void> {
    if (existsSync(this.path)) await this.saveFailure(INTERRUPTED_FAILURE)
  }

  saveResult(result: AnyResult, view: RenderOptions): Promise<void> {
    return saveOutput(this.path, Buffer.from(renderReport(this.format, result, view)))
  }

  /** If the disk is full or the file cannot be replaced, truncates it instead. */
  async saveFailure(failure: Failure): Promise<void> {
    const report = renderFailure(this.format, failure, createRenderOptions())
    await saveOutput(this.path, Buffer.from(report)).catch((error) => {
      if (!existsSync(this.path)) throw error
      truncateSync(this.path)
    })
  }
}
