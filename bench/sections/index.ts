import { algorithms, calls, exported, field, fourier, layers, library, loops, workloads } from "./comparisons.js";
import { decoding } from "./decoding.js";
import { imports, memory } from "./footprint.js";
import type { Section } from "./section.js";
import { serving } from "./serving.js";
import { sizes } from "./sizes.js";
import { solvers } from "./solvers.js";
import { updates } from "./updates.js";

export const SECTIONS: readonly Section[] = [
  workloads,
  field,
  algorithms,
  loops,
  updates,
  library,
  solvers,
  fourier,
  layers,
  decoding,
  exported,
  calls,
  serving,
  sizes,
  imports,
  memory,
];
