/** Grants permits in the order of the requests, so that a request for many is not starved by requests for one. */
export class Semaphore {
  private readonly requests: { readonly permitCount: number; readonly grant: () => void }[] = []

  constructor(private freeCount: number) {}

  /** Runs `operation` once `permitCount` permits are free, and holds them until it settles. */
  async withPermits<Result>(permitCount: number, operation: () => Promise<Result>): Promise<Result> {
    await new Promise<void>((grant) => {
      this.requests.push({ permitCount, grant })
      this.grantPermits()
    })
    try {
      return await operation()
    } finally {
      this.freeCount += permitCount
      this.grantPermits()
    }
  }

  private grantPermits(): void {
    while (this.requests.length > 0 && this.requests[0].permitCount <= this.freeCount) {
      this.freeCount -= this.requests[0].permitCount
      this.requests.shift()?.grant()
    }
  }
}
