/** Decodes `bytes` as a big-endian two's complement integer. */
export function decodeBigEndian(bytes: Buffer): bigint {
  return BigInt.asIntN(bytes.length * 8, BigInt(`0x0${bytes.toString('hex')}`))
}

export function encodeBigEndian(value: bigint, byteLength: number): Buffer {
  return Buffer.from(
    BigInt.asUintN(8 * byteLength, value)
      .toString(16)
      .padStart(2 * byteLength, '0'),
    'hex',
  )
}

export function formatUuid(bytes: Buffer): string {
  return bytes.toString('hex').replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')
}
