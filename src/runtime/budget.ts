// Divides two resources among the threads and the memory regions: resident memory, which `--memory` bounds, and the
// kernel's 4 GB of address space, of which a thread reserves more than it makes resident. Sizes are measured.
import { GB, KB, MB } from '../api/limits.ts'
import { sumNumbers } from '../api/numbers.ts'
import { MAX_WINDOW_BYTES } from '../io/decompress-stream.ts'
import { CHUNK_BYTES } from '../kernel/arena.ts'
import { ADDRESS_SPACE_BYTES } from '../kernel/kernel.ts'
import type { InputSize } from './context.ts'
import type { ThreadBuffers } from './job.ts'

/** Node itself, with the main thread's part of a run. */
const PROCESS_BYTES = 64 * MB
/** The size of a thread in the standard profile, which is used even if it does not fit. */
const THREAD_BYTES = 56 * MB
export const MIN_MEMORY_BYTES = PROCESS_BYTES + THREAD_BYTES
/** Left free for JavaScript heaps that grow more than usual, as they do with tiny pages. */
const HEADROOM_BYTES = 20 * MB
/** A key set takes at most this fraction of `--memory`. */
const MAX_KEY_SET_FRACTION = 0.25
const MAX_THREAD_COUNT = 16
/** The main thread plans the runs of all lanes, and cannot keep more of them busy. */
const MAX_LANE_COUNT = 4
/** A lane's thread and its regions. */
const MIN_LANE_BYTES = 128 * MB
/** About 200 columns. */
const MAX_LANE_SECOND_PASS_BYTES = 16 * MB

// Below all three of these, starting a worker takes longer than the diff.
const MIN_PARALLEL_BYTES = 8 * MB
const MIN_PARALLEL_CELL_COUNT = 4e6
const MIN_PARALLEL_FILE_COUNT = 201
const TYPICAL_COMPRESSION_RATIO = 4

/** The network buffers that await garbage collection during a download. The allocator never releases them. */
const DOWNLOAD_BYTES = 104 * MB
/** A worker that decompresses files, without its window. It has read no split yet. */
const DECOMPRESSING_THREAD_BYTES = 20 * MB
/** The largest window of zstd's levels up to 19. THREAD_BYTES covers it; `--long` and `--ultra` exceed it. */
export const DEFAULT_WINDOW_BYTES = 8 * MB
/** The rows that a thread is exporting, and their garbage. */
const EXPORT_BYTES = 72 * MB
/** The JavaScript heap that the second pass takes for each column if all change, and for each cell of an example. */
const CHANGED_COLUMN_BYTES = 70 * KB
const EXAMPLE_CELL_BYTES = 1.5 * KB
/**
 * The sample in which `--explain-all` searches for segments, and the garbage of that search and of its further passes.
 */
const EXPLAIN_BYTES = 48 * MB
/** A thread's aggregates and garbage for each column, while it classifies every cell. */
const EXPLAIN_COLUMN_BYTES = 24 * KB
const MAX_SECOND_PASS_BYTES = 360 * MB
/** The main thread's garbage while it parses the rows of `differingRows`. */
const ROW_STREAM_BYTES = 128 * MB
/** One snapshot's metadata for each data file. */
const LAKE_FILE_BYTES = 1.25 * KB

/** The first chunk of each of a thread's two arenas, and its kernel instance's scratch memory. */
const THREAD_ADDRESS_BYTES = 2 * CHUNK_BYTES + 2 * MB
/** A table's `extraBytes` may take this many times their size in address space, since arenas leave gaps. */
const FRAGMENTATION_FACTOR = 1.5
/** Address space for buffers that no metadata predicts, such as those of a long field. */
const UNPLANNED_ADDRESS_BYTES = GB
/** The address space for the workers and the regions. The main thread has four arenas. */
const PLANNED_ADDRESS_BYTES = ADDRESS_SPACE_BYTES - UNPLANNED_ADDRESS_BYTES - 2 * THREAD_ADDRESS_BYTES
/** Workers leave at least this much address space to the regions. */
const MIN_REGION_ADDRESS_BYTES = 512 * MB
// Upper estimates of the regions' bytes per row and per cell. The excess is spilled.
const REGION_ROW_BYTES = 128
const REGION_CELL_BYTES = 32

interface ThreadProfile {
  /** A worker's heap, its page buffers and cache, its hashes, its write buffers and its partition. */
  readonly bytes: number
  /** A worker's heap for each column, unless `bytes` has enough slack for it. */
  readonly columnBytes?: number
  /** The maximum fraction of `--memory` minus PROCESS_BYTES for threads. The regions get the remainder. */
  readonly maxMemoryFraction: number
  /** Larger buffers for an input or an export are estimated against the standard profile, and need its slack. */
  readonly maxExtraBytes?: number
  /** A thread's throughput, relative to one in the standard profile. */
  readonly relativeSpeed: number
  readonly buffers: ThreadBuffers
}

export const STANDARD_BUFFERS: ThreadBuffers = { bufferBytes: 4 * MB, partitionBytes: 17 * MB, hasPageCache: true }
const STANDARD_PROFILE: ThreadProfile = {
  bytes: THREAD_BYTES,
  maxMemoryFraction: 0.75,
  relativeSpeed: 1,
  buffers: STANDARD_BUFFERS,
}

/** In order of preference. The first holds a whole split of changed rows, and the last lets more threads fit. */
const THREAD_PROFILES: readonly ThreadProfile[] = [
  {
    bytes: 84 * MB,
    maxMemoryFraction: 0.4,
    relativeSpeed: 1,
    buffers: { ...STANDARD_BUFFERS, partitionBytes: 44 * MB },
  },
  STANDARD_PROFILE,
  {
    bytes: 34 * MB,
    columnBytes: 16 * KB,
    maxMemoryFraction: 0.95,
    maxExtraBytes: 16 * MB,
    relativeSpeed: 0.75,
    buffers: { bufferBytes: 1.5 * MB, partitionBytes: 5 * MB, hasPageCache: false },
  },
]

export interface ResourceLimits {
  readonly memory: number
  readonly threads: number
  readonly limit?: number
  readonly summary?: boolean
  readonly explainAll?: boolean
  readonly exportFormat?: string
}

/** The properties of a table that the budget depends on. */
export interface TableSize {
  readonly estimatedRowCount: number
  readonly columns: readonly unknown[]
  readonly extraBytes: number
}

/** The resources that a run already uses when its tables are opened. */
export interface ResourceUsage {
  readonly threadCount: number
  readonly isDownloading: boolean
  /** The address space that is reserved for the regions. */
  readonly regionCapacity: number
  /** The data files of lake tables, read or not. */
  readonly lakeFileCount: number
}

export function shouldUseWorkers({ bytes = 0, compressedBytes = 0, cellCount = 0, fileCount = 0 }: InputSize): boolean {
  return (
    bytes + compressedBytes * TYPICAL_COMPRESSION_RATIO >= MIN_PARALLEL_BYTES ||
    cellCount >= MIN_PARALLEL_CELL_COUNT ||
    fileCount >= MIN_PARALLEL_FILE_COUNT
  )
}

function getExtraBytes(tables: readonly TableSize[]): number {
  return Math.max(0, ...tables.map(({ extraBytes }) => extraBytes))
}

function countColumns(tables: readonly TableSize[]): number {
  return Math.max(0, ...tables.map(({ columns }) => columns.length))
}

function getThreadExtraBytes({ exportFormat, explainAll }: ResourceLimits, tables: readonly TableSize[]): number {
  return (
    (exportFormat ? EXPORT_BYTES : 0) +
    (explainAll ? countColumns(tables) * EXPLAIN_COLUMN_BYTES : 0) +
    getExtraBytes(tables)
  )
}

function getThreadBytes(
  { bytes, columnBytes = 0 }: ThreadProfile,
  limits: ResourceLimits,
  tables: readonly TableSize[],
): number {
  return bytes + countColumns(tables) * columnBytes + getThreadExtraBytes(limits, tables)
}

function getSecondPassBytes(
  { summary, explainAll, limit = 0, exportFormat }: ResourceLimits,
  tables: readonly TableSize[],
): number {
  const columnCount = summary ? 0 : Math.min(...tables.map(({ columns }) => columns.length))
  const exampleCount = Math.min(limit, Math.max(...tables.map(({ estimatedRowCount }) => estimatedRowCount)))
  const resultBytes =
    columnCount * (CHANGED_COLUMN_BYTES + exampleCount * EXAMPLE_CELL_BYTES) + (explainAll ? EXPLAIN_BYTES : 0)
  return Math.min(Math.max(resultBytes, exportFormat === 'rows' ? ROW_STREAM_BYTES : 0), MAX_SECOND_PASS_BYTES)
}

function getThreadAddressBytes(tables: readonly TableSize[]): number {
  return THREAD_ADDRESS_BYTES + Math.ceil(FRAGMENTATION_FACTOR * getExtraBytes(tables))
}

/** Returns the profile with the highest total throughput, and how many such threads fit in `freeBytes`. */
function chooseProfile(
  limits: ResourceLimits,
  tables: readonly TableSize[],
  freeBytes = Number.POSITIVE_INFINITY,
): { profile: ThreadProfile; threadCount: number } {
  const extraBytes = getThreadExtraBytes(limits, tables)
  const choices = THREAD_PROFILES.filter(({ maxExtraBytes = extraBytes }) => extraBytes <= maxExtraBytes).map(
    (profile) => {
      const availableBytes = Math.min((limits.memory - PROCESS_BYTES) * profile.maxMemoryFraction, freeBytes)
      const fittingCount = Math.floor(availableBytes / getThreadBytes(profile, limits, tables))
      const threadCount = Math.min(limits.threads, fittingCount, MAX_THREAD_COUNT)
      return { profile, threadCount: Math.max(threadCount, Number(profile === STANDARD_PROFILE)) }
    },
  )
  const getThroughput = ({ profile, threadCount }: (typeof choices)[number]): number =>
    threadCount * profile.relativeSpeed
  return choices.reduce((best, choice) => (getThroughput(choice) > getThroughput(best) ? choice : best))
}

/** Returns the worker count that `--memory` and `--threads` allow, before the tables are known. */
export function getWorkerLimit(limits: ResourceLimits): number {
  return chooseProfile(limits, []).threadCount
}

/** Returns how many small runs may go side by side. */
export function countLanes({ memory, threads }: ResourceLimits): number {
  const fittingCount = Math.floor((memory - PROCESS_BYTES - HEADROOM_BYTES) / MIN_LANE_BYTES)
  return Math.max(Math.min(threads, fittingCount, MAX_LANE_COUNT), 1)
}

/** The garbage of a wide table's second pass is on the main thread's heap, which the lanes share. */
export function fitsInLane(limits: ResourceLimits, tables: readonly TableSize[]): boolean {
  return getSecondPassBytes(limits, tables) <= MAX_LANE_SECOND_PASS_BYTES
}

/** Returns the limits of a run in one of `laneCount` lanes. Its `memory` includes what all lanes share. */
export function getLaneLimits(memory: number, laneCount: number): Pick<ResourceLimits, 'threads' | 'memory'> {
  const sharedBytes = PROCESS_BYTES + HEADROOM_BYTES
  return { threads: 1, memory: sharedBytes + Math.floor((memory - sharedBytes) / laneCount) }
}

/** How many of `threadCount` threads may hold a zstd window of MAX_WINDOW_BYTES at once, while no region is in use. */
export function countLargeWindowThreads({ memory }: ResourceLimits, threadCount: number): number {
  const freeBytes = memory - PROCESS_BYTES - HEADROOM_BYTES - threadCount * DECOMPRESSING_THREAD_BYTES
  return Math.max(Math.min(Math.floor(freeBytes / MAX_WINDOW_BYTES), threadCount), 1)
}

export function getKeySetBytes({ memory }: ResourceLimits, regionCapacity: number): number {
  return Math.min(memory * MAX_KEY_SET_FRACTION, regionCapacity)
}

/** Returns `limits` with no more threads than may start, and than fit in the address space beside `regionCapacity`. */
function limitByAddressSpace(
  limits: ResourceLimits,
  tables: readonly TableSize[],
  regionCapacity: number,
): ResourceLimits {
  const fittingCount = Math.floor((PLANNED_ADDRESS_BYTES - regionCapacity) / getThreadAddressBytes(tables))
  return { ...limits, threads: Math.min(getWorkerLimit(limits), fittingCount) }
}

/**
 * Returns the address space to reserve for the regions: the estimated size of the rows of `tables`, up to what the
 * workers leave free. Without `tables`, leaves space for MAX_THREAD_COUNT workers, enough for one's largest page.
 */
export function getRegionCapacity(limits: ResourceLimits, tables?: readonly TableSize[]): number {
  if (!tables) return Math.min(limits.memory, PLANNED_ADDRESS_BYTES - MAX_THREAD_COUNT * THREAD_ADDRESS_BYTES)
  const { threadCount } = chooseProfile(limitByAddressSpace(limits, tables, MIN_REGION_ADDRESS_BYTES), tables)
  const workerBytes = threadCount * getThreadAddressBytes(tables)
  const rowBytes = sumNumbers(
    tables.map(
      ({ estimatedRowCount, columns }) => estimatedRowCount * (REGION_ROW_BYTES + columns.length * REGION_CELL_BYTES),
    ),
  )
  return Math.min(
    limits.memory,
    Math.max(Math.min(PLANNED_ADDRESS_BYTES - workerBytes, rowBytes), MIN_REGION_ADDRESS_BYTES),
  )
}

/** Returns the maximum worker count, their buffers, and the bytes of `--memory` that then remain for the regions. */
export function divideMemory(
  limits: ResourceLimits,
  tables: readonly TableSize[],
  usage: ResourceUsage,
): { maxWorkerCount: number; buffers: ThreadBuffers; regionBytes: number } {
  const fixedBytes = PROCESS_BYTES + (usage.isDownloading ? DOWNLOAD_BYTES : 0) + usage.lakeFileCount * LAKE_FILE_BYTES
  const freeBytes = limits.memory - HEADROOM_BYTES - fixedBytes - getSecondPassBytes(limits, tables)
  const { profile, threadCount } = chooseProfile(
    limitByAddressSpace(limits, tables, usage.regionCapacity),
    tables,
    freeBytes,
  )
  const regionBytes = freeBytes - Math.min(usage.threadCount, threadCount) * getThreadBytes(profile, limits, tables)
  return {
    maxWorkerCount: threadCount,
    buffers: profile.buffers,
    regionBytes: Math.min(Math.max(regionBytes, 0), usage.regionCapacity),
  }
}
