/** The library functions that StableHLO has operations for, by their names. */
import type { ArrayType } from "../../core/shape.js";
import type { Direction } from "../../library/fft/dft.js";
import { fromPairs, toPairs } from "./complex.js";
import { integers, type Named, type Writer } from "./text.js";

type Claim = (w: Writer, settings: never, operands: readonly Named[], out: ArrayType) => Named;

/** StableHLO divides the inverse by the length. */
function fft(w: Writer, { isInverse, scale }: Direction, [pairs]: readonly Named[]): Named {
  const z = fromPairs(w, pairs);
  const n = z.shape.at(-1)!;
  const attributes = { fft_type: `#stablehlo<fft_type ${isInverse ? "IFFT" : "FFT"}>`, fft_length: integers([n]) };
  return w.apply("multiply", toPairs(w, w.one("fft", [z], z, attributes)), isInverse ? n * scale : scale);
}

export const CLAIMS: Readonly<Record<string, Claim>> = { fft };
