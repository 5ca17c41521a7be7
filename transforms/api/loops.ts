/** Loops as graph nodes: the body is traced, never unrolled. */
import { isInteger } from "../../core/dtype.js";
import { describeValue, DTypeError, ShapeError } from "../../core/errors.js";
import { runsOf } from "../../core/mask.js";
import { checkOperand, knownNumber, valueAs, valueOf, wrap, type Operand } from "../../core/operand.js";
import { add, apply, convert, iota, less } from "../../core/operations.js";
import { checkFlag, checkOptions } from "../../core/options.js";
import { MAX_SIZE, showType, type ArrayType } from "../../core/shape.js";
import { inline, traceClosure, type Value } from "../../core/trace.js";
import { leafPaths } from "../../core/tree.js";
import type { NDArray } from "../../core/ndarray.js";
import type { Annotated } from "../../core/types/agree.js";
import type { Tree } from "../../core/types/tree.js";
import type { NoOptions, Options } from "../../core/types/verdict.js";
import type {
  Adopted,
  AnnotationFault,
  BoundFault,
  Carried,
  CarryFault,
  Returned,
  Rows,
  RowsFault,
  ScalarFault,
  Scanned,
  StepFault,
} from "../types/control.js";
import type { Callback, Unless } from "../types/function.js";
import {
  checkFunction,
  checkPair,
  flattenArrays,
  invoke,
  leafTypeOf,
  rebuild,
  rebuildWithFlags,
  staged,
  valuesOf,
} from "./boundary.js";
import type { Flat, TreeFunction, TreeType } from "./boundary.js";
import * as control from "./control.js";
import { traceBody, type Body } from "./carry.js";
import { predicateOf } from "./cond.js";
import { refuseBranchOnFlag, withArguments } from "./flags.js";

export interface ScanOptions {
  /** The number of steps. Needed only where `xs` is `null`. */
  readonly length?: number;
  /** Whether to go from the last row to the first. `ys` stays in the order of `xs`. */
  readonly reverse?: boolean;
}

type Values = readonly Value[];

const INDEX: ArrayType = { shape: [], dtype: "int32" };

/** Up to this many steps the index comes from `iota`, whose range backends know. Beyond, a counter spares the memory. */
const MOST_LISTED_STEPS = 2 ** 20;

function checkSteps(caller: string, name: string, given: unknown): number | undefined {
  if (given === undefined || (typeof given === "number" && Number.isInteger(given) && given >= 0 && given <= MAX_SIZE))
    return given;
  throw new DTypeError(
    `${caller}: ${name} should be a whole number from 0 to ${MAX_SIZE}, but is ${describeValue(given)}`,
  );
}

function lengthOf({ def, leaves }: Flat, given: number | undefined): number {
  const describe = (i: number): string => `${leafPaths(def, "xs")[i]} is ${showType(leaves[i])}`;
  const scalar = leaves.findIndex(({ shape }) => shape.length === 0);
  if (scalar >= 0) throw new ShapeError(`scan: ${describe(scalar)}, which has no axis to scan over`);
  const length = given ?? leaves.at(0)?.shape[0];
  if (length === undefined)
    throw new ShapeError("scan: xs holds no array, so the option length must give the number of steps");
  const odd = leaves.findIndex(({ shape }) => shape[0] !== length);
  if (odd < 0) return length;
  const first = given === undefined ? describe(0) : `length is ${length}`;
  throw new ShapeError(`scan: lengths ${length} and ${leaves[odd].shape[0]} differ: ${first}, and ${describe(odd)}`);
}

/**
 * `[carry, ys]`: threads a carry through the rows of `xs`, where `f(carry, x)` gives `[carry, y]`, and stacks each `y`.
 * @example scan((total, x) => [add(total, x), total], 0, array([1, 2, 3])); // [6, [0, 1, 3]]
 */
export function scan<
  Init extends Tree,
  Xs extends Tree,
  R extends Tree,
  const O extends ScanOptions = NoOptions,
  OwnCarry = unknown,
  OwnRow = unknown,
  G = unknown,
>(
  f: Callback<[carry: Annotated<Carried<G, Init>, OwnCarry>, x: Annotated<Rows<G, Xs>, OwnRow>], R>,
  init: Unless<"scan", StepFault<G, Init, R> | AnnotationFault<G, [OwnCarry, OwnRow], [Init, Rows<G, Xs>]>, Init>,
  xs: Unless<"scan", RowsFault<G, Xs, O>, Xs>,
  options?: Options<G, "scan", O, ScanOptions>,
): Scanned<G, Init, Xs, R, O, OwnCarry>;
export function scan(f: TreeFunction, init: unknown, xs: unknown, options?: ScanOptions): unknown {
  checkFunction("scan", f);
  const given = checkOptions("scan", options, ["length", "reverse"]);
  const reverse = checkFlag("scan", "reverse", given.reverse);
  const rows = flattenArrays("scan", "xs", xs);
  const length = lengthOf(rows, checkSteps("scan", "length", given.length));
  const rowTypes = rows.leaves.map(({ shape, dtype }) => ({ shape: shape.slice(1), dtype }));
  return staged("scan", () => {
    let ys!: TreeType;
    const body = traceBody("scan", init, rowTypes, (carry, row) => {
      const [next, y] = checkPair("scan", "[carry, y]", invoke("scan", f, [carry, rebuild(rows, row)]));
      const flat = flattenArrays("scan", "y", y);
      ys = flat;
      return [next, valuesOf(flat)];
    });
    const [carry, stacks] = runsOf(
      control.bindScan(body, body.init, valuesOf(rows), { length, reverse }),
      body.init.length,
    );
    return [rebuildWithFlags(body.carry, carry), rebuild(ys, stacks)];
  });
}

export interface WhileOptions {
  /** The loop ends after this many steps at the latest, and then has reverse derivatives. It costs only the steps taken. */
  readonly maxSteps?: number | undefined;
}

const stepOf =
  ({ graph, captured }: Body) =>
  (carry: Values, ...rest: Values): Values =>
    inline(graph, [...captured, ...carry, ...rest]);

/**
 * The last carry of `while (test(carry)) carry = body(carry)`. It has reverse derivatives only with `maxSteps`.
 * @example whileLoop((x) => less(x, 100), (x) => mul(x, 2), 1); // 128
 * @example grad((x) => whileLoop((y) => less(y, 100), (y) => mul(y, x), x, { maxSteps: 50 }))(10); // 20
 */
export function whileLoop<Init extends Tree, Flag extends Operand, R extends Tree, Own = unknown, G = unknown>(
  test: Callback<[carry: Carried<G, Init>], Flag>,
  body: Callback<[carry: Annotated<Carried<G, Init>, Own>], R>,
  init: Unless<"whileLoop", CarryFault<G, Init, R> | ScalarFault<G, Flag, "the test's result">, Init>,
  options?: WhileOptions,
): Adopted<G, Init, Returned<G, R, Own, Init>>;
export function whileLoop(test: TreeFunction, body: TreeFunction, init: unknown, options?: WhileOptions): unknown {
  checkFunction("whileLoop", test, "test");
  checkFunction("whileLoop", body, "body");
  const maxSteps = checkSteps("whileLoop", "maxSteps", checkOptions("whileLoop", options, ["maxSteps"]).maxSteps);
  return staged("whileLoop", () => {
    const traced = traceBody("whileLoop", init, [], (carry) => [invoke("whileLoop", body, [carry]), []]);
    const asks = (carry: Values, type = traced.carry): Value =>
      predicateOf(
        "whileLoop",
        "the test's result",
        withArguments(type, carry, (tree) => invoke("whileLoop", test, [tree])),
      );
    refuseBranchOnFlag("whileLoop", traced.start, traced.carry.leaves, (leaves) =>
      traceClosure(leaves, (carry) => [asks(carry, { def: traced.carry.def, leaves })]),
    );
    const step = (carry: Values): Values => stepOf(traced)(carry);
    if (maxSteps === undefined) return rebuildWithFlags(traced.carry, control.whileLoop(asks, step, traced.init));
    const isRunning = (carry: Values, i: Value): Value => apply("and", less(i, maxSteps), asks(carry));
    return rebuildWithFlags(traced.carry, control.countedLoop(isRunning, step, traced.init, maxSteps).slice(1));
  });
}

/** A bound as an int32 value, and as a number if it is a plain one. */
function boundOf(name: string, given: unknown): [Value, number | undefined] {
  const bound = checkOperand("foriLoop", given, name);
  const [type, known] = [leafTypeOf(bound), knownNumber(bound)];
  if (type.shape.length > 0) throw new ShapeError(`foriLoop: ${name} should be a scalar, but is ${showType(type)}`);
  // A number computed from the arguments of `jit` cannot be checked, so it bounds the index as it would in JavaScript.
  if (known === undefined && type.weakness && !type.weakness.parameter)
    return [convert(apply("ceil", valueOf(bound)), "int32"), known];
  if (known === undefined ? type.weakness || isInteger(type.dtype) : Number.isInteger(known)) {
    return [valueAs("foriLoop", bound, "int32"), known];
  }
  throw new DTypeError(`foriLoop: ${name} should be a whole number, but is ${known ?? showType(type)}`);
}

/**
 * The last carry of `for (i = lo; i < hi; i++) carry = body(i, carry)`, with `i` an int32 scalar. It has reverse
 * derivatives too where the bounds are plain numbers.
 * @example foriLoop(1, 5, (i, product) => mul(product, i), 1); // 24
 */
export function foriLoop<
  Lo extends Operand,
  Hi extends Operand,
  Init extends Tree,
  R extends Tree,
  Own = unknown,
  G = unknown,
>(
  lo: Unless<"foriLoop", BoundFault<G, Lo, "lo">, Lo>,
  hi: Unless<"foriLoop", BoundFault<G, Hi, "hi">, Hi>,
  body: Callback<[i: NDArray<[], "int32">, carry: Annotated<Carried<G, Init>, Own>], R>,
  init: Unless<"foriLoop", CarryFault<G, Init, R>, Init>,
): Adopted<G, Init, Returned<G, R, Own, Init>>;
export function foriLoop(lo: unknown, hi: unknown, body: TreeFunction, init: unknown): unknown {
  checkFunction("foriLoop", body, "body");
  return staged("foriLoop", () => {
    const [[start, first], [stop, end]] = [boundOf("lo", lo), boundOf("hi", hi)];
    const length = first === undefined || end === undefined ? undefined : Math.max(0, end - first);
    const traced = traceBody("foriLoop", init, [INDEX], (carry, [i]) => [
      invoke("foriLoop", body, [wrap(i), carry]),
      [],
    ]);
    const step = ([i, ...carry]: Values): Values => [add(i, 1), ...stepOf(traced)(carry, i)];
    const counted = [start, ...traced.init];
    if (length === undefined)
      return rebuildWithFlags(traced.carry, control.whileLoop(([i]) => less(i, stop), step, counted).slice(1));
    const extent = { length, reverse: false };
    if (length > MOST_LISTED_STEPS)
      return rebuildWithFlags(traced.carry, control.scan(step, counted, [], extent).slice(1));
    return rebuildWithFlags(traced.carry, control.bindScan(traced, traced.init, [add(iota(length), start)], extent));
  });
}
