/** Holds a backend to the conformance cases, with one vitest test for each kind of case. */
import * as cotangent from "cotangent";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { TIERS } from "../../backends/host/index.js";
import { failureOf, type Case, type FloatDType, type Mode } from "./check.js";

export type Suite = "core" | "control" | "more-control" | "library" | "everyday" | "spectral";

/** Which cases to run. */
export interface Selection {
  /** float32 by default. */
  readonly dtype?: FloatDType;
  /** All by default. */
  readonly suites?: readonly Suite[];
  /** Leaves out the cases that depend on NaN, infinity or -0. */
  readonly skipIeee?: boolean;
  /** The share of cases to run, from 0 to 1, chosen by a hash of the id. `CONFORMANCE_ALL=1` runs them all. */
  readonly sample?: number;
}

export interface Run extends Selection {
  readonly backend: cotangent.BackendName;
  /** Both by default. */
  readonly modes?: readonly Mode[];
  /** Turns the interpreter tier off, so that even the smallest operation is run by a kernel. */
  readonly kernelsOnly?: boolean;
}

const MOST_REPORTED = 20;

const readSuite = (suite: Suite): Case[] =>
  readFileSync(new URL(`cases/${suite}.jsonl`, import.meta.url), "utf8")
    .trimEnd()
    .split("\n")
    .map((line): Case => JSON.parse(line));

function isSampled(id: string, sample: number): boolean {
  const { CONFORMANCE_ALL, CONFORMANCE_ONLY } = process.env;
  if (CONFORMANCE_ONLY) return id.includes(CONFORMANCE_ONLY);
  return CONFORMANCE_ALL === "1" || createHash("sha256").update(id).digest().readUInt32BE() < sample * 2 ** 32;
}

export function selectCases(selection: Selection): Case[] {
  const {
    dtype = "float32",
    suites = ["core", "control", "more-control", "library", "everyday", "spectral"],
    skipIeee = false,
    sample = 1,
  } = selection;
  return suites.flatMap(readSuite).filter(({ id, ieee, float32Only, float64Only }) => {
    const isForOtherDType = dtype === "float32" ? float64Only : float32Only;
    return !isForOtherDType && !(skipIeee && ieee) && isSampled(id, sample);
  });
}

async function failuresOf(cases: readonly Case[], dtype: FloatDType, modes: readonly Mode[]): Promise<string[]> {
  const failures: string[] = [];
  for (const testCase of cases) {
    for (const mode of modes.filter((how) => how === "eager" || !testCase.eagerOnly)) {
      const failure = await failureOf(testCase, cotangent, dtype, mode);
      if (failure) failures.push(`${testCase.id} (${mode}): ${failure}\n  ${testCase.source}`);
    }
  }
  return failures;
}

/** An id opens with the transform that the case applies: `value`, `vjp`, `vmap` and so on. */
const kindOf = ({ id }: Case): string => id.split("/")[0];

/** Declares the tests. The backend is the default while they run. */
export function describeConformance({
  backend,
  modes = ["eager", "jit"],
  kernelsOnly = false,
  ...selection
}: Run): void {
  const { dtype = "float32" } = selection;
  const cases = selectCases(selection);
  describe.skipIf(cases.length === 0)(
    `conformance of ${backend} in ${dtype}${kernelsOnly ? ", by kernels only" : ""}`,
    () => {
      let before: cotangent.BackendName;
      beforeAll(() => {
        before = cotangent.currentBackend();
        TIERS.interprets = !kernelsOnly;
        return cotangent.useBackend(backend);
      });
      afterAll(() => {
        TIERS.interprets = true;
        return cotangent.useBackend(before);
      });

      for (const kind of new Set(cases.map(kindOf))) {
        const group = cases.filter((testCase) => kindOf(testCase) === kind);
        test(`${kind}: ${group.length} cases agree with JAX`, async () => {
          const failures = await failuresOf(group, dtype, modes);
          expect(failures.length, `\n${failures.slice(0, MOST_REPORTED).join("\n")}\nfailures`).toBe(0);
        });
      }
    },
  );
}
