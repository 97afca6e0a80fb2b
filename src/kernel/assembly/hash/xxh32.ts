const PRIME_1: u32 = 0x9e3779b1
const PRIME_2: u32 = 0x85ebca77
const PRIME_3: u32 = 0xc2b2ae3d
const PRIME_4: u32 = 0x27d4eb2f
const PRIME_5: u32 = 0x165667b1

function applyRound(accumulator: u32, address: usize): u32 {
  return rotl<u32>(accumulator + load<u32>(address) * PRIME_2, 13) * PRIME_1
}

/** Uses a seed of 0, as the LZ4 frame format does. */
export function computeXxh32(start: usize, end: usize): u32 {
  let address = start
  let hash = PRIME_5
  if (end - start >= 16) {
    let a = PRIME_1 + PRIME_2
    let b = PRIME_2
    let c: u32 = 0
    let d: u32 = 0 - PRIME_1
    for (; address + 16 <= end; address += 16) {
      a = applyRound(a, address)
      b = applyRound(b, address + 4)
      c = applyRound(c, address + 8)
      d = applyRound(d, address + 12)
    }
    hash = rotl<u32>(a, 1) + rotl<u32>(b, 7) + rotl<u32>(c, 12) + rotl<u32>(d, 18)
  }
  hash += (end - start) as u32
  for (; address + 4 <= end; address += 4) hash = rotl<u32>(hash + load<u32>(address) * PRIME_3, 17) * PRIME_4
  for (; address < end; address++) hash = rotl<u32>(hash + (load<u8>(address) as u32) * PRIME_5, 11) * PRIME_1
  hash = (hash ^ (hash >> 15)) * PRIME_2
  hash = (hash ^ (hash >> 13)) * PRIME_3
  return hash ^ (hash >> 16)
}
