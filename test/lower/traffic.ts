import { backendNamed } from "../../core/backend.js";
import { sizeOf } from "../../core/shape.js";
import { legalise } from "../../compiler/legalise/index.js";
import { bytesIn, CPU_TARGET, loadsOf } from "../../compiler/lower/index.js";
import { lower } from "../../compiler/passes.js";
import { traceExample } from "../../transforms/api/inspect.js";
import { CALL, compileProgram } from "../../transforms/stage/stage.js";

/** The plan that a backend with this target is given for a call. */
export function planOf(f, args, target = CPU_TARGET) {
  let plan;
  const compile = (graph) => {
    plan = lower(legalise(graph), target);
    return backendNamed("planOf", "reference").compile(graph);
  };
  const [call, traced] = traceExample("planOf", f, args);
  compileProgram(traced, call.leaves, CALL, { name: "reference", compile });
  return plan;
}

const total = (numbers) => numbers.reduce((a, b) => a + b, 0);

/** The bytes that steps load and store, taking the dearer side of each branch and one turn of each `while`. */
export const bytesMoved = (steps) => total(steps.map(bytesMovedBy));

function bytesMovedBy(step) {
  switch (step.kind) {
    case "repeat":
      return (
        step.count * (bytesMoved(step.body) + total([...step.reads, ...step.writes].map(({ row }) => 2 * bytesIn(row))))
      );
    case "while":
      return bytesMoved(step.test) + bytesMoved(step.body);
    case "branch":
      return Math.max(bytesMoved(step.onTrue), bytesMoved(step.onFalse));
    case "sort":
    case "cumulate":
      return 2 * bytesIn(step.source);
    default:
      return (
        sizeOf(step.extents) *
        total([step.target, ...loadsOf(step)].map(({ buffer }) => bytesIn({ ...buffer, size: 1 })))
      );
  }
}
