// The join's digest of the changed rows covers every cell that differs. This sink leaves out those within tolerance.
import type { Address } from '../../kernel/kernel.ts'
import type { ChangeBatch, ChangeSink, SinkContext } from '../sink.ts'

export class ChangeDigestSink implements ChangeSink<bigint> {
  private readonly digest: Address

  constructor(
    private readonly context: SinkContext,
    _isRequested: true,
  ) {
    this.digest = context.arena.allocZeroed(8)
  }

  consumeChanges({ rowCount, keyHashes, changes }: ChangeBatch): void {
    const { arena } = this.context
    const rowDifferences = arena.allocZeroed(8 * rowCount)
    for (const { differences } of changes) arena.kernel.call.addWords(differences, rowCount, rowDifferences)
    arena.kernel.call.digestChangedRows(this.digest, keyHashes, rowDifferences, rowCount)
  }

  finishPartial(): bigint {
    return this.context.arena.kernel.u64[this.digest / 8]
  }
}
