// `availableParallelism` returns the host's core count under a container CPU quota of less than one core.
import { existsSync, readFileSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { posix } from 'node:path'

function readFileIfExists(path: string): string {
  return existsSync(path) ? readFileSync(path, 'utf8') : ''
}

/** Returns `cgroup` and its ancestors, up to the root. */
function listCgroupAncestors(cgroup: string): string[] {
  return cgroup === '/' ? [cgroup] : [cgroup, ...listCgroupAncestors(posix.dirname(cgroup))]
}

/**
 * Each line of /proc/self/cgroup has a hierarchy id, its controllers and the process's cgroup. Version 2 lists no
 * controllers. A container may see its own cgroup as the root, so the path need not exist.
 */
function readCpuQuotas(readFile: typeof readFileIfExists): number[] {
  return [...readFile('/proc/self/cgroup').matchAll(/^\d+:((?:\w+,)*cpu(?:,\w+)*|):(\/.*)$/gm)].flatMap(
    ([, controllers, processCgroup]) =>
      listCgroupAncestors(processCgroup).map((cgroup) => {
        const readSetting = (name: string): string => readFile(posix.join('/sys/fs/cgroup', controllers, cgroup, name))
        const [quota, period] = controllers
          ? [readSetting('cpu.cfs_quota_us'), readSetting('cpu.cfs_period_us')]
          : readSetting('cpu.max').split(' ')
        return Number(quota) / Number(period)
      }),
  )
}

export function countAvailableCores(coreCount = availableParallelism(), readFile = readFileIfExists): number {
  // An unlimited quota is written as `max` or -1.
  return Math.ceil(Math.min(coreCount, ...readCpuQuotas(readFile).filter((quota) => quota > 0)))
}
