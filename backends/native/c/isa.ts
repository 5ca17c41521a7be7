/** The few operations that vector extensions lack, in each instruction set. GCC and Clang read the same assembly. */
import { range } from "../../../core/shape.js";

export type IsaName = "avx512" | "avx2" | "sse4" | "neon";
export type Shape = "f32" | "f64";
export type Rounding = "nearest" | "floor" | "ceil" | "trunc";

/** Each method takes the names of vectors, and gives a C expression. */
export interface Isa {
  readonly lanes: number;
  readonly registers: number;
  readonly fused: boolean;
  /** Definitions that the expressions rely on. */
  readonly prelude: string;
  sqrt(shape: Shape, a: string): string;
  round(shape: Shape, mode: Rounding, a: string): string;
  madd(shape: Shape, lanes: number, a: string, b: string, c: string): string;
  /** `a`, unless `b` is beyond it. */
  pseudo(which: "min" | "max", shape: Shape, a: string, b: string): string;
  /** NaN if either is, and with -0 below 0. */
  extreme: Isa["pseudo"] | undefined;
  /** Between float32 in the low half of a vector, and float64. */
  promote(lanes: number, a: string): string;
  demote(lanes: number, a: string): string;
  /** Between 32-bit lanes, and elements of 8 or 16 bits at the start of a vector. */
  widen(lanes: number, bits: number, isSigned: boolean, a: string): string;
  narrow(lanes: number, bits: number, a: string): string;
  widenHalf: ((lanes: number, a: string) => string) | undefined;
  blend(ifTrue: string, ifFalse: string, mask: string): string;
  anyTrue(a: string): string;
  /** Fills a vector with copies of a piece of 16 or 32 bytes, which is an lvalue. */
  repeat(bytes: number, piece: string): string;
  /** Stores a widest vector in an aligned lvalue past the caches, and orders such stores before later ones. */
  readonly stream: { store(place: string, value: string): string; readonly fence: string } | undefined;
}

export const FLOAT_VIEWS = { f32: "F", f64: "D" } as const;

export const bitSelect = (a: string, b: string, mask: string): string => `(${a} & ${mask}) | (${b} & ~${mask})`;

const assembly =
  (register: string) =>
  (text: string, ...operands: string[]): string =>
    `ASM("${text}", "=${register}"(r) : ${operands.map((operand) => `"${register}"(${operand})`).join(", ")})`;

/** Their immediates on x86, with the bit that silences the inexact exception. */
const X86_ROUNDINGS = { nearest: 8, floor: 9, ceil: 10, trunc: 11 } as const;

/** A builtin lets the compiler pick among the forms of the instruction, and read an operand from memory. */
const X86_FUSED = `#if defined __clang__ && __has_builtin(__builtin_elementwise_fma)
#define FMA(builtin, a, b, c, ...) __builtin_elementwise_fma(a, b, c)
#else
#define FMA(builtin, ...) __builtin_ia32_vfmadd##builtin(__VA_ARGS__)
#endif`;

/**
 * Clang 22 and earlier give a masked `vpternlog` the wrong truth table in two orders of its operands. That instruction
 * comes of a blend between a bitwise function and one of its arguments, which Clang cannot see if one side is hidden.
 */
const X86_HIDDEN = `#ifdef __clang__
#define HIDDEN(a) ASM("", "=v"(r) : "0"(a))
#else
#define HIDDEN(a) a
#endif`;

function x86(lanes: number, registers: number): Isa {
  const [hasVex, hasEvex, asm] = [lanes > 4, lanes > 8, assembly("v")];
  const v = hasVex ? "v" : "";
  const packed = (shape: Shape): string => (shape === "f32" ? "ps" : "pd");
  /** For assembly that names a part of a register. Some versions of Clang misname the parts of the upper sixteen. */
  const lowAsm = assembly("x");
  /** The modifier that names the low half of a register. */
  const half = (width: number): string => (width === 16 ? "t" : "x");
  return {
    lanes,
    registers,
    fused: hasVex,
    prelude: `${X86_FUSED}\n${X86_HIDDEN}`,
    sqrt: (shape, a) => asm(`${v}sqrt${packed(shape)} %1, %0`, a),
    round: (shape, mode, a) =>
      asm(`${v}${hasEvex ? "rndscale" : "round"}${packed(shape)} $${X86_ROUNDINGS[mode]}, %1, %0`, a),
    madd(shape, width, ...operands) {
      const args = operands.map((operand) => `(${FLOAT_VIEWS[shape]})${operand}`).join(", ");
      if (width === 16) return `(V)FMA(${packed(shape)}512_mask, ${args}, -1, 4)`;
      return `(V)FMA(${packed(shape)}${width === 8 ? "256" : ""}, ${args})`;
    },
    pseudo: (which, shape, a, b) =>
      hasVex
        ? asm(`v${which}${packed(shape)} %1, %2, %0`, a, b)
        : `ASM("${which}${packed(shape)} %1, %0", "=v"(r) : "v"(${a}), "0"(${b}))`,
    extreme: undefined,
    promote: (width, a) => lowAsm(`${v}cvtps2pd %${half(width)}1, %0`, a),
    demote: (width, a) => lowAsm(`${v}cvtpd2ps %1, %${half(width)}0`, a),
    widen: (width, bits, isSigned, a) =>
      lowAsm(`${v}pmov${isSigned ? "s" : "z"}x${bits === 8 ? "bd %x" : `wd %${half(width)}`}1, %0`, a),
    // Every processor with AVX2 has F16C.
    widenHalf: hasVex ? (width, a) => asm(`vcvtph2ps %${half(width)}1, %0`, a) : undefined,
    narrow(width, bits, a) {
      if (hasEvex) return lowAsm(bits === 8 ? "vpmovdb %1, %x0" : `vpmovdw %1, %${half(width)}0`, a);
      const sources = range((32 * width) / bits).map((i) => ((i % width) * 32) / bits);
      return `({ VECTOR(E${bits / 8}, P, ${4 * width}); P x = (P)${a}; (V)SHUFFLE(x, x, ${sources.join(", ")}); })`;
    },
    blend(a, b, mask) {
      if (hasEvex) return bitSelect(a, `HIDDEN(${b})`, mask);
      return hasVex ? asm("vblendvps %3, %1, %2, %0", a, b, mask) : bitSelect(a, b, mask);
    },
    anyTrue(a) {
      const [text, clobbers] = hasEvex
        ? ["vptestmd %1, %1, %%k1; kortestw %%k1, %%k1", ': "k1"']
        : [`${v}ptest %1, %1`, ""];
      return `({ _Bool r; __asm__("${text}" : "=@ccnz"(r) : "v"(${a}) ${clobbers}); r; })`;
    },
    repeat: (bytes, piece) =>
      `ASM("vbroadcastf${hasEvex ? `32x${bytes / 4}` : "128"} %1, %0", "=v"(r) : "m"(${piece}))`,
    stream: {
      store: (place, value) => `__asm__("${v}movntps %1, %0" : "=m"(${place}) : "v"(${value}))`,
      fence: '__asm__ volatile("sfence" ::: "memory")',
    },
  };
}

const NEON_ROUNDINGS = { nearest: "n", floor: "m", ceil: "p", trunc: "z" } as const;

function neon(): Isa {
  const asm = assembly("w");
  /** An instruction whose operands all have this shape. */
  const uniform = (name: string, shape: Shape, operands: number): string =>
    `${name} ${["%0", "%1", "%2"]
      .slice(0, operands + 1)
      .map((each) => each + (shape === "f32" ? ".4s" : ".2d"))
      .join(", ")}`;
  return {
    lanes: 4,
    registers: 32,
    fused: true,
    prelude: "",
    sqrt: (shape, a) => asm(uniform("fsqrt", shape, 1), a),
    round: (shape, mode, a) => asm(uniform(`frint${NEON_ROUNDINGS[mode]}`, shape, 1), a),
    madd(shape, _, a, b, c) {
      const view = FLOAT_VIEWS[shape];
      return `(V)({ ${view} r = (${view})${c}; __asm__("${uniform("fmla", shape, 2)}" : "+w"(r) : "w"(${a}), "w"(${b})); r; })`;
    },
    pseudo(which, shape, a, b) {
      const view = FLOAT_VIEWS[shape];
      return `({ V m = (V)((${view})${b} ${which === "min" ? "<" : ">"} (${view})${a}); ${bitSelect(b, a, "m")}; })`;
    },
    extreme: (which, shape, a, b) => asm(uniform(`f${which}`, shape, 2), a, b),
    promote: (_, a) => asm("fcvtl %0.2d, %1.2s", a),
    demote: (_, a) => asm("fcvtn %0.2s, %1.2d", a),
    widen(_, bits, isSigned, a) {
      const extend = isSigned ? "sxtl" : "uxtl";
      return asm(`${extend} %0.4s, %1.4h`, bits === 8 ? asm(`${extend} %0.8h, %1.8b`, a) : a);
    },
    narrow: (_, bits, a) => asm(bits === 8 ? "xtn %0.4h, %1.4s\\n xtn %0.8b, %0.8h" : "xtn %0.4h, %1.4s", a),
    widenHalf: (_, a) => asm("fcvtl %0.4s, %1.4h", a),
    blend: bitSelect,
    anyTrue: (a) => `((L)${asm("umaxp %0.4s, %1.4s, %1.4s", a)})[0] != 0`,
    repeat: (_, piece) => piece,
    // These processors notice a run of stores by themselves.
    stream: undefined,
  };
}

export const ISAS: Readonly<Record<IsaName, Isa>> = {
  avx512: x86(16, 32),
  avx2: x86(8, 16),
  sse4: x86(4, 16),
  neon: neon(),
};
