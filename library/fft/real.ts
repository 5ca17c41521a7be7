/** Transforms of real signals along the last axis, which take neighbouring samples as one complex number. */
import { realDTypeOf } from "../../core/dtype.js";
import {
  arange,
  complex,
  concatenate,
  conj,
  equal,
  flip,
  imag,
  logicalOr,
  real,
  stack,
  where,
} from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { wrap } from "../../core/operand.js";
import { dft } from "./dft.js";
import { roots } from "./roots.js";

const LAST = { axis: -1 } as const;

/** -i ωᵏ for k from 0 to n / 2, where ω is the root of order n. */
function twiddles(n: number, { dtype }: NDArray): NDArray {
  const parts = wrap(roots([n / 2 + 1], realDTypeOf(dtype), 4 * n, (k) => 4 * k + n));
  return complex(parts.slice(0), parts.slice(1));
}

/** With M[k] = conj Z[h - k], this is (Z + M) + t (Z - M): it parts the spectra of the even and odd samples, or joins them. */
function untangled(z: NDArray, factors: NDArray): NDArray {
  const mirrored = conj(flip(z, LAST));
  return z.add(mirrored).add(factors.mul(z.sub(mirrored)));
}

/** The frequencies from 0 to n / 2. */
export function fromReal(x: NDArray, scale: number): NDArray {
  const n = x.shape.at(-1)!;
  const forward = (z: NDArray, factor: number): NDArray => dft({ axis: -1, isInverse: false, scale: factor }, z);
  if (n % 2 === 1) return forward(complex(x, 0), scale).slice("...", [0, (n + 1) / 2]);
  const packed = forward(complex(x.slice("...", [0, null, 2]), x.slice("...", [1, null, 2])), scale / 2);
  return untangled(concatenate([packed, packed.slice("...", [0, 1])], LAST), twiddles(n, x));
}

/** The n samples with these frequencies, of which the first, and the last if n is even, count only by their real parts. */
export function toReal(z: NDArray, n: number, scale: number): NDArray {
  const backward = (spectrum: NDArray): NDArray => dft({ axis: -1, isInverse: true, scale }, spectrum);
  if (n % 2 === 1) return real(backward(concatenate([z, conj(flip(z.slice("...", [1, null]), LAST))], LAST)));
  const k = arange(n / 2 + 1);
  const cleared = complex(real(z), where(logicalOr(equal(k, 0), equal(k, n / 2)), 0, imag(z)));
  const packed = backward(untangled(cleared, conj(twiddles(n, z))).slice("...", [0, n / 2]));
  return stack([real(packed), imag(packed)], LAST).reshape([...z.shape.slice(0, -1), n]);
}
