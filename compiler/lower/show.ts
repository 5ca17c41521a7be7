/** A kernel as a few lines of pseudo-code, for people to read beside what a backend makes of it. */
import { showNumber } from "../../core/graph-text.js";
import type { ScalarFunction } from "../../core/scalar.js";
import { exprsOf, inOrder } from "./inspect.js";
import type { Address, Buffer, Expr, Kernel, LoopKernel } from "./plan.js";

const OPERATORS: Partial<Record<ScalarFunction, string>> = {
  add: "+",
  sub: "-",
  mul: "*",
  div: "/",
  less: "<",
  lessEqual: "<=",
  equal: "==",
  notEqual: "!=",
};

function showLoops(kernel: LoopKernel): string[] {
  const names = new Map<Expr | Buffer, string>([[kernel.target.buffer, "out"]]);
  let [reads, locals] = [0, 0];
  const place = ({ buffer, offset, strides, dynamic }: Address): string => {
    if (!names.has(buffer)) names.set(buffer, `in${reads++}`);
    const moves = strides.flatMap((stride, axis) =>
      stride === 0 ? [] : [stride === 1 ? `i${axis}` : `${stride} * i${axis}`],
    );
    const terms = [...moves, ...(dynamic ? [names.get(dynamic)] : []), ...(offset === 0 ? [] : [offset])];
    return `${names.get(buffer)}[${terms.join(" + ") || "0"}]`;
  };
  const lines =
    kernel.extents.length === 0
      ? []
      : [`for ${kernel.extents.map((extent, axis) => `i${axis} < ${extent}`).join(", ")}`];
  const say = (line: string): number => lines.push(`  ${line}`);
  const local = (text: string): string => (say(`t${locals} = ${text}`), `t${locals++}`);
  const nameOf = (expr: Expr): string => {
    if (expr.kind === "literal")
      return showNumber(expr.dtype === "float32" ? Number(expr.value.toPrecision(7)) : expr.value);
    if (expr.kind === "index") return `i${expr.axis}`;
    if (expr.kind === "load") return place(expr.address);
    if (expr.kind === "convert") return local(`${expr.dtype}(${names.get(expr.arg)})`);
    if (expr.kind === "total") return local(showTotal());
    const [args, operator] = [expr.args.map((arg) => names.get(arg)), OPERATORS[expr.fn]];
    return local(operator ? args.join(` ${operator} `) : `${expr.fn}(${args.join(", ")})`);
  };
  const showTotal = (): string => {
    const over = (first: number): string =>
      kernel.extents
        .map((_, axis) => `i${axis}`)
        .slice(first)
        .join(", ");
    if (kernel.kind === "reduce") return `${kernel.combine} over ${over(kernel.kept)} of ${names.get(kernel.term)}`;
    return kernel.kind === "contract"
      ? `sum over ${over(kernel.roles.indexOf("inner"))} of ${place(kernel.left)} * ${place(kernel.right)}`
      : "";
  };
  for (const expr of inOrder(exprsOf(kernel))) names.set(expr, nameOf(expr));
  const [target, value] = [place(kernel.target), names.get(kernel.value)];
  if (kernel.kind !== "scatter") say(`${target} = ${value}`);
  else
    say(
      `${kernel.guard ? `if ${names.get(kernel.guard)}: ` : ""}${target} = ${kernel.combine === "set" ? value : `${kernel.combine}(${target}, ${value})`}`,
    );
  return lines;
}

export function showKernel(kernel: Kernel): string[] {
  if (kernel.kind === "sort") return [`sort ${kernel.extents[0]} rows of ${kernel.extents[1]}`];
  if (kernel.kind !== "cumulate") return showLoops(kernel);
  return [
    `running ${kernel.combine}${kernel.reverse ? ", backwards," : ""} along the middle of [${kernel.extents.join(", ")}]`,
  ];
}
