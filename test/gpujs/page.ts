/** What the browser tests run inside the page. */
import * as cotangent from "cotangent";
import { arbProgram } from "cotangent/props";
import { assert, asyncProperty, oneof } from "fast-check";
import { backendLaw } from "../../scripts/fuzz/laws.js";
import { failureOf, type Case, type Mode } from "../conformance/check.js";
import { KERNELS } from "./kernels.js";
import { TRAPS } from "./traps.js";

const contexts: WebGL2RenderingContext[] = [];
const calls = { createTexture: 0, texSubImage2D: 0, readPixels: 0, createProgram: 0 };

for (const name of Object.keys(calls) as (keyof typeof calls)[]) {
  const original: unknown = Reflect.get(WebGL2RenderingContext.prototype, name);
  Reflect.set(WebGL2RenderingContext.prototype, name, function (this: WebGL2RenderingContext, ...args: unknown[]) {
    calls[name]++;
    if (!contexts.includes(this)) contexts.push(this);
    return Reflect.apply(original as () => unknown, this, args);
  });
}

const inPage = {
  ct: cotangent,
  nativeGpu: Reflect.get(globalThis, "GPU") as unknown,
  /** The WebGL contexts that have been used, oldest first. */
  contexts,
  check: (name: string, backend: cotangent.BackendName) => ({ ...TRAPS, ...KERNELS })[name](backend),

  /** How often WebGL was asked for each thing while `work` ran. */
  async count(work: () => unknown): Promise<typeof calls> {
    Object.assign(calls, { createTexture: 0, texSubImage2D: 0, readPixels: 0, createProgram: 0 });
    await work();
    return { ...calls };
  },

  /** Random programs, as `npm run fuzz` makes for the backends of Node. */
  async fuzz(seed: number, numRuns: number): Promise<void> {
    const { programs, check } = backendLaw("gpujs:webgl2");
    await assert(asyncProperty(oneof(...programs.map((options) => arbProgram(options))), check), {
      seed,
      numRuns,
      endOnFailure: true,
      includeErrorInReport: true,
    });
  },

  async failuresOf(cases: readonly Case[], mode: Mode): Promise<string[]> {
    const failures: string[] = [];
    for (const testCase of cases.filter(({ eagerOnly }) => mode === "eager" || !eagerOnly)) {
      const failure = await failureOf(testCase, cotangent, "float32", mode);
      if (failure) failures.push(`${testCase.id}: ${failure}`);
    }
    return failures;
  },
};

declare global {
  const page: typeof inPage;
}

Object.assign(globalThis, { page: inPage });
