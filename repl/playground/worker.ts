/** Runs the editor's program, and looks inside its last expression on request. */
import { explain, makeGraph, NDArray, toDot, toSource, useBackend } from "cotangent";
import { chartOf, isSparse, type Item } from "../chart.js";
import { compileProgram, type Quoted } from "../language/compile.js";
import { installRuntime } from "../language/runtime.js";
import { lineOf, ready, showDuration, showError, showValue, type Display } from "../show.js";
import { callOf, subjectOf, summaryOf, type Runner, type Subject } from "../subject.js";
import { inspect } from "./inspect.js";
import { TYPE_MARK, type Outcome, type Reply, type Request, type ViewName, type Views } from "./protocol.js";

const FILENAME = "playground.ts";
const RESOLUTION = { columns: 256, rows: 256 };
const MOST_DRAWN = 400;
const MOST_LOGS = 1000;
const DISPLAY: Display = { inspect, dim: (text) => TYPE_MARK + text + TYPE_MARK };

/** The page stops this worker as a whole. */
const directly: Runner = (work) => work();
const reply = (message: Reply): void => postMessage(message);

interface Last {
  readonly quoted: Quoted;
  readonly call: Subject | undefined;
  readonly value: unknown;
}

let last: Last | undefined;
let [logs, logCount] = [Promise.resolve(), 0];

/** A line waits only for arrays that are still on a device, so that a long loop shows its progress. */
function log(...values: unknown[]): void {
  if (++logCount > MOST_LOGS) return;
  const shown = values.map((value) => (typeof value === "string" ? value : showValue(value, DISPLAY)));
  const text = logCount === MOST_LOGS ? ["Further lines are left out."] : shown;
  logs = Promise.all([logs, ...text]).then(([, ...parts]) => reply({ kind: "log", text: parts.join(" ") }));
}

async function run({ source, backend }: Request & { kind: "run" }): Promise<Outcome> {
  [last, logs, logCount] = [undefined, Promise.resolve(), 0];
  await useBackend(backend);
  const script = `${compileProgram(source, { quotesLast: true })}\n//# sourceURL=${FILENAME}`;
  const start = performance.now();
  // oxlint-disable-next-line no-eval -- running the user's program is this worker's job
  const written = (await globalThis.eval(script)) as Quoted | undefined;
  const call = written && (await callOf(written, directly));
  const value: unknown = await (call ? call.f(...call.args) : written?.value());
  await ready(value);
  const elapsed = showDuration(performance.now() - start);
  if (!written || value === undefined) return { expression: "", value: "", elapsed };
  last = { quoted: written, call, value };
  return { expression: written.source, value: await showValue(value, DISPLAY), elapsed };
}

function lastExpression(): Last {
  if (last) return last;
  throw new TypeError("End the program with an expression, such as grad(f)(x), to see it here.");
}

const subject = (): Promise<Subject> => subjectOf(lastExpression().quoted, directly, lastExpression().call);

const isNumber = (x: unknown): boolean => typeof x === "number" || (x instanceof NDArray && x.ndim === 0);

/** The parts of a list or an object, each under its key. */
const partsOf = (value: object): Item[] =>
  Object.entries(value).map(([label, part]: [string, unknown]) => ({ label, value: part }));

/** A function of one number is drawn over a range. Of a result with parts, the first matrix is drawn, or else the lines. */
function plotted({ quoted, call, value }: Last): Item[] {
  if (isSparse(value)) return [{ label: quoted.source, value }];
  const parts = value instanceof NDArray || typeof value !== "object" || value === null ? [] : partsOf(value);
  const holdsOnlyNumbers = parts.every((part) => isNumber(part.value));
  if (quoted.call && call?.args.length === 1 && isNumber(call.args[0]) && holdsOnlyNumbers) {
    if (isNumber(value)) return [{ label: quoted.call.name, value: call.f }];
    if (parts.length > 0) return parts.map(({ label }) => ({ label, value: (x: never) => call.f(x)[label] }));
  }
  if (holdsOnlyNumbers) return [{ label: quoted.source, value }];
  if (parts.some((part) => typeof part.value === "function")) return parts;
  const matrix = parts.find((part) => isSparse(part.value) || (part.value instanceof NDArray && part.value.ndim > 1));
  return matrix ? [matrix] : parts.filter((part) => !isNumber(part.value));
}

const VIEWS: { readonly [V in ViewName]: () => Promise<Views[V]> } = {
  plot: () => chartOf(plotted(lastExpression()), RESOLUTION, directly),
  graph: async () => {
    const { f, args } = await subject();
    const { size } = makeGraph(f)(...args);
    if (size > MOST_DRAWN) throw new RangeError(`${size} operations are too many to draw; Source lists them.`);
    const graphviz = await (await import("@viz-js/viz")).instance();
    return {
      size,
      svg: graphviz.renderString(toDot(f)(...args), { format: "svg", graphAttributes: { bgcolor: "none" } }),
    };
  },
  source: () => subject().then(({ f, args }) => toSource(f)(...args)),
  kernels: async () => {
    const { f, args } = await subject();
    const explanation = explain(f)(...args);
    return { ...explanation, summary: summaryOf(explanation) };
  },
};

async function answer(request: Request): Promise<Reply> {
  try {
    return { kind: "answer", answer: await (request.kind === "run" ? run(request) : VIEWS[request.kind]()) };
  } catch (error) {
    const message = request.kind !== "run" && error instanceof Error ? error.message : showError(error, DISPLAY);
    const line = error instanceof SyntaxError ? Number(/\((\d+):\d+\)$/.exec(message)?.[1]) : lineOf(error, FILENAME);
    return { kind: "fault", message, line: line || undefined };
  } finally {
    await logs.catch(() => {});
  }
}

installRuntime({
  load: (specifier) => Promise.reject(new TypeError(`The playground can import only cotangent, not "${specifier}"`)),
  meta: { url: location.href },
});
Object.assign(console, { log, info: log, warn: log, error: log });
addEventListener("message", ({ data }: MessageEvent<Request>) => void answer(data).then(reply));
