import { expect, test } from 'vitest'
import { countAvailableCores } from './cores.ts'

const V1_CGROUPS = '4:cpuset:/\n3:cpu,cpuacct:/docker/f00\n0::/\n'
const createV1Files = (directory, quota) => ({
  [`${directory}/cpu.cfs_quota_us`]: `${quota}\n`,
  [`${directory}/cpu.cfs_period_us`]: '100000\n',
})

test.each([
  ['no cgroups', '', {}, 16],
  ['no limit', '0::/\n', { 'cpu.max': 'max 100000\n' }, 16],
  ['docker --cpus 2', '0::/\n', { 'cpu.max': '200000 100000\n' }, 2],
  ['a fractional quota', '0::/\n', { 'cpu.max': '25000 100000\n' }, 1],
  ['a quota above the core count', '0::/\n', { 'cpu.max': '6400000 100000\n' }, 16],
  ['a parent’s limit', '0::/pod/job\n', { 'pod/cpu.max': '250000 100000\n', 'pod/job/cpu.max': 'max 100000\n' }, 3],
  ['version 1 with no limit', V1_CGROUPS, createV1Files('cpu,cpuacct/docker/f00', -1), 16],
  ['version 1, with the group mounted as the root', V1_CGROUPS, createV1Files('cpu,cpuacct', 400000), 4],
])('counts the available cores out of 16, with %s', (_, cgroups, files, expected) => {
  const readFile = (path) =>
    path === '/proc/self/cgroup' ? cgroups : (files[path.replace('/sys/fs/cgroup/', '')] ?? '')
  expect(countAvailableCores(16, readFile)).toBe(expected)
})
