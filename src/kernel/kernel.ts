import type * as KernelExports from '#kernel-exports'
import { VennError } from '../api/errors.ts'
import { SCRATCH_BYTES } from './assembly/constants.ts'
import { createHostImports } from './host.ts'

/** A byte offset in the kernel's memory. */
export type Address = number

const PAGE_BYTES = 65536
const MAX_PAGE_COUNT = 65535
/** All threads share this address space, and nothing that is reserved in it is ever released. */
export const ADDRESS_SPACE_BYTES = MAX_PAGE_COUNT * PAGE_BYTES

/** The module and memory from which each thread instantiates the kernel. Can be posted to a worker. */
export interface KernelHandle {
  readonly module: WebAssembly.Module
  readonly memory: WebAssembly.Memory
}

export function createMemory(): WebAssembly.Memory {
  return new WebAssembly.Memory({ initial: 1, maximum: MAX_PAGE_COUNT, shared: true })
}

/** One thread's instance of the kernel, with views of the memory that all instances share. */
export class Kernel {
  readonly call: typeof KernelExports
  bytes!: Buffer
  view!: DataView
  u32!: Uint32Array
  u64!: BigUint64Array
  f64!: Float64Array
  /** The text of each number that the kernel passed to `storeWideNumber`. The consumer removes them. */
  readonly wideNumbers: string[] = []

  constructor(readonly handle: KernelHandle) {
    const instance = new WebAssembly.Instance(handle.module, {
      env: { memory: handle.memory },
      host: createHostImports(this),
    })
    this.call = instance.exports as typeof KernelExports
    this.call.initInstance(this.reserve(SCRATCH_BYTES))
  }

  /** Grows the memory by `byteLength`, permanently. The pages are not resident until they are written. */
  reserve(byteLength: number): Address {
    const { memory } = this.handle
    let address: Address
    try {
      address = memory.grow(Math.ceil(byteLength / PAGE_BYTES)) * PAGE_BYTES
    } catch {
      throw new VennError({
        code: 'resources',
        cause: `could not allocate ${Math.ceil(byteLength / 2 ** 20)} MB more memory`,
        fix: 'lower --memory or --threads',
      })
    }
    const { buffer } = memory
    this.bytes = Buffer.from(buffer)
    this.view = new DataView(buffer)
    this.u32 = new Uint32Array(buffer)
    this.u64 = new BigUint64Array(buffer)
    this.f64 = new Float64Array(buffer)
    return address
  }

  /** Makes the memory that other threads have reserved visible to this one. */
  refreshViews(): void {
    this.reserve(0)
  }

  slice(start: Address, end: Address): Buffer {
    return this.bytes.subarray(start, end)
  }

  /** Reads a 64-bit integer that is below 2^53. */
  readUint53(address: Address): number {
    return this.u32[address >>> 2] + this.u32[(address >>> 2) + 1] * 2 ** 32
  }

  writeUint53(address: Address, value: number): void {
    this.u32[address >>> 2] = value
    this.u32[(address >>> 2) + 1] = value / 2 ** 32
  }
}
