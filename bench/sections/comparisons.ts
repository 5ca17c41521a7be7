/** The sections that run the same cases in several libraries. */
import { ALGORITHMS, FIELD, type AlgorithmName, type FieldName } from "../field/cases.js";
import type { LibraryId } from "../libraries/index.js";
import { comparison, type Layout, type Rivalry } from "../report/comparison.js";
import type { Result } from "../session.js";
import { caseOf, type Case, type ProgramName } from "../workloads/index.js";
import type { Section } from "./section.js";

interface Comparison extends Layout {
  readonly libraries: readonly LibraryId[];
  readonly cases: readonly Case[];
  /** Further cases, which only a GPU runs unasked. */
  readonly gpuCases?: readonly Case[];
  /** Whether it runs unasked only on the backends that compile for the CPU. */
  readonly isForCpu?: boolean;
}

function sectionOf(name: string, title: string, { cases, gpuCases = [], isForCpu, ...layout }: Comparison): Section {
  const all = [...cases, ...gpuCases];
  return {
    name,
    title,
    rows: all.map((row) => row.name),
    plan(session, picked) {
      const { backend, onGpu, isSoftware } = session.settings.device;
      const suited = isForCpu && backend !== "wasm" && backend !== "native" ? [] : onGpu ? all : cases;
      const rows = picked ? all.filter((row) => picked.includes(row.name)) : suited;
      const libraries = session.among(layout.libraries).filter(({ id }) => id !== "warm" || backend === "native");
      const run = async (): Promise<Result[]> => {
        const results: Result[] = [];
        for (const row of rows)
          results.push(await session.measure(isSoftware ? { ...row, sizes: row.reduced } : row, libraries));
        return results;
      };
      return { steps: rows.length * libraries.length, run: async () => comparison(await run(), libraries, layout) };
    },
  };
}

const NATIVE: Rivalry = { title: "vs JAX", name: "native JAX", rivals: ["jax"] };

const WITH_PEERS = {
  libraries: ["cotangent", "jax-js", "tfjs", "jax"],
  rivalries: [{ title: "vs best JS", name: "the faster JavaScript peer", rivals: ["jax-js", "tfjs"] }, NATIVE],
  unit: "ms",
  isFull: true,
} as const;

const casesOf = (...programs: ProgramName[]): Case[] => programs.map((program) => caseOf(program));

export const MAIN_CASES = casesOf(
  "jacobian",
  "spinGlass",
  "rangeMean",
  "gatherGrad",
  "mlpStep",
  "perExample",
  "matmul",
  "geluGrad",
  "hessianSmall",
);

export const workloads = sectionOf("workloads", "Workloads", {
  ...WITH_PEERS,
  cases: MAIN_CASES,
  gpuCases: [
    caseOf("matmul", { name: "matmul4096", sizes: [4096, 4096, 4096], reduced: [256, 256, 256] }),
    caseOf("mlpStep", { name: "mlpStepLarge", sizes: [4096, 1024, 2048, 2048, 16], reduced: [128, 64, 128, 128, 16] }),
  ],
});

export const field = sectionOf("field", "Field programs", {
  ...WITH_PEERS,
  libraries: ["cotangent", "warm", "jax"],
  rivalries: [NATIVE],
  isForCpu: true,
  cases: (Object.keys(FIELD) as FieldName[]).map((name) => ({ ...FIELD[name], name, program: name })),
});

export const algorithms = sectionOf("algorithms", "Algorithms", {
  ...WITH_PEERS,
  libraries: ["cotangent", "warm", "jax"],
  rivalries: [NATIVE],
  isForCpu: true,
  cases: (Object.keys(ALGORITHMS) as AlgorithmName[]).map((name) => ({ ...ALGORITHMS[name], name, program: name })),
});

export const loops = sectionOf("loops", "An indexed loop", {
  ...WITH_PEERS,
  libraries: ["cotangent", "by-hand", "jax"],
  rivalries: [{ title: "vs by hand", name: "the hand-written loop", rivals: ["by-hand"] }, NATIVE],
  cases: [
    caseOf("indexedLoop"),
    caseOf("indexedLoop", { name: "indexedLoop1M", sizes: [1_000_000], reduced: [1_000_000] }),
  ],
});

export const library = sectionOf("library", "Library functions", {
  ...WITH_PEERS,
  cases: casesOf("solve", "cholesky", "eigh", "svd", "normal", "sort", "convStep", "transformerStep"),
});

export const fourier = sectionOf("fourier", "Fourier transforms", {
  ...WITH_PEERS,
  cases: [
    caseOf("fft"),
    caseOf("fft", { name: "fftRows", sizes: [1000, 1000], reduced: [32, 100] }),
    caseOf("fft2"),
    caseOf("fft", { name: "fftPrime", sizes: [100_003], reduced: [1009] }),
  ],
});

export const layers = sectionOf("layers", "Image layers", {
  ...WITH_PEERS,
  libraries: ["cotangent", "tfjs", "jax"],
  rivalries: [{ title: "vs TensorFlow.js", name: "TensorFlow.js", rivals: ["tfjs"] }, NATIVE],
  isFull: false,
  cases: casesOf("depthwiseConv", "convTranspose", "maxPool", "maxPoolOverlapping", "resizeUp", "resizeDown"),
});

export const exported = sectionOf("export", "Exported to StableHLO", {
  ...WITH_PEERS,
  libraries: ["exported", "jax"],
  rivalries: [{ ...NATIVE, ours: "exported" }],
  isForCpu: true,
  cases: (["mlpStep", "convStep", "transformerStep"] as const).map((program) =>
    caseOf(program, { name: `${program}Exported` }),
  ),
});

export const calls = sectionOf("calls", "The cost of a call", {
  ...WITH_PEERS,
  unit: "µs",
  isFull: false,
  cases: casesOf("warmCall", "eagerCall"),
});
