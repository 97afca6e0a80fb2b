import { writeFileSync } from 'node:fs'
import asc from 'assemblyscript/asc'

const COMPILER_FLAGS = [
  '-O3 --noAssert --runtime stub --use abort= --enable simd,threads',
  // Warning 112 is about vectors passed to JavaScript, but also fires for those passed between the kernel's files.
  '--disableWarning 112',
  '--importMemory --sharedMemory --initialMemory 1 --maximumMemory 65535',
  // Names cost a kilobyte or two, and make profiles readable.
  '--debug --bindings esm --outFile build/kernel.wasm',
].flatMap((line) => line.split(' '))

/** Writes the type declarations of the kernel's exports, and returns the WebAssembly binary. */
export async function compileKernel(): Promise<Buffer> {
  let binary = Buffer.alloc(0)
  const { error } = await asc.main(['src/kernel/assembly/index.ts', ...COMPILER_FLAGS], {
    stderr: process.stderr,
    writeFile: (path, contents) => {
      if (path.endsWith('.d.ts')) writeFileSync('build/kernel-exports.d.ts', contents)
      if (path.endsWith('.wasm')) binary = Buffer.from(contents)
    },
  })
  if (error) throw error
  return binary
}
