import type { OpenFile } from './file.ts'
import type { InputListing } from './listing.ts'
import type { TempFile } from './temp-file.ts'

/** What a run lends to an input that lists itself. The run closes the files. */
export interface ListingContext {
  readonly signal: AbortSignal
  createTempFile(): TempFile
  openFile(path: string): OpenFile
}

/** An input that has no path of its own: a table in memory, a command's output, or files at a git revision. */
export interface VirtualInput {
  /** The name that messages show. */
  readonly name: string
  /** Called once in a run. */
  listFiles(context: ListingContext): Promise<InputListing>
  /** Absent if the input cannot be missing. */
  isMissing?(signal?: AbortSignal): Promise<boolean>
}

/** A string is a file, a directory, a glob, a URL, a pipe, or `-` for standard input. */
export type Input = string | VirtualInput
