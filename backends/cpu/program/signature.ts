import { showNumber } from "../../../core/graph-text.js";
import {
  exprsOf,
  inOrder,
  type Address,
  type Buffer,
  type Expr,
  type Kernel,
  type LoopKernel,
} from "../../../compiler/lower/index.js";

/** All that a kernel's code depends on, as text, and its buffers in the order that the text numbers them. */
export interface Signature {
  readonly text: string;
  readonly buffers: readonly Buffer[];
}

type Naming = (buffer: Buffer | undefined) => string;

function describeLoops(kernel: LoopKernel, name: Naming): unknown[] {
  const numbers = new Map<Expr | undefined, number>();
  const place = ({ buffer, offset, strides, dynamic }: Address): string =>
    `${name(buffer)}@${offset}:${strides.join()}+${numbers.get(dynamic)}`;
  const detail = (expr: Expr): string | number => {
    if (expr.kind === "literal") return showNumber(expr.value);
    if (expr.kind === "load") return place(expr.address);
    if (expr.kind === "apply") return expr.fn + expr.args.map((arg) => numbers.get(arg)).join();
    return expr.kind === "convert" ? numbers.get(expr.arg)! : expr.varies;
  };
  const roots = exprsOf(kernel);
  const exprs = inOrder(roots).map((expr, i) => {
    numbers.set(expr, i);
    return expr.kind + expr.dtype + detail(expr);
  });
  const common = [...exprs, roots.map((root) => numbers.get(root)), place(kernel.target), kernel.target.buffer.size];
  if (kernel.kind === "reduce") return [...common, kernel.combine, kernel.kept];
  if (kernel.kind === "scatter") return [...common, kernel.combine, kernel.collides];
  return kernel.kind === "map" ? common : [...common, kernel.roles, place(kernel.left), place(kernel.right)];
}

function describe(kernel: Kernel, name: Naming): unknown[] {
  if (kernel.kind === "cumulate") return [kernel.combine, kernel.reverse, name(kernel.source), name(kernel.result)];
  return kernel.kind === "sort" ? [kernel.source, kernel.values, kernel.order].map(name) : describeLoops(kernel, name);
}

export function signatureOf(kernel: Kernel): Signature {
  const buffers: Buffer[] = [];
  const name: Naming = (buffer) => {
    if (buffer && !buffers.includes(buffer)) buffers.push(buffer);
    return buffer ? buffer.dtype + buffers.indexOf(buffer) : "none";
  };
  return { text: [kernel.kind, kernel.extents, ...describe(kernel, name)].join(" "), buffers };
}
