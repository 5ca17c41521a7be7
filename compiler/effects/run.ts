/**
 * Runs a graph that holds effects. The backend compiles the stretches between them, and never sees one, so no retry of
 * its own can repeat one. A loop or a branch that prints is stepped from here.
 */
import {
  deferredStorages,
  runElsewhere,
  runHere,
  type Backend,
  type Executable,
  type Launcher,
} from "../../core/backend.js";
import type { Elements } from "../../core/dtype.js";
import { isEffectful } from "../../core/effects.js";
import { AssertionError } from "../../core/errors.js";
import { Graph, type Node, type Variable } from "../../core/graph.js";
import { branchAt, condOperands, loopOperands, withCarry } from "../../core/parts.js";
import type { Op } from "../../core/primitive.js";
import { arrayText } from "../../core/print.js";
import { HostStorage, scalarTensor, Tensor, type Storage } from "../../core/tensor.js";
import { simplify } from "../simplify/simplify.js";

type Storages = readonly Storage[];

/** Work that yields each storage that it has to wait for. */
type Waiting<T> = Generator<Storage, T, void>;
type Task = (inputs: Storages, launch: Launcher) => Waiting<Storages>;

function* elementsOf(storage: Storage): Waiting<Elements> {
  if (!storage.peek()) yield storage;
  return storage.peek()!;
}

function* perform({ action, text }: Op<"effect">, types: readonly Variable[], operands: Storages): Waiting<Storages> {
  const flags = (yield* elementsOf(operands[0])).slice();
  const values: Elements[] = [];
  if (flags.includes(1)) for (const operand of operands.slice(1)) values.push((yield* elementsOf(operand)).slice());
  flags.forEach((fires, example) => {
    if (!fires) return;
    if (action === "assert") throw new AssertionError(text[values[0]?.[0] ?? 0]);
    const shown = values.map((elements, i) => {
      const [{ shape, dtype }, size] = [types[1 + i], elements.length / flags.length];
      const own = new HostStorage(elements.subarray(example * size, (example + 1) * size));
      return arrayText(new Tensor({ shape: shape.slice(types[0].shape.length), dtype }, own));
    });
    console.log("%s", text.map((part, i) => part + (shown[i] ?? "")).join(""));
  });
  return [scalarTensor(1, "bool").storage];
}

function nodeTask({ op, inputs }: Node, taskOf: (graph: Graph) => Task): Task {
  if (op.name === "effect") return (operands) => perform(op, inputs, operands);
  if (op.name === "cond") {
    const branches = op.branches.map(taskOf);
    return function* (operands, launch) {
      const { args, index } = condOperands(operands);
      return yield* branchAt(branches, (yield* elementsOf(index))[0])(args, launch);
    };
  }
  const loop = op as Op<"while">;
  const [test, body] = [loop.test, loop.body].map(taskOf);
  return function* (operands, launch) {
    let state = operands;
    while ((yield* elementsOf((yield* test(state, launch))[0]))[0])
      state = withCarry(loop, operands, yield* body(state, launch));
    return loopOperands(loop, state).carry;
  };
}

/** Each effectful node, and each stretch of other nodes as a graph from what it reads to what is read after it. */
function partsOf({ nodes, outputs }: Graph): (Node | Graph)[] {
  const stretches: Node[][] = [[]];
  for (const node of nodes) {
    if (isEffectful(node.op)) stretches.push([node], []);
    else stretches.at(-1)!.push(node);
  }
  const read = new Set(outputs);
  const parts = stretches.toReversed().flatMap((stretch): (Node | Graph)[] => {
    const made = new Set(stretch.flatMap((node) => node.outputs));
    const inputs = new Set(stretch.flatMap((node) => node.inputs).filter((input) => !made.has(input)));
    const wanted = [...made].filter((output) => read.has(output));
    for (const input of inputs) read.add(input);
    if (stretch.length === 1 && isEffectful(stretch[0].op)) return stretch;
    return wanted.length > 0 ? [new Graph([...inputs], stretch, wanted)] : [];
  });
  return parts.reverse();
}

/** Finishes at once if nothing has to be waited for. Otherwise a failure surfaces on reading a result. */
function drive(work: Waiting<Storages>, count: number): Storages {
  let next = work.next();
  if (next.done) return next.value;
  const rest = async (): Promise<Storages> => {
    for (; !next.done; next = work.next()) await next.value.load();
    return next.value;
  };
  return deferredStorages(count, rest());
}

/** For a graph whose only effectful nodes are effects, branches and `while` loops. */
export function compileWithEffects(root: Graph, backend: Backend): Executable {
  const executables: Executable[] = [];

  function stretchTask(graph: Graph): Task {
    const executable = backend.compile(simplify(graph));
    executables.push(executable);
    // oxlint-disable-next-line require-yield
    return function* (inputs, launch) {
      return launch(executable, inputs);
    };
  }

  function taskOf(graph: Graph): Task {
    const parts = partsOf(graph);
    const tasks = parts.map((part) => (part instanceof Graph ? stretchTask(part) : nodeTask(part, taskOf)));
    return function* (args, launch) {
      const storages = new Map(graph.inputs.map((input, i) => [input, args[i]]));
      const read = (variable: Variable): Storage => storages.get(variable)!;
      for (const [k, { inputs, outputs }] of parts.entries()) {
        (yield* tasks[k](inputs.map(read), launch)).forEach((result, i) => storages.set(outputs[i], result));
      }
      return graph.outputs.map(read);
    };
  }

  const task = taskOf(root);
  return {
    run: (inputs) => drive(task(inputs, runHere), root.outputs.length),
    runInBackground: (inputs) => drive(task(inputs, runElsewhere), root.outputs.length),
    build: async () => {
      await Promise.all(executables.flatMap(({ build }) => build?.() ?? []));
    },
    explain: () => {
      const parts = executables.map((executable) => executable.explain());
      const peakBytes = parts.reduce((total, part) => total + part.peakBytes, 0);
      return { backend: backend.name, kernels: parts.flatMap(({ kernels }) => kernels), peakBytes };
    },
  };
}
