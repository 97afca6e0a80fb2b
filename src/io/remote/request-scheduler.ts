// Limits the number of concurrent requests, and retries transient failures.
import { setTimeout } from 'node:timers/promises'
import { VennError } from '../../api/errors.ts'
import { Semaphore } from '../semaphore.ts'
import { type RequestError, toInputError, toRequestError } from './request-error.ts'

const MAX_CONCURRENT_REQUEST_COUNT = 16
const MAX_ATTEMPT_COUNT = 8
/** A refused connection is more often a wrong port than a server that restarts, so it gets about 2 seconds. */
const MAX_REFUSED_ATTEMPT_COUNT = 6
/** Doubles with each retry, for about 10 seconds in total. */
const INITIAL_BACKOFF_MS = 100
/** A request fails at once if `Retry-After` asks for more. */
const MAX_RETRY_AFTER_MS = 120_000

/** Returns the delay before the next attempt, or 0 if there is to be none. */
function getRetryDelayMs({ isRetryable, code, retryAfterMs }: RequestError, failureCount: number): number {
  const maxAttemptCount = code === 'ECONNREFUSED' ? MAX_REFUSED_ATTEMPT_COUNT : MAX_ATTEMPT_COUNT
  if (!isRetryable || failureCount >= maxAttemptCount || retryAfterMs > MAX_RETRY_AFTER_MS) return 0
  return Math.max(INITIAL_BACKOFF_MS * 2 ** (failureCount - 1) * (1 - Math.random() / 2), retryAfterMs)
}

export class RequestScheduler {
  private readonly abortController = new AbortController()
  private readonly activeControllers = new Set<AbortController>()
  private readonly pendingRequests = new Set<Promise<unknown>>()
  private readonly requestSlots = new Semaphore(MAX_CONCURRENT_REQUEST_COUNT)

  /** Aborted by `abortAll`. */
  get signal(): AbortSignal {
    return this.abortController.signal
  }

  /** `attempt` calls `onProgress` when it has stored bytes, which resets the failure count. */
  runRequest<Result>(location: string, attempt: RequestAttempt<Result>): Promise<Result> {
    const result = this.requestSlots.withPermits(1, () => this.runWithRetries(location, attempt))
    const settledPromise: Promise<unknown> = result
      .catch(() => {})
      .then(() => this.pendingRequests.delete(settledPromise))
    this.pendingRequests.add(settledPromise)
    return result
  }

  /** After the promise resolves, no request writes to a file. */
  async abortAll(reason?: unknown): Promise<void> {
    for (const controller of [this.abortController, ...this.activeControllers]) controller.abort(reason)
    await Promise.all(this.pendingRequests)
  }

  private async runWithRetries<Result>(location: string, attempt: RequestAttempt<Result>): Promise<Result> {
    for (let failureCount = 0, delayMs = 0; ;) {
      this.abortController.signal.throwIfAborted()
      // One signal per attempt, so that listeners do not accumulate and an unread body is released.
      const controller = new AbortController()
      const { signal } = controller
      this.activeControllers.add(controller)
      try {
        if (delayMs > 0) await setTimeout(delayMs, 0, { signal })
        return await attempt(signal, () => {
          failureCount = 0
        })
      } catch (error) {
        controller.abort()
        this.abortController.signal.throwIfAborted()
        if (error instanceof VennError) throw error
        const requestError = toRequestError(error)
        delayMs = getRetryDelayMs(requestError, ++failureCount)
        if (delayMs === 0) throw toInputError(location, requestError, failureCount)
      } finally {
        this.activeControllers.delete(controller)
      }
    }
  }
}

type RequestAttempt<Result> = (signal: AbortSignal, onProgress: () => void) => Promise<Result>
