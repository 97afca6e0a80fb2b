declare module 'avsc/lib/utils.js' {
  /** avsc's buffer cursor. */
  export class Tap {
    constructor(buf: Buffer, pos: number)
    readonly buf: Buffer
    pos: number
    readLong(): number
    readBytes(): Uint8Array
  }
}

declare module 'avsc/etc/browser/avsc-types.js' {
  /** avsc without its streams and RPC services, which take a third of its time to load. */
  const avsc: Pick<typeof import('avsc'), 'Type' | 'types'>
  export default avsc
}
