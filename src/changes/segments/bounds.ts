// A sample determines the bound of a range only to within an interval, from which the roundest value is then chosen.
import { findRoundestNumber } from '../../api/numbers.ts'
import { countCodes, type LabeledIndices, matchesCode, type Term } from './terms.ts'

/** A bound is plausible until moving it has lowered the log-likelihood by this much. */
const MAX_LIKELIHOOD_LOSS = 5
/** The lengths of the prefixes of an ISO 8601 timestamp that end with its year, month, day, hour, minute and second. */
const TIMESTAMP_PREFIX_LENGTHS = [4, 7, 10, 13, 16, 19]
const START_OF_YEAR = '0000-01-01T00:00:00.000Z'

export interface BoundInterval {
  /** The nearest sampled values that are certainly inside the range, and outside it. */
  readonly inside: number
  readonly outside: number
  readonly roundest: number
}

/** Returns an empty text if `nanos` is beyond the range of a `Date`. */
export function formatIsoTimestamp(nanos: number): string {
  return new Date(Math.floor(Math.round(nanos / 1e3) / 1e3)).toJSON() ?? ''
}

/** Returns the start of the largest calendar unit that starts from `min` to `max`, in nanoseconds, or else `max`. */
function findRoundestTimestamp(min: number, max: number): number {
  const text = formatIsoTimestamp(max)
  const starts = TIMESTAMP_PREFIX_LENGTHS.map(
    (length) => 1e6 * Date.parse(text.slice(0, length) + START_OF_YEAR.slice(length)),
  )
  return starts.find((start) => start >= min) ?? max
}

/**
 * `code` is a bound of `term`, whose outside lies in `direction`. `rows` are those that the predicate's other terms
 * match.
 */
export function findBoundInterval(term: Term, code: number, direction: 1 | -1, rows: LabeledIndices): BoundInterval {
  const { feature } = term
  const { values } = feature
  const [positives, negatives] = [countCodes(feature, rows.positives), countCodes(feature, rows.negatives)]
  const [insideRate, outsideRate] = [true, false].map((isInside) => {
    const [positiveCount, negativeCount] = [rows.positives, rows.negatives].map(
      (indices) => indices.filter((row) => matchesCode(term, feature.codes[row]) === isInside).length,
    )
    return (positiveCount + 0.001) / (positiveCount + negativeCount + 0.002)
  })
  const [positiveGain, negativeGain] = [
    Math.log(insideRate / outsideRate),
    Math.log((1 - insideRate) / (1 - outsideRate)),
  ]
  /** Moves the values from `firstCode` on across the bound, and returns the one at which that becomes implausible. */
  const findLimit = (firstCode: number, step: number): number => {
    let [limit, loss] = [values[code], 0]
    for (let next = firstCode; Number.isFinite(values[next]) && loss <= MAX_LIKELIHOOD_LOSS; next += step) {
      limit = values[next]
      loss -= step * direction * (positives[next] * positiveGain + negatives[next] * negativeGain)
    }
    return limit
  }
  const [inside, outside] = [findLimit(code, -direction), findLimit(code + direction, direction)]
  const findRoundest = feature.kind === 'timestamp' ? findRoundestTimestamp : findRoundestNumber
  return { inside, outside, roundest: findRoundest(Math.min(inside, outside), Math.max(inside, outside)) }
}
