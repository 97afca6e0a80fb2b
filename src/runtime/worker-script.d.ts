export interface WorkerScript {
  /** Evaluates to a function that takes `require`. */
  readonly source: string
  /** V8's code cache of `source`. */
  readonly cachedData?: Uint8Array
}

/** The library embeds the script. The CLI gets it from its loader, which also has its code cache. */
export default function getWorkerScript(): WorkerScript
