/** Shapes, axes or tree structures that do not fit together, or a size past a limit. */
export class ShapeError extends Error {
  override readonly name = "ShapeError";
}

/** A value of the wrong kind: a dtype that the operation lacks, non-numeric data, or an unknown option. */
export class DTypeError extends Error {
  override readonly name = "DTypeError";
}

/** An index, written as a plain number, that is out of range. */
export class IndexError extends Error {
  override readonly name = "IndexError";
}

/** Something that a function may not do while a transform traces it. */
export class TraceError extends Error {
  override readonly name = "TraceError";
}

/** A backend that cannot start, or cannot do the work. */
export class BackendError extends Error {
  override readonly name = "BackendError";
}

/** Bytes that are not a valid file, or that hold what no dtype can. */
export class FormatError extends Error {
  override readonly name = "FormatError";
}

/** A `debug.assert` whose predicate was false. */
export class AssertionError extends Error {
  override readonly name = "AssertionError";
}

export function forwardOnlyError(label: string): TraceError {
  return new TraceError(
    `customVjp: ${label} has a rule for reverse mode only, and jvp, jacfwd and hessian need forward mode; use grad, vjp or jacrev, or give it a customJvp`,
  );
}

/** Names a JavaScript value for an error message. */
export function describeValue(value: unknown): string {
  if (typeof value === "string") return `the string ${JSON.stringify(value.slice(0, 40))}`;
  if (typeof value === "function") return "a function";
  if (typeof value === "bigint") return `the bigint ${value}n`;
  if (Array.isArray(value)) return `a list of ${value.length}`;
  if (typeof value !== "object" || value === null) return String(value);
  const kind: unknown = Object.getPrototypeOf(value)?.constructor?.name;
  return typeof kind === "string" && kind !== "Object" ? `an instance of ${kind}` : "an object";
}
