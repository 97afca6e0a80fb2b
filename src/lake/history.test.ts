import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { runVenn } from '../../fixtures/cli.ts'
import {
  createAddAction,
  createMetadataAction,
  createProtocolAction,
  createRemoveAction,
  DeltaWriter,
} from '../../fixtures/lake/delta.ts'
import { IcebergWriter } from '../../fixtures/lake/iceberg.ts'
import { PLANTED_DIFF, writePlantedDelta, writePlantedIceberg } from '../../fixtures/lake/planted.ts'
import { createScratchPath } from '../../fixtures/scratch.ts'
import { diff, history } from '../index.ts'

const [OLD_FILE, NEW_FILE] = [10, 8].map((rowCount) => ({ path: `${rowCount}.parquet`, size: 100, rowCount }))
const getCounts = ({ inserted_rows, updated_rows, deleted_rows }) => [inserted_rows, updated_rows, deleted_rows]

/** The last commit replaces a file of 10 rows with one of 8. */
function writeDeltaCommit(commitInfo) {
  const table = new DeltaWriter(createScratchPath('delta'))
  table.commit([
    createProtocolAction(),
    createMetadataAction([{ name: 'id', type: 'long' }]),
    createAddAction(OLD_FILE),
  ])
  table.commit([createRemoveAction(OLD_FILE), createAddAction(NEW_FILE)], commitInfo)
  return table.root
}

const readLastCommit = async (root) => (await history(root)).commits[0]

describe('a Delta commit', () => {
  const WHERE = { predicate: 'day = 1' }

  test.each([
    [
      'MERGE',
      { numTargetRowsInserted: '1', numTargetRowsUpdated: '2', numTargetRowsDeleted: '3', numOutputRows: '8' },
      {},
      [1, 2, 3],
    ],
    ['MERGE', { num_target_rows_inserted: 1, num_target_rows_updated: 2, num_target_rows_deleted: 3 }, {}, [1, 2, 3]],
    ['MERGE', undefined, {}, [null, null, null]],
    ['UPDATE', { numUpdatedRows: '4', numCopiedRows: '4' }, {}, [0, 4, 0]],
    ['DELETE', { num_deleted_rows: 2 }, {}, [0, 0, 2]],
    ['DELETE', { num_deleted_rows: 0 }, {}, [0, 0, 2]],
    ['WRITE', { numOutputRows: '8' }, { mode: 'Overwrite' }, [8, 0, 10]],
    ['WRITE', { numOutputRows: '8', numCopiedRows: '5', numDeletedRows: '5' }, WHERE, [3, 0, 5]],
    ['WRITE', { num_added_rows: 8 }, WHERE, [null, 0, null]],
    ['OPTIMIZE', { numOutputRows: '8' }, {}, [null, null, null]],
  ])(
    '%s with the metrics %j and the parameters %j counts %j',
    async (operation, operationMetrics, operationParameters, counts) => {
      expect(
        getCounts(await readLastCommit(writeDeltaCommit({ operation, operationMetrics, operationParameters }))),
      ).toEqual(counts)
    },
  )

  test.each([
    [
      { userName: 'etl', userId: '7', engineInfo: 'Apache-Spark/4.0.0' },
      { user: 'etl', engine: 'Apache-Spark/4.0.0' },
    ],
    [
      { userId: '7', clientVersion: 'delta-rs.0.17' },
      { user: '7', engine: 'delta-rs.0.17' },
    ],
    [{ clusterId: 'trino-476-node' }, { user: null, engine: 'trino-476' }],
    [
      { operationParameters: { predicate: '["a = 1 OR b = 2","c = 3"]' } },
      { predicate: '(a = 1 OR b = 2) AND (c = 3)' },
    ],
    [{ operationParameters: { predicate: '[]' } }, { predicate: null }],
    [{ operationParameters: { predicate: '[a] = 1' } }, { predicate: '[a] = 1' }],
    [
      { operation: 1, userName: {}, operationParameters: 'x', operationMetrics: [] },
      { operation: null, user: null, predicate: null },
    ],
  ])('with %j has %j', async (commitInfo, fields) => {
    expect(await readLastCommit(writeDeltaCommit(commitInfo))).toMatchObject(fields)
  })

  test('is shown with its text kept as text', () => {
    const root = writeDeltaCommit({
      operation: 'DELETE',
      userName: 'a\u001b[2Jb',
      operationParameters: { predicate: 'x\n= 1' },
    })
    const lines = runVenn(['log', root]).stdout.trimEnd().split('\n')
    expect(lines).toHaveLength(3)
    expect(lines[0]).toMatch(/operation +inserted +updated +deleted +\+rows.* user +predicate$/)
    expect(lines[1]).toMatch(/DELETE +0 +0 +2 +8 +10 +1 +1 +a\S+2Jb +x\S+= 1$/)
    expect(lines[1]).not.toContain('\u001b')
  })
})

test.each([
  [
    { operation: 'append', 'added-records': '8', trino_query_id: 'q', trino_user: 'etl' },
    [8, 0, 0],
    { engine: 'trino', user: 'etl' },
  ],
  [{ operation: 'delete', 'added-position-deletes': '2', 'spark.app.id': 'a' }, [0, 0, 2], { engine: 'spark' }],
  [{ operation: 'delete', 'added-equality-deletes': '2' }, [0, 0, null], { engine: null }],
  [
    { operation: 'replace', 'added-records': '8', 'engine-name': 'flink', 'engine-version': '2.0' },
    [0, 0, 0],
    { engine: 'flink 2.0' },
  ],
  [{ operation: 'overwrite', 'added-records': '8', 'deleted-records': '10' }, [null, null, null], {}],
  [{ operation: 'overwrite', 'spark.update.num-updated-rows': '4' }, [0, 4, 0], {}],
  [{ operation: 'overwrite', 'spark.delete.num-deleted-rows': '2' }, [0, 0, 2], {}],
])('an Iceberg summary %j counts %j', async (summary, counts, fields) => {
  const table = new IcebergWriter(createScratchPath('iceberg'), [{ id: 1, name: 'id', type: 'long' }])
  table.commit([NEW_FILE], [], summary)
  const commit = await readLastCommit(table.root)
  expect([getCounts(commit), commit]).toMatchObject([counts, fields])
})

describe.each([
  ['Iceberg', await writePlantedIceberg(), '2026-01-01T01:30Z'],
  ['Delta', await writePlantedDelta(), '2026-01-01T02:30Z'],
])('in %s', (_, { root }, timeBeforeMerge) => {
  test('a merge’s counts are those of the diff', async () => {
    expect(getCounts(await readLastCommit(root))).toEqual([
      PLANTED_DIFF.added,
      PLANTED_DIFF.changed,
      PLANTED_DIFF.removed,
    ])
  })

  test.each(['-7d', '-1w', '-168h', '-10080m', '-604800s', '-6.5d~1'])(
    '#@%s is a time before now',
    async (reference) => {
      vi.setSystemTime(Date.parse(timeBeforeMerge) + 7 * 86_400_000)
      onTestFinished(() => void vi.useRealTimers())
      expect(await diff(`${root}#@${reference}`, root, { key: 'order_id' })).toMatchObject(PLANTED_DIFF)
    },
  )

  test.each([
    ['-24', 'is not a time'],
    ['-1M', 'is not a time'],
    ['-99999999999w', 'from 1970-01-01T00:00:00Z or before'],
  ])('#@%s is an error', async (reference, message) => {
    await expect(diff(`${root}#@${reference}`, root)).rejects.toThrow(message)
  })
})
