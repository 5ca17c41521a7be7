/** Holds the slopes that the rules claim along one line against the function's values. */
import { range } from "../../core/shape.js";
import type { Tolerance } from "../failure.js";
import { slopesAlong, type Slope } from "../numerical/extrapolate.js";
import type { Line } from "../numerical/line.js";
import { largestOf, minus, read, readSize, shifted, type Gauge } from "../numerical/vectors.js";

export interface Claims {
  readonly slopes: Float64Array;
  /** What each one is the slope of. */
  readonly gaugeAt: (claim: number) => Gauge;
}

/** Why a derivative could not be judged. */
export type Excuse = "kink" | "edge" | "noise" | "notFinite";

export interface Dispute {
  readonly claim: number;
  readonly analytic: number;
  readonly slope: Slope;
  readonly verdict: "wrong" | Excuse;
}

/** Central differences to try in turn. The first suits a smooth function, and the small ones pass between kinks. */
const quickSteps = ({ reach }: Line): number[] => [2 ** -17 * reach, 2 ** -23, 2 ** -28, 2 ** -11 * reach];

/** Of the claims that no quick step confirms, the ladder examines this many: those furthest off. */
const MOST_EXAMINED = 512;

/** A slope is lost in noise if its error is both this share of it, and this large. */
const NOISE = { share: 1e-3, size: 1e-6 };

/** An error of this share of a slope comes from too few good steps to be sure of, so a near miss proves nothing. */
const ROUGH = { share: 1e-4, margin: 2 };

/** The claims that no central difference confirms, those furthest off first. */
function unconfirmed(line: Line, { slopes, gaugeAt }: Claims, open: number[], { rtol, atol }: Tolerance): number[] {
  const { value } = line;
  const largest = largestOf(slopes);
  const misses = new Float64Array(slopes.length).fill(Number.MAX_VALUE);
  let rest = open;
  for (const [attempt, step] of quickSteps(line).entries()) {
    if (rest.length === 0) break;
    const [behind, ahead] = [line.at(-step), line.at(step)];
    const [rise, bends] = [minus(ahead, behind), shifted(shifted(ahead, 1, behind), -2, value)];
    rest = rest.filter((claim) => {
      const [gauge, size] = [gaugeAt(claim), Math.abs(slopes[claim])];
      const miss = Math.abs(read(gauge, rise) / (2 * step) - slopes[claim]);
      const bend = Math.abs(read(gauge, bends)) / step;
      const rounding = (4 * Number.EPSILON * readSize(gauge, value)) / step;
      if (miss < misses[claim]) misses[claim] = miss;
      // A step too small to change the value would confirm any slope of 0.
      if (attempt > 0 && size === 0) return true;
      const slack = attempt === 0 ? Math.min(rounding, rtol * largest) : 0;
      return !(size < Infinity && miss <= atol + rtol * size + slack && bend <= 0.01 * largest + rounding);
    });
  }
  const least =
    Float64Array.from(rest, (claim) => misses[claim])
      .toSorted()
      .at(-MOST_EXAMINED) ?? 0;
  return rest.filter((claim) => misses[claim] >= least).toSorted((a, b) => misses[b] - misses[a]);
}

function verdictOn(analytic: number, slope: Slope, { rtol, atol }: Tolerance): Dispute["verdict"] | "right" {
  const { kind, value, error } = slope;
  if (kind !== "smooth") return kind;
  const excess = Math.abs(analytic - value) - (atol + rtol * Math.abs(value));
  if (!(excess <= error))
    return error > ROUGH.share * Math.abs(value) && excess <= ROUGH.margin * error ? "noise" : "wrong";
  return error > Math.max(NOISE.share * Math.abs(value), NOISE.size, atol) ? "noise" : "right";
}

/** The claims that are wrong, or that cannot be judged. Outputs that are not finite are passed over. */
export function judge(line: Line, claims: Claims, tolerance: Tolerance): Dispute[] {
  const { slopes, gaugeAt } = claims;
  const open = range(slopes.length).filter((claim) => Number.isFinite(read(gaugeAt(claim), line.value)));
  const suspects = unconfirmed(line, claims, open, tolerance).slice(0, MOST_EXAMINED);
  if (suspects.length === 0) return [];
  return slopesAlong(line, suspects.map(gaugeAt)).flatMap((slope, k) => {
    const [claim, analytic] = [suspects[k], slopes[suspects[k]]];
    const verdict = verdictOn(analytic, slope, tolerance);
    return verdict === "right" ? [] : [{ claim, analytic, slope, verdict }];
  });
}
