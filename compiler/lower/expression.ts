/** Builds a kernel's expressions, so that equal ones are one object and constants are folded. */
import { hasOneResult } from "../../core/approximation.js";
import { computeDTypeOf, convertScalar, isInteger, isNarrow, STORED, type AnyDType } from "../../core/dtype.js";
import { showNumber } from "../../core/graph-text.js";
import { resultDType, scalarFunction, type ScalarFunction } from "../../core/scalar.js";
import { INTEGER_EXPANSIONS } from "./integers.js";
import { narrowed } from "./narrowing.js";
import type { Address, Expr } from "./plan.js";

/** A number takes the dtype of the expressions beside it, or else int32. */
type Argument = Expr | number;

export const variesOf = ({ strides, dynamic }: Pick<Address, "strides" | "dynamic">): number =>
  strides.reduce((mask, stride, axis) => (stride === 0 ? mask : mask | (1 << axis)), dynamic?.varies ?? 0);

const isLiteral = (expr: Expr, value: number): boolean => expr.kind === "literal" && expr.value === value;

export class Expressions {
  readonly #known = new Map<string, Expr>();
  readonly #numbers = new Map<object, number>();

  /** A number that is this object's alone. */
  numberOf(item: object | undefined): number {
    if (item === undefined) return -1;
    if (!this.#numbers.has(item)) this.#numbers.set(item, this.#numbers.size);
    return this.#numbers.get(item)!;
  }

  #share(key: string, expr: Expr): Expr {
    if (!this.#known.has(key)) this.#known.set(key, expr);
    return this.#known.get(key)!;
  }

  literal(value: number, stored: AnyDType): Expr {
    const dtype = computeDTypeOf(stored);
    return this.#share(`${dtype} ${showNumber(value)}`, { kind: "literal", dtype, varies: 0, value });
  }

  index(axis: number): Expr {
    return this.#share(`index ${axis}`, { kind: "index", dtype: "int32", varies: 1 << axis, axis });
  }

  total(dtype: AnyDType, varies: number): Expr {
    return this.#share("total", { kind: "total", dtype, varies });
  }

  load(address: Address): Expr {
    const { buffer, offset, strides, dynamic } = address;
    const key = `load ${this.numberOf(buffer)} ${offset} ${strides.join()} ${this.numberOf(dynamic)}`;
    return this.#share(key, { kind: "load", dtype: computeDTypeOf(buffer.dtype), varies: variesOf(address), address });
  }

  /** To a narrow dtype, this gives the value that it would hold, in the dtype in which it is computed. */
  convert(arg: Expr, dtype: AnyDType): Expr {
    if (arg.dtype === dtype) return arg;
    if (arg.kind === "literal") return this.literal(convertScalar(arg.value, arg.dtype, dtype), dtype);
    if (isNarrow(dtype)) return narrowed(this, arg, dtype);
    return this.#share(`convert ${this.numberOf(arg)} ${dtype}`, { kind: "convert", dtype, varies: arg.varies, arg });
  }

  /** Any function of core/scalar.ts. */
  apply(fn: ScalarFunction, ...given: readonly Argument[]): Expr {
    const beside = given.slice(fn === "select" ? 1 : 0).find((arg) => typeof arg !== "number");
    const dtype = beside?.dtype ?? "int32";
    const args = given.map((arg) => (typeof arg === "number" ? this.literal(STORED[dtype](arg), dtype) : arg));
    const expand = isInteger(dtype) ? INTEGER_EXPANSIONS[fn] : undefined;
    return expand ? expand(this, args[0], args[1]) : this.basic(fn, ...args);
  }

  /** A function that every emitter has, on operands for which it is defined. */
  basic(fn: ScalarFunction, ...args: readonly Expr[]): Expr {
    const operandDType = args[args.length - 1].dtype;
    const dtype = resultDType(fn, operandDType);
    const values = args.flatMap((arg) => (arg.kind === "literal" ? [arg.value] : []));
    if (values.length === args.length && hasOneResult(fn, operandDType))
      return this.literal(scalarFunction(fn, operandDType)(...values), dtype);

    const [a, b, c] = args;
    if (fn === "select" && a.kind === "literal") return a.value ? b : c;
    const neutral = fn === "add" ? 0 : fn === "mul" ? 1 : NaN;
    if (isInteger(dtype) && b && isLiteral(b, neutral)) return a;
    if (isInteger(dtype) && isLiteral(a, neutral)) return b;

    const varies = args.reduce((mask, arg) => mask | arg.varies, 0);
    return this.#share(`${fn} ${args.map((arg) => this.numberOf(arg)).join()}`, {
      kind: "apply",
      dtype,
      varies,
      fn,
      args,
    });
  }
}
