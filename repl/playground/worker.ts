/** Runs one program, and looks inside its last expression on request. */
import { currentBackend, explain, makeGraph, toDot, toSource, useBackend, type BackendName } from "cotangent";
import { compileProgram, type Quoted } from "../language/compile.js";
import { installRuntime } from "../language/runtime.js";
import { lineOf, ready, showDuration, showError, showValue, type Display } from "../show.js";
import { callOf, subjectOf, summaryOf, type Runner, type Subject } from "../subject.js";
import { inspect } from "./inspect.js";
import { captureConsole } from "./log.js";
import { chartOfLast, type Last } from "./plotted.js";
import {
  TYPE_MARK,
  type Examination,
  type Outcome,
  type Reply,
  type Request,
  type Task,
  type ViewName,
  type Views,
} from "./protocol.js";

const FILENAME = "playground.ts";
const MOST_DRAWN = 600;
/** Graphviz is slow to perfect a graph of more operations, which gets few passes and straight edges instead. */
const MOST_POLISHED = 150;
const ROUGH_LAYOUT = { nslimit: 1, nslimit1: 1, mclimit: 0.1, splines: "line" };
/** Enough to reach the program's own frame from the depths of nested transforms. */
const STACK_FRAMES = 400;
const DISPLAY: Display = { inspect, dim: (text) => TYPE_MARK + text + TYPE_MARK, scrolls: true };

/** The page stops this worker as a whole. */
const directly: Runner = (work) => work();
const reply = (message: Reply): void => postMessage(message);
const logsSent = captureConsole(DISPLAY, (text) => reply({ kind: "log", text }));

/** The last expression, from when the statements before it have run. */
let quoted: Quoted | undefined;
let last: Last | undefined;

async function run({ source, backend }: Task): Promise<Outcome> {
  await useBackend(backend);
  const script = `${compileProgram(source, { quotesLast: true })}\n//# sourceURL=${FILENAME}`;
  const start = performance.now();
  // oxlint-disable-next-line no-eval -- running the user's program is this worker's job
  quoted = (await globalThis.eval(script)) as Quoted | undefined;
  const call = quoted && (await callOf(quoted, directly));
  const value: unknown = await (call ? call.f(...call.args) : quoted?.value());
  await ready(value);
  const facts = { backend: currentBackend(), elapsed: showDuration(performance.now() - start) };
  if (!quoted || value === undefined) return { ...facts, expression: "", value: "" };
  last = { quoted, call, value };
  return { ...facts, expression: quoted.source, value: await showValue(value, DISPLAY) };
}

function lastExpression(): Last {
  if (last) return last;
  throw new TypeError("End the program with an expression, such as grad(f)(x), to see it here.");
}

const subject = (): Promise<Subject> => subjectOf(lastExpression().quoted, directly, lastExpression().call);

const VIEWS: { readonly [V in ViewName]: () => Promise<Views[V]> } = {
  plot: () => chartOfLast(lastExpression(), directly),
  graph: async () => {
    const { f, args } = await subject();
    const { size } = makeGraph(f)(...args);
    if (size > MOST_DRAWN) throw new RangeError(`${size} operations are too many to draw; Source lists them.`);
    const graphviz = await (await import("@viz-js/viz")).instance();
    const graphAttributes = { bgcolor: "none", ...(size > MOST_POLISHED ? ROUGH_LAYOUT : {}) };
    return { size, svg: graphviz.renderString(toDot(f)(...args), { format: "svg", graphAttributes }) };
  },
  source: () => subject().then(({ f, args }) => toSource(f)(...args)),
  kernels: async () => {
    const { f, args } = await subject();
    const explanation = explain(f)(...args);
    return { ...explanation, summary: summaryOf(explanation) };
  },
};

async function examination(backend: BackendName): Promise<Examination> {
  const { examine, isFaulty, showFinding } = await import("../doctor/examine.js");
  const finding = await examine(backend);
  return { text: showFinding(finding), isFaulty: isFaulty(finding) };
}

/** The last expression is called from here, so its own frame is on no stack. */
function lineOfFault(error: unknown): number | undefined {
  const place = error instanceof SyntaxError ? /\((\d+):\d+\)$/.exec(error.message) : null;
  return place ? Number(place[1]) : (lineOf(error, FILENAME) ?? quoted?.line);
}

async function answer(request: Request): Promise<Reply> {
  try {
    if (request.kind === "examine") return { kind: "answer", answer: await examination(request.backend) };
    return { kind: "answer", answer: await (request.kind === "run" ? run(request) : VIEWS[request.kind]()) };
  } catch (error) {
    const message = request.kind !== "run" && error instanceof Error ? error.message : showError(error, DISPLAY);
    return { kind: "fault", message, line: lineOfFault(error) };
  } finally {
    await logsSent().catch(() => {});
  }
}

Error.stackTraceLimit = STACK_FRAMES;
installRuntime({
  load: (specifier) => Promise.reject(new TypeError(`The playground can import only cotangent, not "${specifier}"`)),
  meta: { url: location.href },
});
addEventListener("message", ({ data }: MessageEvent<Request>) => void answer(data).then(reply));
