/** The functions of `cotangent/float64`, made from those of `cotangent`. */
import { withDefaultFloat } from "./default-float.js";
import { bytesPerElement, hasTangent } from "./dtype.js";
import { NDArray, VALUE } from "./ndarray.js";

type Members = Readonly<Record<string, unknown>>;
type Applies = (args: readonly unknown[]) => boolean;

function widened(name: string, member: unknown, applies: Applies): unknown {
  if (typeof member === "object" && member !== null) return membersWidened(member as Members, applies);
  if (typeof member !== "function" || /^[A-Z]/.test(name)) return member;
  const f = (...args: unknown[]): unknown =>
    applies(args) ? withDefaultFloat("float64", () => member(...args)) : member(...args);
  // Printed source takes its names from a function's name and text.
  return Object.defineProperties(f, {
    name: { value: name },
    length: { value: member.length },
    toString: { value: () => String(member) },
  });
}

const membersWidened = <T extends Members>(members: T, applies: Applies): T =>
  Object.freeze(
    Object.fromEntries(Object.entries(members).map(([name, member]) => [name, widened(name, member, applies)])),
  ) as T;

/** Array functions, which call none of the user's. */
export const inFloat64 = <T extends Members>(functions: T): T => membersWidened(functions, () => true);

const setsPrecision = (arg: unknown): boolean =>
  typeof arg === "function" ||
  (arg instanceof NDArray && hasTangent(arg[VALUE].dtype) && bytesPerElement(arg[VALUE].dtype) < 8);

/**
 * Library namespaces. They are written in the array functions, so a call on float32 arrays is left as it is, or a mask
 * that it made on the way would widen its result. So is one that takes a function, which has imports of its own.
 */
export const libraryInFloat64 = <T extends Members>(namespaces: T): T =>
  membersWidened(namespaces, (args) => !args.some(setsPrecision));
