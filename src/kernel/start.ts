import getKernelBase64 from '#kernel-binary'
import { createMemory, Kernel } from './kernel.ts'

let compiledModule: WebAssembly.Module | undefined
let releasedBytes = 0

/** Creates the first kernel instance of a run, with a new memory. */
export function startKernel(): Kernel {
  compiledModule ??= new WebAssembly.Module(Buffer.from(getKernelBase64(), 'base64'))
  // V8 does not count shared memory as heap pressure, so the memory of earlier runs triggers no garbage collection.
  // V8 does count this buffer, which is never written and so never resident.
  new ArrayBuffer(releasedBytes)
  releasedBytes = 0
  return new Kernel({ module: compiledModule, memory: createMemory() })
}

/** Frees the memory of the released kernels now, where `startKernel` only makes V8 do so soon. */
export async function collectReleasedKernels(): Promise<void> {
  releasedBytes = 0
  // The only stable way to run a full garbage collection without a V8 flag. It opens no port.
  const inspector = new (process.getBuiltinModule('node:inspector/promises').Session)()
  inspector.connect()
  await inspector.post('HeapProfiler.collectGarbage').finally(() => inspector.disconnect())
}

/** Records that a run has ended with about `residentBytes` of its memory written. */
export function releaseKernel(residentBytes: number): void {
  releasedBytes = Math.min(releasedBytes + residentBytes, 2 ** 30)
}
