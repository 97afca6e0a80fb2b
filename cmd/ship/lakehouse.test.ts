// The same planted table through each catalog and store, from the package and from the executable.
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { SIGNING_KEY } from '../../fixtures/catalog/server.ts'
import { LOOPBACK_GUARD_URL, runProgram } from '../../fixtures/cli.ts'
import { buildExecutable, installPackage, packTarball } from '../../fixtures/distribution.ts'
import { PLANTED_DIFF } from '../../fixtures/lake/planted.ts'
import { CLOUDS, SECRET_PATTERN, startLakehouse } from '../../fixtures/remote/lakehouse.ts'
import { writeScratchFile } from '../../fixtures/scratch.ts'

const lake = await startLakehouse()
afterAll(() => lake.close())

const AWS_CONFIG = `[profile glue]\naws_access_key_id=signer\naws_secret_access_key=${SIGNING_KEY}\n`
const ENV = {
  ...lake.env,
  AWS_CONFIG_FILE: writeScratchFile('config', AWS_CONFIG),
  PYICEBERG_CATALOG__GLUE__URI: lake.iceberg.uri,
  PYICEBERG_CATALOG__GLUE__REST__SIGV4_ENABLED: 'true',
  PYICEBERG_CATALOG__GLUE__CLIENT__PROFILE_NAME: 'glue',
  GOOGLE_APPLICATION_CREDENTIALS: lake.gcs.credentialsFile,
}
const INPUTS = [
  ...CLOUDS.flatMap((cloud) => [
    `${lake[cloud].root}iceberg`,
    `${lake[cloud].root}delta`,
    `iceberg://prod/${cloud}.orders`,
    `unity://default/main.${cloud}.orders`,
  ]),
  'iceberg://glue/s3.orders',
]
const installCli = () => [
  process.execPath,
  '--import',
  LOOPBACK_GUARD_URL,
  join(installPackage(packTarball()), 'node_modules/venn-diff/dist/venn.cjs'),
]

describe.each([
  ['the package', installCli],
  ['the executable', () => [buildExecutable()]],
])('%s', (_, getCommand) => {
  let command: string[]
  beforeAll(() => {
    command = getCommand()
  })
  const runCli = (args, env) => runProgram(command[0], [...command.slice(1), ...args], { ...ENV, ...env })

  test.each(INPUTS)('finds the planted changes in %s', async (input) => {
    // With an endpoint that is no emulator, GCS takes Google's credentials.
    const flags = input.startsWith('gs:') ? ['--endpoint-url', lake.gcs.endpoint] : []
    const { status, stdout, stderr } = await runCli([
      `${input}#~1`,
      input,
      '-k',
      'order_id',
      '--format',
      'json',
      ...flags,
    ])
    expect([status, JSON.parse(stdout)], stderr).toMatchObject([1, PLANTED_DIFF])
    expect(stdout + stderr).not.toMatch(SECRET_PATTERN)
    expect([...lake.iceberg.violations, ...lake.unity.violations]).toEqual([])
  })

  test('has Azure’s credential chain', async () => {
    const args = ['log', `${lake.azure.root}delta`, '--endpoint-url', 'https://127.0.0.1:9']
    const { stderr } = await runCli(args, { AZURE_STORAGE_CONNECTION_STRING: undefined })
    expect(stderr).toContain('there are no valid Azure credentials')
  })
})
