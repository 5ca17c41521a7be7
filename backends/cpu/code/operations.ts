/**
 * The instructions that kernels are written in, and that each CPU backend translates. They mean what WebAssembly's of
 * the same name do, on vectors of any width.
 */

/** An `int` is as wide as an address. All the vectors of a function have one width, and are plain bits. */
export type ValueType = "int" | "vector";

type FloatName = "add" | "sub" | "mul" | "div" | "sqrt" | "madd" | "min" | "max" | "pmin" | "pmax";
type RoundingName = "floor" | "ceil" | "trunc" | "nearest";
type Sign = "s" | "u";

/** What the float functions leave to the platform's library, on their slow paths. */
export type LibraryOperation = `f64.${"sin" | "cos" | "tan" | "remainder"}`;

/** Operations whose result depends on their operands and immediates alone. A comparison of vectors gives masks. */
export type Operation =
  | `int.${"add" | "sub" | "mul" | "div_u" | "rem_u" | "and" | "xor" | "shr_u" | "eq" | "ne" | "lt_u" | "le_u"}`
  | `${"f32" | "f64"}.${FloatName | RoundingName | "eq" | "ne" | "lt" | "le"}`
  | `i32.${"add" | "sub" | "mul" | "neg" | "eq" | "ne" | "splat" | `${"lt" | "le" | "min" | "max"}_${Sign}`}`
  | `${"i32" | "i64"}.${"shl" | `shr_${Sign}`}`
  | `i64.${"add" | "sub"}`
  | `f32.convert_i32_${Sign}`
  | `f64.convert_low_i32_${Sign}`
  | `i32.trunc_sat_f32_${Sign}`
  | `i32.trunc_sat_f64_${Sign}_zero`
  /** Extends the lowest elements of so many bits, one to each lane. */
  | `i32.widen_${8 | 16}_${Sign}`
  /** The same from float16, where `Processor.convertsHalves`. */
  | "f32.widen_half"
  /** The inverse of `i32.widen`, which drops each lane's high bits, and leaves the rest of the vector undefined. */
  | `i32.narrow_${8 | 16}`
  | "f64.promote_low_f32"
  | "f32.demote_f64_zero"
  | `vec.${"not" | "and" | "andnot" | "or" | "xor" | "bitselect" | "any_true"}`
  /** `bitselect`, by a mask that is all ones or all zeros in each lane. */
  | "vec.blend"
  /** The first operand if the third is not 0, and otherwise the second. */
  | "int.select"
  /** Immediates: a 32-bit word for each lane. */
  | "vec.const"
  /** Immediates: for each 32-bit lane, its source. The lanes of the second operand follow those of the first. */
  | "vec.shuffle"
  /** Immediates: the lane. */
  | "i32.extract_lane"
  | LibraryOperation;

/**
 * The first operand is an address, and the immediates are `[offset, bytes, position]`. A piece of a vector has a power
 * of two of bytes, and its position counts such pieces. An `int` in memory has 32 bits and a sign.
 */
export type Access =
  | "int.load"
  | "int.store"
  /** Adds atomically, and gives what was there. */
  | "int.fetch_add"
  /** Repeats the piece to fill a vector. */
  | "vec.load"
  /** Replaces one piece of its second operand, which has 128 bits. */
  | "vec.load_lane"
  | "vec.store";

/** `set` assigns its second operand to its first. An `if` with an immediate of 1 is seldom taken. */
export type Control = "copy" | "set" | "call" | "return" | "if" | "else" | "end" | "loop" | "exit_if" | "end_loop_if";

/** `prefetch` asks for the cache line at an address, which may be any, plus its immediate. */
export type Instruction = Operation | Access | Control | "prefetch";

export const resultTypeOf = (name: Operation | Access): ValueType =>
  name.startsWith("int.") || name === "i32.extract_lane" || name === "vec.any_true" ? "int" : "vector";
