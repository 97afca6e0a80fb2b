// The entry point of a worker thread, and the only module that lists the jobs.

import { parentPort, workerData } from 'node:worker_threads'
import { countGroupsJob } from '../changes/breakdown.ts'
import { aggregateSampleJob, classifySampleJob } from '../changes/causes/sample.ts'
import { selectGroupsJob } from '../changes/groups/largest.ts'
import { recordKeysJob } from '../changes/key-hint.ts'
import { compareLeftJob, materializeRightJob } from '../changes/pipeline.ts'
import { countMatchesJob } from '../changes/segments/count.ts'
import { encodeFeaturesJob, readFeaturesJob } from '../changes/segments/features.ts'
import { labelRowsJob } from '../changes/segments/sample.ts'
import { approximateRightJob, filterOnLeftJob } from '../changes/tolerance/filter.ts'
import { rekeyByRowJob, summarizeRecordsJob } from '../join/baseline/source.ts'
import { selectFirstRowsJob, writeRecordsJob } from '../join/baseline/writer.ts'
import { scanDecimalMarksJob } from '../join/decimal-marks.ts'
import { findKeysJob } from '../join/duplicates.ts'
import { eliminateIdenticalRowsJob, joinJob } from '../join/join.ts'
import { findNonUniqueColumnsJob, scanCandidatesJob } from '../join/key-inference.ts'
import { fillBloomFilterJob } from '../join/rows/early-materialization.ts'
import { fetchCellsJob } from '../join/rows/fetch-cells.ts'
import { scanJob } from '../join/scan.ts'
import { alignRowGroupsJob } from '../join/shared-chunks/alignment.ts'
import { pairRowGroupsJob } from '../join/shared-chunks/pairing.ts'
import { scanAlignedJob } from '../join/shared-chunks/scan.ts'
import { sampleRecordsJob } from '../join/survey.ts'
import { Kernel } from '../kernel/kernel.ts'
import { applyEqualityDeletesJob } from '../lake/diff/equality-deletes.ts'
import { collectAddedKeysJob, findKeysInFilesJob } from '../lake/diff/skipped-duplicates.ts'
import { type AnyJob, JobExecutor, type JobRequest } from '../runtime/job.ts'
import { closeFilesJob } from '../runtime/worker-pool.ts'
import { digestRowsJob } from './against.ts'
import { decompressFilesJob } from './input-resolver.ts'
import { discoverColumnsJob, openReadersJob } from './query.ts'
import { findNonNullColumnsJob } from './schema.ts'
import { profileJob } from './stats/profiler.ts'

const JOBS: readonly AnyJob[] = [
  closeFilesJob,
  decompressFilesJob,
  openReadersJob,
  discoverColumnsJob,
  findNonNullColumnsJob,
  scanDecimalMarksJob,
  pairRowGroupsJob,
  alignRowGroupsJob,
  scanAlignedJob,
  scanJob,
  scanCandidatesJob,
  findNonUniqueColumnsJob,
  fillBloomFilterJob,
  eliminateIdenticalRowsJob,
  joinJob,
  findKeysJob,
  fetchCellsJob,
  summarizeRecordsJob,
  rekeyByRowJob,
  selectFirstRowsJob,
  writeRecordsJob,
  digestRowsJob,
  applyEqualityDeletesJob,
  collectAddedKeysJob,
  findKeysInFilesJob,
  approximateRightJob,
  filterOnLeftJob,
  materializeRightJob,
  compareLeftJob,
  selectGroupsJob,
  classifySampleJob,
  aggregateSampleJob,
  sampleRecordsJob,
  labelRowsJob,
  readFeaturesJob,
  encodeFeaturesJob,
  countMatchesJob,
  countGroupsJob,
  recordKeysJob,
  profileJob,
]

const executor = new JobExecutor(new Kernel(workerData.handle))
parentPort?.on('message', (request: JobRequest) =>
  parentPort?.postMessage(executor.executeJob(JOBS.find(({ name }) => name === request.jobName) as AnyJob, request)),
)
