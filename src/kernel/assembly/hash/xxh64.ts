const PRIME_1: u64 = 0x9e3779b185ebca87
const PRIME_2: u64 = 0xc2b2ae3d27d4eb4f
const PRIME_3: u64 = 0x165667b19e3779f9
const PRIME_4: u64 = 0x85ebca77c2b2ae63
const PRIME_5: u64 = 0x27d4eb2f165667c5

function applyRound(accumulator: u64, input: u64): u64 {
  return rotl<u64>(accumulator + input * PRIME_2, 31) * PRIME_1
}

function mergeAccumulator(hash: u64, accumulator: u64): u64 {
  return (hash ^ applyRound(0, accumulator)) * PRIME_1 + PRIME_4
}

export function computeXxh64(start: usize, end: usize, seed: u64): u64 {
  let address = start
  let hash = seed + PRIME_5
  if (end - start >= 32) {
    let a = seed + PRIME_1 + PRIME_2
    let b = seed + PRIME_2
    let c = seed
    let d = seed - PRIME_1
    for (; address + 32 <= end; address += 32) {
      a = applyRound(a, load<u64>(address))
      b = applyRound(b, load<u64>(address, 8))
      c = applyRound(c, load<u64>(address, 16))
      d = applyRound(d, load<u64>(address, 24))
    }
    hash = rotl<u64>(a, 1) + rotl<u64>(b, 7) + rotl<u64>(c, 12) + rotl<u64>(d, 18)
    hash = mergeAccumulator(mergeAccumulator(mergeAccumulator(mergeAccumulator(hash, a), b), c), d)
  }
  hash += (end - start) as u64
  for (; address + 8 <= end; address += 8)
    hash = rotl<u64>(hash ^ applyRound(0, load<u64>(address)), 27) * PRIME_1 + PRIME_4
  if (address + 4 <= end) {
    hash = rotl<u64>(hash ^ ((load<u32>(address) as u64) * PRIME_1), 23) * PRIME_2 + PRIME_3
    address += 4
  }
  for (; address < end; address++) hash = rotl<u64>(hash ^ ((load<u8>(address) as u64) * PRIME_5), 11) * PRIME_1
  hash = (hash ^ (hash >> 33)) * PRIME_2
  hash = (hash ^ (hash >> 29)) * PRIME_3
  return hash ^ (hash >> 32)
}
