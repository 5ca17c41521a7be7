/** A traced function as a StableHLO module. */
import { finish, inKernelDTypes } from "../../compiler/passes.js";
import { isComplex } from "../../core/dtype.js";
import { pruneTo } from "../../core/prune.js";
import { borrow } from "../../core/read.js";
import { repeated } from "../../core/shape.js";
import { leafPaths } from "../../core/tree.js";
import { checkFunction, type TreeFunction } from "../../transforms/api/boundary.js";
import { traceExample } from "../../transforms/api/inspect.js";
import type { Arguments, ParametersOf, Traceable } from "../../transforms/types/function.js";
import { CLAIMS } from "./claims.js";
import { fromPairs, toPairs } from "./complex.js";
import { expanded } from "./expand.js";
import { writeGraph } from "./primitives.js";
import { stringText, typeText, Writer } from "./text.js";

const CALLER = "toStableHLO";

/**
 * StableHLO text for `f` as traced at example arguments. Its `main` takes the leaves of the arguments and gives those
 * of the result, in the order of `tree.leaves`. The arrays that `f` closes over are written in.
 * @example toStableHLO(grad((x) => sum(sin(x))))(zeros([3]));
 */
export function toStableHLO<F extends Traceable, G = unknown>(
  f: F,
): (...args: Arguments<G, ParametersOf<G, F>>) => string;
export function toStableHLO(f: TreeFunction): (...args: unknown[]) => string {
  checkFunction(CALLER, f);
  return (...args) => {
    const [call, traced] = traceExample(CALLER, f, args);
    const { graph: finished, captured: held } = finish(traced.graph, ({ label }) => Object.hasOwn(CLAIMS, label));
    const { graph, reads } = pruneTo(expanded(inKernelDTypes(finished)), repeated(finished.outputs.length, true));

    const w = new Writer();
    const parameters = call.leaves.map((type) => w.fresh(type));
    const constants = [...held, ...traced.captured].map((value, i) =>
      reads[i] ? w.constant(graph.inputs[i], borrow(CALLER, value)) : w.fresh(value),
    );
    const given = parameters.map((x) => (isComplex(x.dtype) ? toPairs(w, x) : x));
    const results = writeGraph(w, graph, [...constants, ...given]).map((x, i) =>
      isComplex(finished.outputs[i].dtype) ? fromPairs(w, x) : x,
    );

    const labelled = (texts: readonly string[], paths: readonly string[]): string =>
      texts.map((text, i) => `${text} {cotangent.path = ${stringText(paths[i])}}`).join(", ");
    const takes = labelled(
      parameters.map((x) => `${x.name}: ${typeText(x)}`),
      leafPaths(call.def, "args"),
    );
    const gives = labelled(results.map(typeText), leafPaths(traced.result.def, "result"));
    const returned = `${results.map(({ name }) => name).join(", ")}) : (${results.map(typeText).join(", ")}) -> ()`;
    return [
      "module @cotangent {",
      `  func.func public @main(${takes}) -> (${gives}) {`,
      ...w.lines,
      `    "func.return"(${returned}`,
      "  }",
      "}\n",
    ].join("\n");
  };
}
