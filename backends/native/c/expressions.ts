/**
 * Each instruction as a C expression. Every vector is a `V`, of int32 lanes, and is viewed as `U`, `F`, `L`, `W` or `D`
 * for uint32, float32, int64, uint64 or float64 ones. An `int` is a `long`.
 */
import { range } from "../../../core/shape.js";
import type { Access, LibraryOperation, Operation } from "../../cpu/code/operations.js";
import { bitSelect, FLOAT_VIEWS, type Isa, type Rounding, type Shape } from "./isa.js";

/** What comes before any kernel. The library's functions are declared by hand, as a header takes long to read. */
export const PRELUDE = `#define VECTOR(element, name, bytes) typedef element name __attribute__((vector_size(bytes), aligned(1)))
#define VIEWS(bytes) typedef V##bytes V; VECTOR(unsigned, U, bytes); VECTOR(float, F, bytes); \\
  VECTOR(long, L, bytes); VECTOR(unsigned long, W, bytes); VECTOR(double, D, bytes)
VECTOR(int, V16, 16); VECTOR(int, V32, 32); VECTOR(int, V64, 64);
typedef signed char E1; typedef short E2 __attribute__((aligned(1)));
typedef int E4 __attribute__((aligned(1))); typedef long E8 __attribute__((aligned(1)));
#define ASM(text, ...) ({ V r; __asm__(text : __VA_ARGS__); r; })
#ifdef __clang__
#define SHUFFLE __builtin_shufflevector
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (__typeof__(a)){__VA_ARGS__})
#endif
#ifdef __SANITIZE_ADDRESS__ /* It does not see what assembly reads. */
#define SEEN(piece) *(__typeof__(piece)[]){piece}
#else
#define SEEN(piece) piece
#endif
#ifndef __has_builtin
#define __has_builtin(name) 0
#endif
double sin(double), cos(double), tan(double), fmod(double, double);`;

/** Takes the names of the operands. */
type Form = (operands: readonly string[], immediates: readonly number[]) => string;

const viewed =
  (view: string, operator: string): Form =>
  ([a, b]) =>
    `(V)((${view})${a} ${operator} (${view})${b})`;
const shifted =
  (view: string, operator: string): Form =>
  ([a, count]) =>
    `(V)((${view})${a} ${operator} ${count})`;
const infix =
  (operator: string, cast = ""): Form =>
  ([a, b]) =>
    `${cast}${a} ${operator} ${b}`;
const unsigned = (operator: string): Form => infix(operator, "(unsigned long)");

const chosen =
  (view: string, operator: string): Form =>
  ([a, b]) =>
    `({ V m = (V)((${view})${a} ${operator} (${view})${b}); ${bitSelect(a, b, "m")}; })`;

type FloatForms<S extends Shape> = Record<`${S}.${FloatName}`, Form>;
type FloatName = "add" | "sub" | "mul" | "div" | "eq" | "ne" | "lt" | "le" | "sqrt" | "madd" | Rounding | Extreme;
type Extreme = "min" | "max" | "pmin" | "pmax";

function floatForms<S extends Shape>(isa: Isa, lanes: number, shape: S): FloatForms<S> {
  const view = FLOAT_VIEWS[shape];
  const rounded =
    (mode: Rounding): Form =>
    ([a]) =>
      isa.round(shape, mode, a);
  const forms: Record<FloatName, Form> = {
    add: viewed(view, "+"),
    sub: viewed(view, "-"),
    mul: viewed(view, "*"),
    div: viewed(view, "/"),
    eq: viewed(view, "=="),
    ne: viewed(view, "!="),
    lt: viewed(view, "<"),
    le: viewed(view, "<="),
    sqrt: ([a]) => isa.sqrt(shape, a),
    madd: ([a, b, c]) => isa.madd(shape, lanes, a, b, c),
    nearest: rounded("nearest"),
    floor: rounded("floor"),
    ceil: rounded("ceil"),
    trunc: rounded("trunc"),
    min: ([a, b]) => isa.extreme!("min", shape, a, b),
    max: ([a, b]) => isa.extreme!("max", shape, a, b),
    pmin: ([a, b]) => isa.pseudo("min", shape, a, b),
    pmax: ([a, b]) => isa.pseudo("max", shape, a, b),
  };
  return Object.fromEntries(Object.entries(forms).map(([name, form]) => [`${shape}.${name}`, form])) as FloatForms<S>;
}

/** A double between 2⁵² and 2⁵³ holds an integer in its low bits, which converts either way with one addition. */
function conversionForms(
  isa: Isa,
  lanes: number,
): Record<Extract<Operation, `${string}_${"i32" | "f32" | "f64"}${string}`>, Form> {
  const lows = range(lanes).map((lane) => (lane % 2) * lanes + (lane >> 1));
  const toDouble = (bits: string, zero: string): string =>
    `(V)((D)SHUFFLE(${bits}, (V){0} + 0x43300000, ${lows.join(", ")}) - ${zero})`;
  const fromDouble =
    (least: string, most: string): Form =>
    ([a]) =>
      `({ V x = ${a} & (V)((D)${a} == (D)${a}), low = (V)((D){0} + ${least}), high = (V)((D){0} + ${most}); ` +
      `x = ${isa.pseudo("max", "f64", "x", "low")}; x = ${isa.pseudo("min", "f64", "x", "high")}; ` +
      `x = (V)((D)${isa.round("f64", "trunc", "x")} + 0x1.8p52); ` +
      `SHUFFLE(x, x, ${range(lanes)
        .map((lane) => 2 * lane)
        .join(", ")}); })`;
  // What is out of range is never converted, as C leaves that undefined.
  const fromFloat =
    (view: string, least: string, beyond: string, ends: string): Form =>
    ([a]) =>
      `({ V above = (F)${a} >= ${beyond}, below = (F)${a} <= ${least}, within = ((F)${a} > ${least}) & ~above; ` +
      `(V)__builtin_convertvector((F)(${a} & within), ${view}) | ${ends}; })`;
  return {
    "f32.convert_i32_s": ([a]) => `(V)__builtin_convertvector(${a}, F)`,
    "f32.convert_i32_u": ([a]) => `(V)__builtin_convertvector((U)${a}, F)`,
    "f64.convert_low_i32_s": ([a]) => toDouble(`(V)((U)${a} ^ 0x80000000)`, "(0x1p52 + 0x1p31)"),
    "f64.convert_low_i32_u": ([a]) => toDouble(a, "0x1p52"),
    "i32.trunc_sat_f32_s": fromFloat("V", "-0x1p31f", "0x1p31f", "(V)((U)above >> 1 | (U)below << 31)"),
    "i32.trunc_sat_f32_u": fromFloat("U", "0.0f", "0x1p32f", "above"),
    "i32.trunc_sat_f64_s_zero": fromDouble("-0x1p31", "(0x1p31 - 1)"),
    "i32.trunc_sat_f64_u_zero": fromDouble("0.0", "(0x1p32 - 1)"),
    "f64.promote_low_f32": ([a]) => isa.promote(lanes, a),
    "f32.demote_f64_zero": ([a]) => isa.demote(lanes, a),
  };
}

function libraryForms(lanes: number): Record<LibraryOperation, Form> {
  const perLane =
    (name: string): Form =>
    (operands) =>
      `({ D r; for (int i = 0; i < ${lanes / 2}; i++) r[i] = ${name}(${operands.map((x) => `((D)${x})[i]`).join(", ")}); (V)r; })`;
  return {
    "f64.sin": perLane("sin"),
    "f64.cos": perLane("cos"),
    "f64.tan": perLane("tan"),
    "f64.remainder": perLane("fmod"),
  };
}

function accessForms(isa: Isa, lanes: number): Record<Access, Form> {
  const at = (address: string, offset: number, bytes: number): string =>
    `*(${bytes < 16 ? "E" : "V"}${bytes} *)(${address}${offset ? ` + ${offset}` : ""})`;
  /** Names the type of a vector of such pieces `P`. */
  const inPieces = (bytes: number, body: string): string => `({ VECTOR(E${bytes}, P, ${4 * lanes}); ${body}; })`;
  const pieceOf = (vector: string, bytes: number, position: number): string => {
    if (bytes === 4 * lanes) return vector;
    if (bytes >= 16)
      return `(union { V all; V${bytes} pieces[${(4 * lanes) / bytes}]; }){${vector}}.pieces[${position}]`;
    return bytes < 4
      ? inPieces(bytes, `((P)${vector})[${position}]`)
      : `((${bytes === 4 ? "V" : "L"})${vector})[${position}]`;
  };
  return {
    "int.load": ([address], [offset]) => at(address, offset, 4),
    "int.store": ([address, value], [offset]) => `${at(address, offset, 4)} = ${value}`,
    "int.fetch_add": ([address, amount]) => `__atomic_fetch_add((int *)${address}, ${amount}, __ATOMIC_RELAXED)`,
    "vec.load"([address], [offset, bytes]) {
      const piece = at(address, offset, bytes);
      if (bytes === 4 * lanes) return piece;
      if (bytes >= 16) return isa.repeat(bytes, `SEEN(${piece})`);
      return bytes < 4 ? inPieces(bytes, `(V)((P){0} + ${piece})`) : `(V)((${bytes === 4 ? "V" : "L"}){0} + ${piece})`;
    },
    "vec.load_lane": ([address, into], [offset, bytes, position]) =>
      inPieces(bytes, `P r = (P)${into}; r[${position}] = ${at(address, offset, bytes)}; (V)r`),
    "vec.store": ([address, value], [offset, bytes, position]) =>
      `${at(address, offset, bytes)} = ${pieceOf(value, bytes, position)}`,
  };
}

export function formsFor(isa: Isa, lanes: number): Readonly<Record<Operation | Access, Form>> {
  return {
    ...floatForms(isa, lanes, "f32"),
    ...floatForms(isa, lanes, "f64"),
    ...conversionForms(isa, lanes),
    ...libraryForms(lanes),
    ...accessForms(isa, lanes),
    "int.add": infix("+"),
    "int.sub": infix("-"),
    "int.mul": infix("*"),
    "int.and": infix("&"),
    "int.xor": infix("^"),
    "int.eq": infix("=="),
    "int.ne": infix("!="),
    "int.div_u": unsigned("/"),
    "int.rem_u": unsigned("%"),
    "int.shr_u": unsigned(">>"),
    "int.lt_u": unsigned("<"),
    "int.le_u": unsigned("<="),
    "int.select": ([a, b, test]) => `${test} ? ${a} : ${b}`,
    "i32.add": viewed("U", "+"),
    "i32.sub": viewed("U", "-"),
    "i32.mul": viewed("U", "*"),
    "i32.neg": ([a]) => `(V)-(U)${a}`,
    "i32.eq": infix("=="),
    "i32.ne": infix("!="),
    "i32.lt_s": infix("<"),
    "i32.le_s": infix("<="),
    "i32.lt_u": viewed("U", "<"),
    "i32.le_u": viewed("U", "<="),
    "i32.min_s": chosen("V", "<"),
    "i32.max_s": chosen("V", ">"),
    "i32.min_u": chosen("U", "<"),
    "i32.max_u": chosen("U", ">"),
    "i32.shl": shifted("U", "<<"),
    "i32.shr_s": shifted("V", ">>"),
    "i32.shr_u": shifted("U", ">>"),
    "i32.splat": ([a]) => `(V){0} + (int)${a}`,
    "i32.extract_lane": ([a], [lane]) => `${a}[${lane}]`,
    "i32.widen_8_s": ([a]) => isa.widen(lanes, 8, true, a),
    "i32.widen_8_u": ([a]) => isa.widen(lanes, 8, false, a),
    "i32.widen_16_s": ([a]) => isa.widen(lanes, 16, true, a),
    "i32.widen_16_u": ([a]) => isa.widen(lanes, 16, false, a),
    "f32.widen_half": ([a]) => isa.widenHalf!(lanes, a),
    "i32.narrow_8": ([a]) => isa.narrow(lanes, 8, a),
    "i32.narrow_16": ([a]) => isa.narrow(lanes, 16, a),
    "i64.add": viewed("W", "+"),
    "i64.sub": viewed("W", "-"),
    "i64.shl": shifted("W", "<<"),
    "i64.shr_s": shifted("L", ">>"),
    "i64.shr_u": shifted("W", ">>"),
    "vec.not": ([a]) => `~${a}`,
    "vec.and": infix("&"),
    "vec.andnot": infix("& ~"),
    "vec.or": infix("|"),
    "vec.xor": infix("^"),
    "vec.bitselect": ([a, b, mask]) => bitSelect(a, b, mask),
    "vec.blend": ([a, b, mask]) => isa.blend(a, b, mask),
    "vec.any_true": ([a]) => isa.anyTrue(a),
    "vec.const": (_, words) => `(V){${words.join(", ")}}`,
    "vec.shuffle": ([a, b], sources) => `SHUFFLE(${a}, ${b}, ${sources.join(", ")})`,
  };
}
