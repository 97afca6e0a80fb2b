/** The end address of the last varint read, or an address past `end` if it was truncated. */
export let varintEnd: usize = 0

export function readVarint(start: usize, end: usize): u64 {
  let value: u64 = 0
  for (let address = start, shift: u64 = 0; address < end && shift < 64; address++, shift += 7) {
    const byte = load<u8>(address) as u64
    value |= (byte & 0x7f) << shift
    if (byte < 0x80) {
      varintEnd = address + 1
      return value
    }
  }
  varintEnd = end + 1
  return 0
}

export function readZigZag(start: usize, end: usize): u64 {
  const encoded = readVarint(start, end)
  return (encoded >> 1) ^ (0 - (encoded & 1))
}
