import type { AnyDType } from "../../core/dtype.js";
import type { Op } from "../../core/primitive.js";
import type { Shape } from "../../core/shape.js";
import type { Value } from "../../core/trace.js";

export interface Definition {
  readonly op: Op;
  readonly operands: readonly Value[];
}

/** The simplified graph so far. */
export interface Context {
  /** Whether the zeros of a one-hot operand absorb NaN and infinity in a product. */
  readonly isZeroAbsorbing: boolean;
  readonly definitionOf: (value: Value) => Definition | undefined;
  readonly emit: (op: Op, ...operands: readonly Value[]) => Value;
  /** `emit` for each operation of `f`. */
  readonly emitAll: (operands: readonly Value[], f: (values: readonly Value[]) => Value) => Value;
}

export const literal = ({ emit }: Context, value: number, dtype: AnyDType): Value =>
  emit({ name: "literal", value, dtype });
export const stretched = ({ emit }: Context, x: Value, shape: Shape): Value => emit({ name: "broadcast", shape }, x);

export function numberIn({ definitionOf }: Context, value: Value | undefined): number | undefined {
  const op = value && definitionOf(value)?.op;
  return op?.name === "literal" ? op.value : undefined;
}
