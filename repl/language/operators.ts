/** What rewritten operators do: the array function beside an array, and otherwise just what JavaScript does. */
import * as cotangent from "cotangent";
import { NDArray, type Operand } from "cotangent";
import { checked, isSparse } from "./collections.js";
import { checkKey } from "./subscript.js";

type Binary = (a: unknown, b: unknown) => unknown;

const isArray = (x: unknown): x is NDArray => x instanceof NDArray;
const isOperand = (x: unknown): x is Operand => isArray(x) || typeof x === "number" || typeof x === "boolean";

/** Bools and scalars are conditions. Any other array is an object, so `x || fallback` still asks whether `x` is there. */
const isCondition = (x: unknown): x is NDArray => isArray(x) && (x.dtype === "bool" || x.ndim === 0);

/** `plain` is typed for numbers, but gets whatever the user wrote. */
const binary =
  (symbol: string, onArrays: (a: NDArray, b: NDArray) => NDArray, plain: (a: number, b: number) => unknown): Binary =>
  (a, b) =>
    isArray(a) || isArray(b)
      ? onArrays(a as NDArray, b as NDArray)
      : plain(checked(symbol, a) as number, checked(symbol, b) as number);

const isNumeric = (x: unknown): boolean => isArray(x) || typeof x === "number";

/** Comparing an array with `null`, or two lists, is a question about the objects. A list beside a number was meant for an array. */
const equality =
  (symbol: string, onArrays: (a: NDArray, b: NDArray) => NDArray, plain: Binary): Binary =>
  (a, b) => {
    if ((isArray(a) || isArray(b)) && isOperand(a) && isOperand(b)) return onArrays(a as NDArray, b as NDArray);
    if (Array.isArray(a) && isNumeric(b)) checked(symbol, a);
    if (Array.isArray(b) && isNumeric(a)) checked(symbol, b);
    return plain(a, b);
  };

const sum = binary("+", cotangent.add, (a, b) => a + b);
const besideText = (x: unknown): string => (isArray(x) ? String(x) : (x as string));

export const BINARY = {
  "+": (a, b) => (typeof a === "string" || typeof b === "string" ? besideText(a) + besideText(b) : sum(a, b)),
  "-": binary("-", cotangent.sub, (a, b) => a - b),
  "*": binary("*", cotangent.mul, (a, b) => a * b),
  "/": binary("/", cotangent.div, (a, b) => a / b),
  "%": binary("%", cotangent.mod, (a, b) => a % b),
  "@": (a, b) =>
    isSparse(a) ? cotangent.sparse.matmul(a, b as NDArray) : cotangent.matmul(a as NDArray, b as NDArray),
  "**": binary("**", cotangent.pow, (a, b) => a ** b),
  "<": binary("<", cotangent.less, (a, b) => a < b),
  "<=": binary("<=", cotangent.lessEqual, (a, b) => a <= b),
  ">": binary(">", cotangent.greater, (a, b) => a > b),
  ">=": binary(">=", cotangent.greaterEqual, (a, b) => a >= b),
  "&": binary("&", cotangent.bitwiseAnd, (a, b) => a & b),
  "|": binary("|", cotangent.bitwiseOr, (a, b) => a | b),
  "^": binary("^", cotangent.bitwiseXor, (a, b) => a ^ b),
  "<<": binary("<<", cotangent.leftShift, (a, b) => a << b),
  ">>": binary(">>", cotangent.rightShift, (a, b) => a >> b),
  ">>>": (a, b) => (checked(">>>", a) as number) >>> (checked(">>>", b) as number),
  // oxlint-disable-next-line eqeqeq -- the user wrote it
  "==": equality("==", cotangent.equal, (a, b) => a == b),
  // oxlint-disable-next-line eqeqeq -- the user wrote it
  "!=": equality("!=", cotangent.notEqual, (a, b) => a != b),
  "===": equality("===", cotangent.equal, (a, b) => a === b),
  "!==": equality("!==", cotangent.notEqual, (a, b) => a !== b),
} satisfies Record<string, Binary>;

function complement(x: NDArray): NDArray {
  if (x.dtype === "bool") return cotangent.logicalNot(x);
  return cotangent.bitwiseXor(x, x.dtype === "uint32" ? 0xffffffff : -1);
}

export const UNARY = {
  "-": (x) => (isArray(x) ? cotangent.neg(x) : -(checked("-", x) as number)),
  "+": (x) => (isArray(x) ? x : +(checked("+", x) as string)),
  "~": (x) => (isArray(x) ? complement(x) : ~(checked("~", x) as number)),
  "!": (x) => (isCondition(x) ? cotangent.logicalNot(x) : !x),
} satisfies Record<string, (x: unknown) => unknown>;

/** The test of an `if` or a loop. A traced condition, or one with several elements, throws and says what to use. */
export function truth(x: unknown): unknown {
  if (!isCondition(x)) return x;
  if (x.size !== 1) {
    throw new cotangent.ShapeError(
      `if: the condition is a bool[${x.shape.join(", ")}]; reduce it with any or all, or choose by element with ? :`,
    );
  }
  try {
    return x.item();
  } catch (error) {
    if (!(error instanceof cotangent.TraceError)) throw error;
    throw new cotangent.TraceError("if: a traced condition has no value yet; use ? :, where, cond or whileLoop");
  }
}

/** Whether a value is true, unless it is a condition with several elements, or is traced, or is on a device. */
function settled(x: unknown): boolean | undefined {
  if (!isCondition(x)) return Boolean(x);
  try {
    return x.ndim === 0 ? Boolean(x.item()) : undefined;
  } catch {
    return undefined;
  }
}

type Logical = (a: unknown, b: () => unknown) => unknown;

/** `&&` stops at false and `||` at true. A condition that has no single value yet chooses the operand by element. */
const logical =
  (stopsAt: boolean): Logical =>
  (a, b) => {
    const known = settled(a);
    if (known !== undefined) return known === stopsAt ? a : b();
    const [left, right] = [a as NDArray, b() as NDArray];
    return stopsAt ? cotangent.where(left, left, right) : cotangent.where(left, right, left);
  };

export const LOGICAL = { "&&": logical(false), "||": logical(true) };

/** `test ? a : b`. A condition that has no single value yet chooses by element, from both branches. */
export function choose(test: unknown, a: () => unknown, b: () => unknown): unknown {
  const known = isArray(test) && test.ndim > 0 ? undefined : settled(test);
  if (known !== undefined) return known ? a() : b();
  return cotangent.where(test as NDArray, a() as NDArray, b() as NDArray);
}

interface Place {
  update(operator: Binary, b: unknown): unknown;
  updateUnless(operator: Logical, b: () => unknown): unknown;
  /** For `++` and `--`. `step` gives the value of the expression, and the one to store. */
  count(symbol: string, step: (old: unknown) => [value: unknown, stored: unknown]): unknown;
}

/** The target of an assignment, whose object and key are evaluated once, and which is read before the right side runs. */
export function place(
  object: unknown,
  key: unknown,
  read: (object: unknown, key: unknown) => unknown,
  write: (object: unknown, key: unknown, value: unknown) => unknown,
): Place {
  checkKey(object, key);
  const old = read(object, key);
  return {
    update: (operator, b) => write(object, key, operator(old, b)),
    updateUnless(operator, b) {
      let isWritten = false;
      const value = operator(old, () => ((isWritten = true), b()));
      return isWritten ? write(object, key, value) : value;
    },
    count(symbol, step) {
      const [value, stored] = step(checked(symbol, old));
      write(object, key, stored);
      return value;
    },
  };
}
