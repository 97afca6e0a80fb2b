// The memory layouts of json-diff.ts. This file compiles as both AssemblyScript and TypeScript.

// The tape has an entry of u32s for each container of a JSON text, in document order: the address after its closing
// bracket, the address of the first entry after its descendants, and its item or member count.
export const TAPE_END = 0
export const TAPE_NEXT = 4
export const TAPE_CHILD_COUNT = 8
export const TAPE_ENTRY_BYTES = 12

// A value pair has a value reference for each side, then a u32 label (an item's index, or the address of a member's
// name) and the name's hash. A reference is two u32s: the value's address, or 0 if the member is missing, and the tape
// entry of the first container at or after that address.
export const VALUE_PAIR_LEFT = 0
export const VALUE_PAIR_RIGHT = 8
export const VALUE_PAIR_LABEL = 16
export const VALUE_PAIR_NAME_HASH = 24
export const VALUE_PAIR_BYTES = 32
/** A value pair and up to four hash table slots. */
export const PAIRING_BYTES_PER_MEMBER = 48
