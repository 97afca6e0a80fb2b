// The sinks for change groups. There can be as many groups as rows, so a thread merges only those that fit in a small
// table, and writes the table to a partitioned buffer whenever it is full.
import { createHashScheme, createRowIdScheme } from '../../join/records.ts'
import { GROUP_BITMAP, MEMBER_BYTES } from '../../kernel/assembly/constants.ts'
import { type PartitionedBuffer, PartitionWriter } from '../../runtime/partitioned-buffer.ts'
import type { ChangeBatch, ChangeSink, SinkContext } from '../sink.ts'
import { countBitmapWords } from './bitmaps.ts'
import { GroupTable } from './table.ts'

const TABLE_CAPACITY = 2048
const STEP_ROW_COUNT = 1024

/** Its result has groups by their hash, and may have several for the same columns. */
export class GroupSink implements ChangeSink<PartitionedBuffer> {
  private readonly writer: PartitionWriter
  private readonly table: GroupTable

  constructor(context: SinkContext, { changedCount }: { readonly changedCount: number }) {
    const itemBytes = GROUP_BITMAP + 8 * countBitmapWords(context.plan)
    this.writer = new PartitionWriter(context, { ...createHashScheme(changedCount), itemBytes })
    this.table = new GroupTable(context.arena, itemBytes, TABLE_CAPACITY)
  }

  consumeChanges(batch: ChangeBatch): void {
    for (let row = 0; row < batch.rowCount; row += STEP_ROW_COUNT) {
      const count = Math.min(STEP_ROW_COUNT, batch.rowCount - row)
      if (this.table.count + count > TABLE_CAPACITY) this.flushTable()
      this.table.addRows(batch, row, count)
    }
  }

  finishPartial(): PartitionedBuffer {
    this.flushTable()
    return this.writer.finishBuffer()
  }

  private flushTable(): void {
    this.writer.appendItems(this.table.groups, this.table.count)
    this.table.clear()
  }
}

/** Records the group of each changed row, by right split. */
export class GroupMemberSink implements ChangeSink<PartitionedBuffer> {
  private readonly writer: PartitionWriter

  constructor(
    private readonly context: SinkContext,
    { rightSplitCount }: { readonly rightSplitCount: number },
  ) {
    this.writer = new PartitionWriter(context, createRowIdScheme(rightSplitCount, MEMBER_BYTES))
  }

  consumeChanges({ rowCount, addresses, groups: { hashes } }: ChangeBatch): void {
    const { writer } = this
    for (let row = 0; row < rowCount; row += writer.capacity) {
      const count = Math.min(writer.capacity, rowCount - row)
      const members = writer.reserveItems(count)
      this.context.arena.kernel.call.writeGroupMembers(addresses + 4 * row, count, hashes + 8 * row, members)
    }
  }

  finishPartial(): PartitionedBuffer {
    return this.writer.finishBuffer()
  }
}
