/** The `convert` primitive on lanes. */
import type { AnyDType } from "../../../core/dtype.js";
import type { FunctionBuilder, Local } from "../code/function.js";
import type { Operation } from "../code/operations.js";
import { constant, mapParts, partOf, partsFor, type Lanes, type Site } from "./lanes.js";
import { lowWords, shuffle } from "./shuffle.js";

export const signOf = (dtype: AnyDType): "s" | "u" => (dtype === "int32" ? "s" : "u");

/** The bool that these masks for float64 lanes stand for. */
export const narrowMask = (fn: FunctionBuilder, wide: Lanes): Lanes => ({
  dtype: "bool",
  parts: [lowWords(fn, wide)],
  wide,
});

/** A bool as masks for float64 lanes. */
export function widenMask({ fn, count }: Site, { parts: [mask], wide }: Lanes): Lanes {
  const half = (part: number): Local => shuffle(fn, mask, mask, (lane) => (part * fn.lanes + lane) >> 1);
  return wide ?? { dtype: "float64", parts: partsFor(fn, "float64", count).map(half) };
}

function toFloat64(site: Site, x: Lanes): Lanes {
  const { fn, count } = site;
  if (x.dtype === "bool") {
    return mapParts("float64", [widenMask(site, x)], (mask) => fn.op("vec.and", mask, constant(fn, "float64", 1)));
  }
  const widen: Operation = x.dtype === "float32" ? "f64.promote_low_f32" : `f64.convert_low_i32_${signOf(x.dtype)}`;
  const [low] = x.parts;
  const half = (part: number): Local => (part === 0 ? low : shuffle(fn, low, low, (lane) => lane | (fn.lanes / 2)));
  return { dtype: "float64", parts: partsFor(fn, "float64", count).map((part) => fn.op(widen, half(part))) };
}

function fromFloat64({ fn }: Site, x: Lanes, to: AnyDType): Lanes {
  if (to === "bool") {
    const masks = mapParts("float64", [x], (part) => fn.op("f64.ne", part, constant(fn, "float64", 0)));
    return narrowMask(fn, masks);
  }
  const shrink: Operation = to === "float32" ? "f32.demote_f64_zero" : `i32.trunc_sat_f64_${signOf(to)}_zero`;
  const [low, high, half] = [fn.op(shrink, x.parts[0]), fn.op(shrink, partOf(x, 1)), fn.lanes / 2];
  return { dtype: to, parts: [shuffle(fn, low, high, (lane) => (lane < half ? lane : lane + half))] };
}

function among32Bits({ fn }: Site, { dtype: from, parts: [x] }: Lanes, to: AnyDType): Local {
  if (from === "bool") return fn.op("vec.and", x, constant(fn, to, 1));
  if (to === "bool") return fn.op(from === "float32" ? "f32.ne" : "i32.ne", x, constant(fn, from, 0));
  if (from === "float32") return fn.op(`i32.trunc_sat_f32_${signOf(to)}`, x);
  return to === "float32" ? fn.op(`f32.convert_i32_${signOf(from)}`, x) : x;
}

export function convert(site: Site, x: Lanes, to: AnyDType): Lanes {
  if (x.dtype === to) return x;
  if (to === "float64") return toFloat64(site, x);
  return x.dtype === "float64" ? fromFloat64(site, x, to) : { dtype: to, parts: [among32Bits(site, x, to)] };
}
