// Constants shared by the kernel and its TypeScript callers. This file compiles as both languages.

/** Padding after every buffer, so that loops may read and write whole vectors past its end. */
export const PADDING_BYTES = 128
/** Private working memory of each kernel instance. */
export const SCRATCH_BYTES = 65536 + 8 * 0x20000
/** Returned instead of a count when the input is malformed. */
export const MALFORMED = -1

/** A span is two addresses, start and end. A start of 0 is NULL. */
export const SPAN_BYTES = 8
/** The tokenizer writes separators in whole groups, so it may exceed the requested capacity by this many. */
export const SEPARATOR_OVERRUN_COUNT = 72
/** The quote character of a dialect without quoting. No byte has this value. */
export const NO_QUOTE = 0x100
/** The decoder's state for one Snappy block. */
export const SNAPPY_STREAM_BYTES = 20
export const MAX_DECIMAL_BYTES = 512
export const MAX_NESTING_DEPTH = 100

// The hybrid and the proleptic Gregorian calendar agree from these values on.
/** 1582-10-15, in days since the epoch. */
export const GREGORIAN_START_DAY = -141427
/** 1900-01-01T00:00:00Z, in seconds since the epoch. From then on, Java's two time zone APIs agree too. */
export const REBASE_END_SECOND = -2208988800

/** The type that the cells of a text column are parsed as. */
export enum ParseType {
  Text,
  Number,
  Timestamp,
  TimeOfDay,
  Duration,
  /** `true` and `false`. */
  Boolean,
  /** Also `t`, `f`, `1` and `0`. */
  LenientBoolean,
  Uuid,
  /** Bytes, where `\x…` and `0x…` are hexadecimal. */
  Binary,
  /** Hexadecimal digits, with or without such a prefix. */
  Hex,
  Base64,
  Json,
  /** Text compared with JSON values of mixed types, including strings: only objects and arrays are parsed. */
  JsonContainers,
  /** As `JsonContainers`, but numbers and booleans are parsed too. */
  JsonExceptStrings,
}

/** The format of the numbers or dates in a text column. Every format also accepts the standard one. */
export enum TextFormat {
  Standard,
  /** Parsed as `Standard`, although some cells are not: no decimal mark could be inferred. */
  Undecided,
  /** `1,234.5`. */
  DecimalPoint,
  /** `1.234,5`. */
  DecimalComma,
  DayFirst,
  MonthFirst,
}

/** A number rule is the bit width of the other side's float type, or 0, plus this flag to enable normalization. */
export const NORMALIZE_NUMBER_FLAG = 1

/** What the kernel outputs for cells of the matching type instead of their hash: see hash/normalization.ts. */
export enum OutputMode {
  Hash,
  /** The bits of a double within a few ULPs of the number. */
  Number,
  /** The digits that make that double exact: see `SHORT_NUMBER_TAG`. */
  Digits,
  /** The bits of a double: nanoseconds since the time origin. */
  Time,
  /** The bits of a double: nanoseconds since midnight, which is always exact. */
  TimeOfDay,
  /** The bits of a double: -1, 0 or 1 if the text is less than, equal to or greater than the pivot. */
  Text,
  /** The hash, or any nonzero word for a number. The value is added to the current profile. */
  Profile,
}

// Byte offsets of a profile's u64 fields, which precede one bin per exponent and sign. A minimum is stored inverted,
// so that every field starts at 0. A time is its microseconds, biased to unsigned, followed by its nanoseconds.
export const PROFILE_NAN_COUNT = 0
export const PROFILE_INFINITY_COUNTS = 8
export const PROFILE_TEXT_COUNT = 24
export const PROFILE_EMPTY_COUNT = 32
export const PROFILE_CHARACTER_COUNT = 40
export const PROFILE_MAX_LENGTH = 48
export const PROFILE_MIN_LENGTH = 56
export const PROFILE_MAX_TIME = 64
export const PROFILE_MIN_TIME = 80
export const PROFILE_BINS = 96
export const MIN_BINNED_EXPONENT = -48
export const BINNED_EXPONENT_COUNT = 64
// A bin holds a count, the maximum and minimum coefficient, and their sum and sum of squares in 32-bit limbs.
export const BIN_MAX = 8
export const BIN_MIN = 16
export const BIN_SUM = 24
export const BIN_SUM_OF_SQUARES = 40
export const BIN_BYTES = 72

// A digits word is a coefficient below 10^19, or has one of these tags in its top 16 bits. A short number is the
// shortest representation of its double. A wide number is in `Kernel.wideNumbers`, at the index in the low bits.
export const SHORT_NUMBER_TAG = 0xffff
export const WIDE_NUMBER_TAG = 0xfffe

/** The normalizations to apply to cells, and the notations that are or are not parsed. */
export enum NormalizationFlags {
  Trim = 1,
  FoldCase = 2,
  EmptyIsNull = 4,
  NullIsEmpty = 8,
  /** Removes a number's plus sign and leading zeros. */
  StripNumberPrefix = 16,
  /** Hashes every finite number as 0, leaving the parts of a nested value to which no tolerance applies. */
  ZeroNumbers = 32,
  /** `12E3`, with neither a point nor a signed exponent, is text. */
  ExponentCodeIsText = 64,
  /** `1.250` and `1,250`, whose value depends on the decimal mark, are text. */
  AmbiguousIsText = 128,
  /** `($171.49)`, `-12,50 €` and `12%` are numbers. */
  ParseAccounting = 256,
  /** With `ParseAccounting`, a cell that has a currency symbol is text nevertheless. */
  CurrencyIsText = 512,
  /** A duration's months and days are those of an interval, and are not converted to hours. */
  CalendarIntervals = 1024,
}

/** The types and formats observed in the cells of a text column. */
export enum ObservedTypeFlags {
  Number = 1,
  Timestamp = 2,
  Boolean = 4,
  Text = 8,
  UnquotedEmpty = 16,
  QuotedEmpty = 32,
  // A number or date in a non-standard format, and the formats that some cell is compatible with.
  LocalizedNumber = 0x40,
  OnlyPoint = 0x80,
  OnlyComma = 0x100,
  AmbiguousMark = 0x200,
  LocalizedDate = 0x400,
  OnlyDayFirst = 0x800,
  OnlyMonthFirst = 0x1000,
  AmbiguousOrder = 0x2000,
  // NDJSON value types. For NDJSON, the flags above describe the contents of strings.
  JsonNumber = 0x4000,
  JsonBoolean = 0x8000,
  JsonContainer = 0x10000,
  /** A string that starts with `[` or `{`. */
  JsonDocument = 0x20000,
  /** Any other string. */
  JsonString = 0x40000,
  /** Text that trimming leaves empty. */
  Blank = 0x80000,
  /** Text that equals a number in a filter condition but is written differently. */
  NonCanonicalNumber = 0x100000,
  // Set only in a delimited file that has unquoted fields. Empty fields and NULL markers set neither flag.
  /** A quoted field that does not contain the delimiter. */
  RedundantQuotes = 0x200000,
  /** An unquoted field, or one that is quoted because it contains the delimiter. */
  MinimalQuotes = 0x400000,
  /** A number with a decimal point or a negative exponent. */
  Fraction = 0x800000,
  /** Each currency symbol sets its own combination of CURRENCY_BIT_COUNT of these bits. */
  Currencies = 0x3f000000,
  /** An object inside an NDJSON value has a member that is `null`. */
  JsonNullMember = 0x40000000,
}

export const CURRENCY_BIT_COUNT = 3

/** Stored number formats that are widened to 64 bits before they are hashed. */
export enum NarrowNumberType {
  Int32,
  Uint32,
  Float16,
  Float32,
}

/** The kinds of value that the kernel can write as text. */
export enum FormatKind {
  Boolean,
  Signed,
  Unsigned,
  WideDecimal,
  Float,
  Date,
  TimeOfDay,
  Timestamp,
  UtcTimestamp,
  Int96,
}

/** Whether lines that hold only delimiters are skipped or read as rows of NULLs. */
export enum EmptyRowPolicy {
  Keep,
  SkipUnquoted,
  /** Also skips lines whose fields are all `""`. */
  SkipAll,
}

/** Why the CSV tokenizer stopped. */
export enum CsvRowStatus {
  Ok,
  WrongFieldCount,
  TextAfterQuote,
}

/** Why the NDJSON tokenizer stopped. */
export enum JsonLineStatus {
  Ok,
  NotObject,
  InvalidJson,
  TooDeep,
  TooManyNames,
}

// A name entry of the NDJSON tokenizer: the span of the first occurrence; the addresses of the cell spans and row
// indices; the cell count and the row count up to the last cell; and the tokenizer's private fields.
export const NAME_VECTOR = 8
export const NAME_CELL_COUNT = 16
export const NAME_BYTES = 48
/** In cells. A full vector is reallocated at twice its capacity. */
export const INITIAL_VECTOR_CAPACITY = 32

// A JSON type descriptor, in u32s: the parse type of a string, the number rule, whether null members are significant,
// the descriptors of object keys and of any element or member that is not among the fields, and whether the other side
// is a list. A field is the hash of its name followed by its descriptor.
export const DESCRIPTOR_PARSE_TYPE = 0
export const DESCRIPTOR_NUMBER_RULE = 4
export const DESCRIPTOR_KEEPS_NULLS = 8
export const DESCRIPTOR_KEYS = 12
export const DESCRIPTOR_DEFAULT_CHILD = 16
export const DESCRIPTOR_FIELD_COUNT = 20
export const DESCRIPTOR_IS_LIST = 24
export const DESCRIPTOR_FIELDS = 32
export const DESCRIPTOR_FIELD_BYTES = 16

/** How the values of a variant's `typed_value` column are written as JSON. */
export enum ShreddedKind {
  /** A number, a boolean or a time, by its `FormatKind`. */
  Formatted,
  Text,
  Bytes,
  Uuid,
  List,
  Object,
}

/** Why the variant writer stopped. */
export enum VariantStatus {
  Ok,
  OutputFull,
  Malformed,
  UnknownVersion,
  UnknownType,
  TooDeep,
}

// A variant node, in u32s, describes a group of `value` and `typed_value`. Each map has a u32 for each row, which is 0
// for NULL, and otherwise the address of a scalar or 1 + the index of a nested value. An absent map is all NULL.
/** Maps the rows of the parent to those of the group. */
export const NODE_GROUP_MAP = 0
export const NODE_VALUE_MAP = 4
export const NODE_TYPED_MAP = 8
export const NODE_KIND = 12
export const NODE_FORMAT_KIND = 16
export const NODE_FORMAT_PARAMETER = 20
/** The span of the group's name, if it is a field of an object. */
export const NODE_NAME = 24
export const NODE_LIST_OFFSETS = 32
export const NODE_CHILD_COUNT = 36
/** The address of each field's node, or of the element's. */
export const NODE_CHILDREN = 40
/** The variant writer checks its capacity before each scalar, so its buffer needs this many further bytes. */
export const VARIANT_OVERRUN_BYTES = 8192

// A row id is a split index followed by the row offset within that split.
export const ROW_OFFSET_BITS = 22
export const ROW_ID_BITS = 43
/** Row ids are sorted by at most this many bits in one pass. */
export const SORT_RADIX_BITS = 11

/** A row's priority is this many top bits of its key hash. The rows with the lowest priorities form a sample. */
export const PRIORITY_BITS = 53

// A record represents one row in the join. Above the row id, its tag holds a 21-bit secondary key hash, because
// 64 bits alone collide among a billion keys.
export const RECORD_KEY_HASH = 0
export const RECORD_ROW_HASH = 8
export const RECORD_TAG = 16
export const RECORD_BYTES = 24

/** A baseline stores a record's first two words. */
export const BASELINE_RECORD_BYTES = 16
/** The AES block size. */
export const CIPHER_BLOCK_BYTES = 16

export const BLOOM_BLOCK_BYTES = 32

// A join hash table entry aggregates one key: a row count per side, then each side's first row hash and tag.
export const ENTRY_KEY_HASH = 0
export const ENTRY_SECONDARY_HASH = 8
export const ENTRY_COUNTS = 16
export const ENTRY_FIRST_ROWS = 32
export const ENTRY_BYTES = 64

// A pair is a changed row: its row id on each side, each side's sum of value cell hashes, and its key hash. After the
// tolerance filter, a bitmap follows with a bit for each column of the plan, set if that cell is within tolerance.
export const PAIR_RIGHT_ROW_ID = 0
export const PAIR_LEFT_ROW_ID = 8
export const PAIR_LEFT_HASH = 16
export const PAIR_RIGHT_HASH = 24
export const PAIR_KEY_HASH = 32
export const PAIR_BYTES = 40

// An unmatched row is stored as its row id, and the count of identical rows that it represents.
export const UNMATCHED_COPY_COUNT = 8
export const UNMATCHED_BYTES = 16

// A row of a `RowCollection` starts with its pair, in which the row ids are swapped so that it sorts by the left one.
export const ROW_LEFT_ROW_ID = 0
export const ROW_RIGHT_ROW_ID = 8

// A change group is the hash of its bitmap, its row count, its example row, and the bitmap of its changed columns. The
// example is the row with the lowest key hash.
export const GROUP_ROW_COUNT = 8
export const GROUP_PRIORITY = 16
export const GROUP_LEFT_ROW_ID = 24
export const GROUP_RIGHT_ROW_ID = 32
export const GROUP_BITMAP = 40

// A member of a change group is stored as its right row id, the group's hash and its key hash.
export const MEMBER_GROUP_HASH = 8
export const MEMBER_KEY_HASH = 16
export const MEMBER_BYTES = 24

// A key set entry is two hashes, a value as a double, and a word of user data: see join/key-set.ts.
export const KEY_SECONDARY_HASH = 8
export const KEY_VALUE = 16
export const KEY_USER_DATA = 24
export const KEY_BYTES = 32

/** What the 8-byte slot of a materialized cell holds. */
export enum ValueTag {
  Null,
  /** The value itself. */
  Word,
  /** A heap pointer to the value's bytes. */
  Bytes,
  /** A heap pointer to the value formatted as text. */
  Text,
  /** A heap pointer to its text and its `Literal`, serialized together. */
  Literal,
}

export const VALUE_TAG_MASK = 7
// Flags stored with the tag of a compared cell that hashes as NULL on that side, such as `NA` in a numeric column.
export const LEFT_IS_NULL = 8
export const RIGHT_IS_NULL = 16

/** The length prefix of each value in the heap. */
export const LENGTH_BYTES = 4
