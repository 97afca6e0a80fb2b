// Lists the files of both inputs and reads their metadata: first of those that can be read in place, and then of those
// that must be decompressed. Workers are started as soon as the inputs prove large enough.

import { VennError } from '../api/errors.ts'
import { sumNumbers } from '../api/numbers.ts'
import type { SnapshotId } from '../api/results.ts'
import { mapSides, SIDES, type Side, type Sides } from '../api/sides.ts'
import { createFileCompactor } from '../formats/dataset/compaction.ts'
import type { Dataset } from '../formats/dataset/dataset.ts'
import { hasSchema, isEmptyPart, type ResolvedFile, removeEmptyParts } from '../formats/dataset/empty-parts.ts'
import { rejectIncompatibleFiles } from '../formats/dataset/validation.ts'
import {
  type DecompressionScope,
  type InputFile,
  listInputFiles,
  readCompressedMetadata,
  readUncompressedMetadata,
} from '../formats/input.ts'
import { hasParquetPrefix } from '../formats/parquet/format.ts'
import { MAX_WINDOW_BYTES, WindowLimitError } from '../io/decompress-stream.ts'
import { validateEncoding } from '../io/encoding.ts'
import { isRemoteFile } from '../io/file.ts'
import type { Input } from '../io/input.ts'
import type { InputListing } from '../io/listing.ts'
import { rejectInputOverwrite } from '../io/output.ts'
import { validateSharedOptions } from '../io/remote-inputs.ts'
import type { TempFile } from '../io/temp-file.ts'
import type { RecordedSide } from '../join/context.ts'
import { LakeInputs } from '../lake/diff/lake-inputs.ts'
import { pruneByPartition, shadowsPartitionColumn } from '../plan/filter/pruning.ts'
import { countLargeWindowThreads, DEFAULT_WINDOW_BYTES, shouldUseWorkers } from '../runtime/budget.ts'
import type { RunContext } from '../runtime/context.ts'
import type { Job } from '../runtime/job.ts'
import { reportPeriodically } from '../runtime/worker-pool.ts'
import type { SessionRun } from './engine.ts'
import { getOutputPaths, type Settings } from './settings.ts'

const EMPTY_LISTING: InputListing = { name: '', entries: [], notices: [] }

/** By the index of the input file. */
type ResolvedFiles = Map<number, ResolvedFile>

interface DecompressParams {
  readonly files: readonly InputFile[]
  readonly scope: DecompressionScope
  /** Below MAX_WINDOW_BYTES, a file that needs a larger zstd window is omitted from the result. */
  readonly maxWindowBytes: number
  /** Opened by the main thread, since a worker's files close when it ends. A thread that gets none claims no task. */
  readonly tempFiles: readonly TempFile[]
  /** Shared: the index of the next temporary file to claim. */
  readonly nextTempFileIndex: Int32Array
}

function mergeResolvedFiles(partials: readonly ResolvedFiles[]): ResolvedFiles {
  return new Map(partials.flatMap((partial) => [...partial]))
}

/** Omits compressed files. Runs on the main thread, since posting its results costs more than computing them. */
const readMetadataJob: Job<readonly InputFile[], ResolvedFiles> = {
  name: 'readMetadata',
  countTasks: (files) => files.length,
  runTasks({ arena }, files, fileIndices) {
    const compactFile = createFileCompactor()
    const resolved: ResolvedFiles = new Map()
    for (const index of fileIndices) {
      const file = readUncompressedMetadata(arena, files[index])
      if (file) resolved.set(index, compactFile(file))
    }
    return resolved
  },
  mergeResults: mergeResolvedFiles,
}

export const decompressFilesJob: Job<DecompressParams, ResolvedFiles> = {
  name: 'decompressFiles',
  countTasks: ({ files }) => files.length,
  runTasks({ arena }, { files, scope, maxWindowBytes, tempFiles, nextTempFileIndex }, fileIndices) {
    const compactFile = createFileCompactor()
    const resolved: ResolvedFiles = new Map()
    const tempFile = tempFiles.at(Atomics.add(nextTempFileIndex, 0, 1))
    if (!tempFile) return resolved
    for (const index of fileIndices) {
      try {
        resolved.set(index, compactFile(readCompressedMetadata(arena, files[index], tempFile, scope, maxWindowBytes)))
      } catch (error) {
        if (!(error instanceof WindowLimitError) || maxWindowBytes === MAX_WINDOW_BYTES) throw error
      }
    }
    return resolved
  },
  mergeResults: mergeResolvedFiles,
}

function sumFileSizes(files: readonly InputFile[]): number {
  return sumNumbers(files.map(({ entry }) => entry.file.size))
}

/** A file's head may end within a line. A genuine input error recurs when the whole file is read. */
function ignoreInputError(error: unknown): undefined {
  if (error instanceof VennError && error.code === 'input') return undefined
  throw error
}

export async function trackDownload(
  { inputs: { remoteCache }, trackProgress }: RunContext,
  download: Promise<unknown>,
): Promise<void> {
  const onProgress = remoteCache.isUsed ? trackProgress('download') : undefined
  await reportPeriodically(download, onProgress && (() => onProgress(remoteCache.progress)))
}

export class InputResolver {
  private readonly resolved = new Map<InputFile, ResolvedFile>()
  private readonly files: Record<Side, readonly InputFile[]>

  private constructor(
    readonly run: SessionRun,
    readonly settings: Settings,
    readonly lakes: LakeInputs,
    readonly recordedLeft: RecordedSide | undefined,
    private readonly listings: Sides<InputListing>,
  ) {
    this.files = mapSides((side) => pruneByPartition(run.arena, this.listFiles(side), settings.comparison))
  }

  /** Lists the inputs, and resolves the files that need no decompression. `recordedLeft` replaces the left input. */
  static async start(
    run: SessionRun,
    sides: Partial<Sides<Input>>,
    baseSettings: Settings,
    recordedLeft?: RecordedSide,
  ): Promise<InputResolver> {
    for (const { encoding } of Object.values(baseSettings.readOptions))
      if (encoding !== undefined) validateEncoding(encoding)
    validateSharedOptions(baseSettings, sides)
    const lakes = await LakeInputs.open(run, sides, baseSettings.assumeLatest)
    const settings =
      baseSettings.key.length > 0 || baseSettings.keyless ? baseSettings : lakes.applyDeclaredKey(baseSettings)
    const fileSides = SIDES.filter((side) => sides[side] !== undefined && !lakes.getEmptyDataset(side))
    const fileListings = await run.inputs.listInputs(
      fileSides.map((side) => sides[side] as Input),
      fileSides,
    )
    const listings = mapSides((side) => fileListings[fileSides.indexOf(side)] ?? EMPTY_LISTING)
    const inputPaths = [
      ...Object.values(sides).filter((input) => typeof input === 'string'),
      ...SIDES.flatMap((side) => [listings[side].name, ...listings[side].entries.map(({ file }) => file.name)]),
      ...lakes.tablePaths,
      recordedLeft?.dataset.name ?? '',
    ]
    const resolver = new InputResolver(run, settings, lakes, recordedLeft, listings)
    for (const path of getOutputPaths(settings)) rejectInputOverwrite(path, inputPaths)
    await resolver.resolveUncompressed()
    return resolver
  }

  /** The commit of each side that is read from git. */
  get commits(): Sides<SnapshotId | undefined> {
    return mapSides((side) => this.listings[side].commit)
  }

  /** Returns datasets from the head of one file a side, if decompression will take long and those give the schemas. */
  async resolvePreview(): Promise<Sides<Dataset> | undefined> {
    if (!shouldUseWorkers({ compressedBytes: sumFileSizes(this.listUnresolved()) })) return undefined
    const unresolved = mapSides((side) => this.listUnresolved(this.files[side]))
    const firstFiles = SIDES.flatMap((side) => unresolved[side].slice(0, 1))
    const heads = await this.decompressFiles(firstFiles, 'head', 1).catch(ignoreInputError)
    if (!heads || [...heads.values()].some(isEmptyPart)) return undefined
    const files = mapSides((side) =>
      this.files[side].flatMap((file) => this.resolved.get(file) ?? heads.get(file) ?? []).filter(hasSchema),
    )
    if (SIDES.some((side) => this.files[side].length > 0 && files[side].length === 0)) return undefined
    // Every delimited file has the key, but a file of another format need not.
    if (SIDES.some((side) => unresolved[side].length > 1 && files[side][0].table.source.format !== 'csv'))
      return undefined
    return mapSides((side) => {
      const name = unresolved[side].length > 1 ? files[side][0].table.name : this.listings[side].name
      return this.getDeclaredDataset(side) ?? this.createDataset({ name, notices: [] }, files[side])
    })
  }

  /** Returns datasets from the head of every file. They have schemas, but cannot be read. */
  resolveHeads(): Promise<Sides<Dataset> | undefined> {
    return this.resolveDatasets(
      'head',
      mapSides((side) => this.getDeclaredDataset(side)),
    ).catch(ignoreInputError)
  }

  /** If `maySkip`, omits the data files that two lake snapshots share, unless that could alter the result. */
  async resolveWhole(maySkip: boolean): Promise<Sides<Dataset>> {
    const lakeDatasets = await this.lakes.loadDatasets(this.settings, maySkip)
    const declaredDatasets = mapSides((side) => lakeDatasets[side] ?? this.getDeclaredDataset(side))
    const datasets = await this.resolveDatasets('whole', declaredDatasets)
    const wronglyPrunedSides = SIDES.filter(
      (side) =>
        this.isPruned(side) &&
        (datasets[side].files.length === 0 || shadowsPartitionColumn(datasets[side], this.settings.comparison)),
    )
    if (wronglyPrunedSides.length === 0) return datasets
    for (const side of wronglyPrunedSides) this.files[side] = this.listFiles(side)
    await this.resolveUncompressed()
    return this.resolveDatasets('whole', declaredDatasets)
  }

  private isPruned(side: Side): boolean {
    return this.files[side].length < this.listings[side].entries.length
  }

  private getDeclaredDataset(side: Side): Dataset | undefined {
    return (side === 'left' && this.recordedLeft?.dataset) || this.lakes.getEmptyDataset(side)
  }

  private listFiles(side: Side): InputFile[] {
    const { readOptions, comparison } = this.settings
    const key = this.recordedLeft?.origin?.isKeyInferred ? [] : this.settings.key
    const { splitBytes, splitRowCount } = this.run.tuning
    // A header uses the names of its own side, so `--rename` is applied to the key.
    const toSideName = (name: string): string =>
      comparison.renames.find((names) => names[side === 'left' ? 0 : 1] === name)?.[side === 'left' ? 1 : 0] ?? name
    return listInputFiles(this.listings[side], {
      ...readOptions[side],
      key: key.map(toSideName),
      splitBytes,
      splitRowCount,
    })
  }

  private listUnresolved(files: readonly InputFile[] = [...this.files.left, ...this.files.right]): InputFile[] {
    return files.filter((file) => !this.resolved.has(file))
  }

  private createDataset(
    { name, notices }: Pick<InputListing, 'name' | 'notices'>,
    files: readonly ResolvedFile[],
  ): Dataset {
    const dataset = { name, files: removeEmptyParts(files), notices }
    rejectIncompatibleFiles(dataset, this.settings.key)
    return dataset
  }

  private async resolveDatasets(
    scope: DecompressionScope,
    declaredDatasets: Partial<Sides<Dataset>>,
  ): Promise<Sides<Dataset>> {
    const unresolved = this.listUnresolved()
    this.run.startWorkersIfNeeded({ compressedBytes: sumFileSizes(unresolved) })
    const decompressed = await this.decompressFiles(unresolved, scope, this.run.workers.threadCount)
    const getFile = (file: InputFile): ResolvedFile =>
      this.resolved.get(file) ?? (decompressed.get(file) as ResolvedFile)
    return mapSides((side) => {
      const [listing, files] = [this.listings[side], this.files[side].map(getFile)]
      // `resolveWhole` then takes the schema from the pruned files.
      if (this.isPruned(side) && files.every(isEmptyPart)) return { name: listing.name, files: [], notices: [] }
      return declaredDatasets[side] ?? this.createDataset(listing, files)
    })
  }

  private async resolveUncompressed(): Promise<void> {
    await this.resolveRemote()
    const files = this.listUnresolved()
    this.run.startWorkersIfNeeded({ bytes: sumFileSizes(files), fileCount: files.length })
    for (const [index, file] of await this.run.workers.runJob(readMetadataJob, files, { isOnMainThread: true }))
      this.resolved.set(files[index], file)
  }

  /** Of a Parquet file, only the metadata is downloaded now. Any other file is downloaded whole. */
  private async resolveRemote(): Promise<void> {
    const {
      inputs: { remoteCache },
      readerArena,
    } = this.run
    const compactFile = createFileCompactor()
    const resolveFile = async (input: InputFile): Promise<void> => {
      if (!hasParquetPrefix(input.entry.file, input.options)) return remoteCache.downloadExtents(input.entry.file)
      await remoteCache.readWithDownloads(input.entry.file, () => {
        this.resolved.set(input, compactFile(readUncompressedMetadata(readerArena, input) as ResolvedFile))
      })
    }
    const remoteFiles = this.listUnresolved().filter(({ entry }) => isRemoteFile(entry.file))
    await trackDownload(this.run, Promise.all(remoteFiles.map(resolveFile)))
  }

  /** Any zstd frame may need a large window. Such files are retried on as many threads as `--memory` allows. */
  private async decompressFiles(
    files: readonly InputFile[],
    scope: DecompressionScope,
    threadCount: number,
    maxWindowBytes = DEFAULT_WINDOW_BYTES,
  ): Promise<Map<InputFile, ResolvedFile>> {
    if (files.length === 0) return new Map()
    const { workers, inputs, trackProgress } = this.run
    const tempFiles = Array.from({ length: Math.min(threadCount, files.length) }, () => inputs.createTempFile())
    const params = {
      files,
      scope,
      maxWindowBytes,
      tempFiles,
      nextTempFileIndex: new Int32Array(new SharedArrayBuffer(4)),
    }
    const resolved = await workers.runJob(decompressFilesJob, params, {
      onProgress: scope === 'whole' ? trackProgress('inflate') : undefined,
    })
    const remainingFiles = files.filter((_, index) => !resolved.has(index))
    const retried = await this.decompressFiles(
      remainingFiles,
      scope,
      countLargeWindowThreads(this.settings, threadCount),
      MAX_WINDOW_BYTES,
    )
    return new Map([...Array.from(resolved, ([index, file]) => [files[index], file] as const), ...retried])
  }
}
