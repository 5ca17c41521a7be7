/** Slices and concatenations, as copies between typed arrays in runs that are as long as they can be. */
import type { Elements } from "../../core/dtype.js";
import type { Op } from "../../core/primitive.js";
import { sizeOf, stridesOf, type Shape } from "../../core/shape.js";
import { copyRun } from "../../core/versions.js";

export function slice({ starts, steps, shape }: Op<"slice">, source: Shape, from: Elements, to: Elements): void {
  const strides = stridesOf(source);
  // The last axes make one run for as long as each continues the one after it.
  let [outer, length, step] = [shape.length, 1, 1];
  for (; outer > 0; outer--) {
    const stride = strides[outer - 1] * steps[outer - 1];
    if (length === 1) step = stride;
    else if (shape[outer - 1] > 1 && stride !== step * length) break;
    length *= shape[outer - 1];
  }
  let at = 0;
  const visit = (axis: number, start: number): void => {
    if (axis === outer) return copyRun(from, start, step, length, to, at++ * length);
    for (let i = 0; i < shape[axis]; i++) visit(axis + 1, start + i * strides[axis] * steps[axis]);
  };
  visit(
    0,
    strides.reduce((first, stride, axis) => first + stride * starts[axis], 0),
  );
}

export function concatenate({ axis }: Op<"concatenate">, shape: Shape, parts: readonly Elements[], to: Elements): void {
  const rows = sizeOf(shape.slice(0, axis));
  for (let row = 0, at = 0; row < rows; row++) {
    for (const part of parts) {
      const length = part.length / rows;
      copyRun(part, row * length, 1, length, to, at);
      at += length;
    }
  }
}
