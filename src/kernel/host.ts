// The kernel's imports: slow paths that need rational arithmetic or the Unicode tables.
import { formatShortestFloat, parseExactFloat } from './exact-float.ts'

/** The members of `Kernel` that the imports use. */
interface HostContext {
  readonly bytes: Buffer
  readonly view: DataView
  readonly wideNumbers: string[]
}

const WHITESPACE_FLAG = 128

/** Full Unicode case folding, up to each class's representative. `ı` is unchanged: only Turkish maps it to `i`. */
export function foldCase(text: string): string {
  return text.replace(/[^\u0131]/gu, (character) => character.toLowerCase().toUpperCase().toLowerCase())
}

/** Implements assembly/host.ts. Addresses arrive as signed 32-bit integers. */
export function createHostImports(kernel: HostContext): WebAssembly.ModuleImports {
  const readDigits = (start: number, end: number): string =>
    kernel.bytes.toString('latin1', start >>> 0, end >>> 0).replace('.', '')
  return {
    parseExactFloat: (start: number, end: number, exponent: number, bitWidth: number): number =>
      parseExactFloat(readDigits(start, end), exponent, bitWidth),
    writeShortestDecimal: (value: number, bitWidth: number, out: number): void => {
      const [coefficient, exponent] = Number(formatShortestFloat(value, bitWidth))
        .toExponential()
        .replace('.', '')
        .split('e')
      kernel.view.setBigUint64(out >>> 0, BigInt(coefficient), true)
      kernel.view.setInt32((out >>> 0) + 8, Number(exponent) - coefficient.length + 1, true)
    },
    storeWideNumber: (isNegative: number, start: number, end: number, exponent: number): number =>
      kernel.wideNumbers.push(`${isNegative ? '-' : ''}${readDigits(start, end)}e${exponent}`) - 1,
    writeCharacterInfo: (codePoint: number, out: number): void => {
      const character = String.fromCodePoint(codePoint)
      const length = kernel.bytes.write(foldCase(character), out >>> 0, 7)
      kernel.bytes[(out >>> 0) + 7] = length + (/\p{White_Space}/u.test(character) ? WHITESPACE_FLAG : 0)
    },
  }
}
