/** The `convert` primitive on lanes. */
import type { DType } from "../../../core/dtype.js";
import type { Local } from "../assembly/function.js";
import type { Mnemonic } from "../assembly/instructions.js";
import { constant, mapParts, narrow, partOf, shuffle, type Lanes, type Site } from "./lanes.js";

export const signOf = (dtype: DType): "s" | "u" => (dtype === "int32" ? "s" : "u");

/** A bool as a mask for float64 lanes. */
export function widenMask({ fn, count }: Site, { parts: [mask] }: Lanes): Lanes {
  const parts = [shuffle(fn, mask, mask, [0, 0, 1, 1])];
  if (count > 2) parts.push(shuffle(fn, mask, mask, [2, 2, 3, 3]));
  return { dtype: "float64", parts };
}

function toFloat64({ fn, count }: Site, { dtype, parts: [x] }: Lanes): Local[] {
  const widen: Mnemonic = dtype === "float32" ? "f64x2.promote_low_f32x4" : `f64x2.convert_low_i32x4_${signOf(dtype)}`;
  return (count > 2 ? [x, shuffle(fn, x, x, [2, 3, 2, 3])] : [x]).map((half) => fn.op(widen, half));
}

function fromFloat64({ fn }: Site, x: Lanes, to: DType): Local {
  if (to === "bool") {
    const masks = mapParts("float64", [x], (part) => fn.op("f64x2.ne", part, constant(fn, "float64", 0)));
    return narrow(fn, masks);
  }
  const shrink: Mnemonic = to === "float32" ? "f32x4.demote_f64x2_zero" : `i32x4.trunc_sat_f64x2_${signOf(to)}_zero`;
  return shuffle(fn, fn.op(shrink, x.parts[0]), fn.op(shrink, partOf(x, 1)), [0, 1, 4, 5]);
}

function among32Bits({ fn }: Site, { dtype: from, parts: [x] }: Lanes, to: DType): Local {
  if (from === "bool") return fn.op("v128.and", x, constant(fn, to, 1));
  if (to === "bool") return fn.op(from === "float32" ? "f32x4.ne" : "i32x4.ne", x, constant(fn, from, 0));
  if (from === "float32") return fn.op(`i32x4.trunc_sat_f32x4_${signOf(to)}`, x);
  return to === "float32" ? fn.op(`f32x4.convert_i32x4_${signOf(from)}`, x) : x;
}

export function convert(site: Site, x: Lanes, to: DType): Lanes {
  if (x.dtype === to) return x;
  if (to === "float64")
    return { dtype: to, parts: toFloat64(site, x.dtype === "bool" ? convert(site, x, "int32") : x) };
  return { dtype: to, parts: [x.dtype === "float64" ? fromFloat64(site, x, to) : among32Bits(site, x, to)] };
}
