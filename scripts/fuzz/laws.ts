/** What must hold of every program. Each law throws where it does not. */
import { array, astype, concatenate, currentBackend, grad, jacfwd, jacrev, jit, reshape, slice } from "cotangent";
import { stack, useBackend, type BackendName, type NDArray } from "cotangent";
import { checkBackends, checkVmap, verifyGrads, type Program, type ProgramOptions } from "cotangent/props";

export interface Law {
  /** The kinds of program to draw, in equal shares. */
  readonly programs: readonly ProgramOptions[];
  readonly check: (program: Program) => Promise<void>;
}

const SINGLE = ["float32", "int32", "uint32", "bool"] as const;
const DOUBLE = ["float64", "int32", "bool"] as const;
const COMPLEX = ["float32", "complex64", "int32", "bool"] as const;
const NARROW = ["float16", "bfloat16", "float32", "int8", "uint8", "int32", "bool"] as const;
const RARER = [{ dtypes: COMPLEX }, { dtypes: NARROW }];
const MOST_ROWS = 6;

const isFloat = ({ dtype }: NDArray): boolean => dtype === "float32" || dtype === "float64";

async function onReference(check: () => unknown): Promise<void> {
  const before = currentBackend();
  await useBackend("reference");
  try {
    await check();
  } finally {
    await useBackend(before);
  }
}

/** Throws unless the elements agree to within this share of the largest. */
function expectClose(what: string, actual: NDArray, expected: NDArray, share: number): void {
  const [found, wanted] = [actual, expected].map((x) => Float64Array.from(x.dataSync()));
  const allowed = share * wanted.reduce((most, x) => (Number.isFinite(x) ? Math.max(most, Math.abs(x)) : most), 1);
  const odd = wanted.findIndex((x, i) => !(Object.is(x, found[i]) || Math.abs(x - found[i]) <= allowed));
  if (String(actual.shape) !== String(expected.shape) || actual.dtype !== expected.dtype || odd >= 0) {
    throw new Error(`${what}: element ${odd} of\n${String(actual)}\nshould be as in\n${String(expected)}`);
  }
}

/** A program whose results are all empty, or all lost in rounding, has nothing to check, which breaks no law. */
async function derivatives({ f, args }: Program, order: number): Promise<void> {
  const verdict = await verifyGrads(f, args, { order });
  if (verdict._tag === "Left" && verdict.left.kind !== "unchecked") throw new Error(verdict.left.message);
}

/** The Jacobian of a few of the program's results, by its first argument, in three ways. */
function jacobians({ f, args: [x, ...rest], modes }: Program): void {
  const rows = (first: NDArray): NDArray => {
    const floats = f(first, ...rest).filter(isFloat);
    const all = concatenate([...floats.map((y) => reshape(astype(y, "float64"), [y.size])), array([0])]);
    return slice(all, [0, null, Math.ceil(all.size / MOST_ROWS)]);
  };
  const ways = modes.map((mode) => (mode === "forward" ? jacfwd(rows)(x) : jacrev(rows)(x)));
  if (modes.includes("reverse")) {
    const gradient = jit(grad((first: NDArray, row: NDArray) => slice(rows(first), row)));
    const indices = Array.from({ length: ways[0].shape[0] }, (_, row) => array(row, { dtype: "int32" }));
    ways.push(stack(indices.map((row) => gradient(x, row) as NDArray)));
  }
  for (const way of ways.slice(1)) expectClose("the Jacobians differ", way, ways[0], 1e-9);
}

/** Batches every argument, and then only some, along different axes. */
async function batching({ f, args, argsFor }: Program): Promise<void> {
  const examples = [0, 1, 2].map(argsFor);
  const choices = args.length > 1 ? [-1, 0, args.length - 1] : [-1];
  for (const shared of choices) {
    const inAxes = args.map(({ ndim }, i) => (i === shared ? null : (i + shared + 1) % (ndim + 1)));
    const column = (i: number): NDArray[] => examples.map((example) => example[i]);
    const batch = inAxes.map((axis, i) => (axis === null ? args[i] : stack(column(i), { axis })));
    await checkVmap(f, batch, { inAxes });
  }
}

function compilation({ f, args }: Program): void {
  const [compiled, eager] = [jit(f)(...args) as NDArray[], f(...args)];
  eager.forEach((expected, i) => expectClose(`jit changes result ${i}`, compiled[i], expected, 0));
}

export const TRANSFORM_LAWS: Readonly<Record<string, Law>> = {
  "first-order": { programs: [{}, { dtypes: DOUBLE }, ...RARER], check: (program) => derivatives(program, 1) },
  "second-order": {
    programs: [
      { maxSteps: 6, maxSide: 3 },
      { maxSteps: 6, maxSide: 3, dtypes: COMPLEX },
    ],
    check: (program) => derivatives(program, 2),
  },
  jacobians: { programs: [{ dtypes: DOUBLE, maxSteps: 8 }], check: (program) => onReference(() => jacobians(program)) },
  vmap: { programs: [{}, {}, { edges: true }, ...RARER], check: (program) => onReference(() => batching(program)) },
  jit: { programs: [{}, { edges: true }, ...RARER], check: (program) => onReference(() => compilation(program)) },
};

/** The simplified and compiled program equals the reference interpreter's run of it as written. */
export function backendLaw(backend: BackendName): Law {
  const finite = [{ dtypes: SINGLE }, { dtypes: SINGLE, maxSide: 19 }, { maxSide: 9 }, ...RARER];
  const followsIeee = backend === "wasm" || backend === "native" || backend === "reference";
  return {
    programs: followsIeee ? [...finite, { edges: true, maxSide: 6 }] : finite,
    check: ({ f, args }) => checkBackends(f, args, { backends: [backend] }),
  };
}
