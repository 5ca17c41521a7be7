/**
 * A call that updates a few elements of a large argument costs those elements. Its plan writes to the argument itself
 * and keeps a journal (`journal.ts`), and the journal's patch then makes the result a new version of the argument.
 */
import { once } from "../../core/cache.js";
import type { Graph } from "../../core/graph.js";
import { basesIn, overwrittenBy } from "../../core/order.js";
import { sizeOf } from "../../core/shape.js";
import { HostStorage, updatable, type Storage } from "../../core/tensor.js";
import { type Plan, type Target } from "../../compiler/lower/index.js";
import { lowerPrepared } from "../../compiler/passes.js";
import type { Run } from "./index.js";
import { journaled, type Journaled } from "./journal.js";

/** An argument with fewer elements is copied in the time that a journal takes. */
const LEAST_SIZE = 2 ** 13;

/** A journal has room for this many iterations of a `while`, and for this many times more after each overflow. */
const FIRST_ITERATIONS = 64;
const GROWTH = 16;

export interface Compiled {
  readonly run: Run;
  /** The plan of the next call. */
  readonly plan: () => Plan;
  /** Whether that plan may write to an input. */
  readonly isInPlace: boolean;
}

/** The argument with elements that are the call's to write to. One that is passed twice is copied. */
function writable(args: readonly Storage[], index: number): HostStorage {
  const storage = updatable(args[index]);
  const elements = storage.writable();
  const isShared = args.some(
    (other, i) => i !== index && (other.parkable?.()?.holds(elements) ?? other.peek() === elements),
  );
  return isShared ? writable(args.with(index, new HostStorage(elements)), index) : storage;
}

/** The results, or `undefined` if a journal overflowed. */
function runJournaled(
  { outputs, written, overflow }: Journaled,
  run: Run,
  inputs: readonly Storage[],
): Storage[] | undefined {
  const args = [...inputs];
  for (const { input } of written) args[input] = writable(args, input);
  const results = run(args);
  if (overflow !== undefined && results[overflow].peek()![0]) return undefined;
  const finished = results.slice(0, outputs);
  for (const { input, results: positions, patch, length } of written) {
    if (positions.length === 0) continue;
    const [count, starts, values] = [results[patch].peek()![0], results[patch + 1].peek()!, results[patch + 2].peek()!];
    const version = updatable(args[input]).updated(
      count === starts.length
        ? { starts, values }
        : { starts: starts.slice(0, count), values: values.slice(0, count * length) },
    );
    for (const position of positions) finished[position] = version;
  }
  return finished;
}

/** Lowers a prepared graph, and loads it on its first run. */
export function updatingInPlace(graph: Graph, target: Target, load: (plan: Plan) => Run): Compiled {
  const overwritten = new Set(graph.nodes.flatMap(overwrittenBy).map(basesIn(graph)));
  const owned = graph.inputs.map((input) => overwritten.has(input) && sizeOf(input.shape) >= LEAST_SIZE);
  const lowered = lowerPrepared(graph, target, (input) => owned[input]);

  const withRoomFor = (
    iterations: number,
  ): { readonly form: Journaled; readonly run: () => Run; readonly iterations: number } => {
    const form = journaled(lowered, owned, iterations);
    return { form, run: once(() => load(form.plan)), iterations };
  };
  let current = withRoomFor(FIRST_ITERATIONS);
  const run: Run = (inputs) => {
    if (current.form.written.length === 0) return current.run()(inputs);
    const results = runJournaled(current.form, current.run(), inputs);
    if (results) return results;
    current = withRoomFor(current.iterations * GROWTH);
    return run(inputs);
  };
  return { run, plan: () => current.form.plan, isInPlace: owned.includes(true) };
}
