/** Inside the module a complex array is a real one with a last axis of 2, as in our own kernels. */
import { complexDTypeOf, realDTypeOf } from "../../core/dtype.js";
import type { Named, Writer } from "./text.js";

export function toPairs(w: Writer, z: Named): Named {
  const [re, im] = ["real", "imag"].map((part) => w.one(part, [z], { shape: z.shape, dtype: realDTypeOf(z.dtype) }));
  return w.stack([re, im]);
}

export function fromPairs(w: Writer, pairs: Named): Named {
  const parts = [w.column(pairs, 0), w.column(pairs, 1)];
  return w.one("complex", parts, { shape: parts[0].shape, dtype: complexDTypeOf(pairs.dtype) });
}
