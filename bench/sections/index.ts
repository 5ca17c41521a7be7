import { calls, library, loops, workloads } from "./comparisons.js";
import { imports, memory } from "./footprint.js";
import type { Section } from "./section.js";
import { sizes } from "./sizes.js";

export const SECTIONS: readonly Section[] = [workloads, loops, library, calls, sizes, imports, memory];
