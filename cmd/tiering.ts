// Every worker compiles the same JavaScript with V8's top tier, on cores that the workers need. The hot loops are in
// the kernel, so that pays only for a function that runs very often. V8's flags are per process, so the library leaves
// them alone.

/** The default is 3,000. */
const TIERING_FLAG = '--invocation-count-for-turbofan=100000'

/** Sets the flag once the workers have started, since a changed flag makes V8 reject every code cache. */
export function delayTieringInWorkers(): void {
  let startingCount = 0
  process.on('worker', (worker) => {
    startingCount++
    worker.once('message', () => {
      if (--startingCount === 0) process.getBuiltinModule('node:v8').setFlagsFromString(TIERING_FLAG)
    })
  })
}
