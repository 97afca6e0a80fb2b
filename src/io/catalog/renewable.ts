// A credential that is replaced shortly before it expires, and when a server rejects it.
import { RequestError } from '../remote/request-error.ts'

const MAX_RENEWAL_MARGIN_MS = 300_000

interface Expiring {
  readonly expiresAtMs?: number
}

interface Lease<Value> {
  readonly value: Value
  readonly renewAtMs: number
}

function createLease<Value extends Expiring>(value: Value): Lease<Value> {
  const { expiresAtMs = 0 } = value
  const lifetimeMs = expiresAtMs - Date.now()
  // An expiry in the past means that the clocks differ, so only a rejection can show the true one.
  const renewAtMs =
    lifetimeMs > 0 ? expiresAtMs - Math.min(lifetimeMs / 2, MAX_RENEWAL_MARGIN_MS) : Number.POSITIVE_INFINITY
  return { value, renewAtMs }
}

export class Renewable<Value extends Expiring> {
  private lease?: Lease<Value>
  private renewal?: Promise<Lease<Value>>

  constructor(
    private readonly fetchValue: () => Promise<Value>,
    firstValue?: Value,
  ) {
    this.lease = firstValue && createLease(firstValue)
  }

  /** Calls `request` with the credential, and once more with a new one if the server rejects that. */
  async withValue<Result>(request: (value: Value) => Promise<Result>): Promise<Result> {
    const lease = this.lease && Date.now() < this.lease.renewAtMs ? this.lease : await this.renewLease()
    try {
      return await request(lease.value)
    } catch (error) {
      if (!(error instanceof RequestError && error.isAuthFailure)) throw error
      return request((this.lease && this.lease !== lease ? this.lease : await this.renewLease()).value)
    }
  }

  /** Concurrent requests share one renewal. A failed one is not remembered. */
  private renewLease(): Promise<Lease<Value>> {
    this.renewal ??= this.fetchValue()
      .then((value) => {
        this.lease = createLease(value)
        return this.lease
      })
      .finally(() => {
        this.renewal = undefined
      })
    return this.renewal
  }
}
