/**
 * Builds one function. Each value is named once. A pure operation is shared with any equal one, is placed in the
 * outermost loop where its operands exist, and is dropped if nothing uses it, so kernels need not think about these.
 */
import { MIN_LANES, type Processor } from "../processor.js";
import { resultTypeOf, type Access, type Instruction, type Operation, type ValueType } from "./operations.js";

export interface Statement {
  readonly name: Instruction;
  readonly operands: readonly Value[];
  readonly immediates: readonly number[];
  readonly result: Local | undefined;
  readonly callee: Callee | undefined;
}

/** The body of a function, loop or branch. It joins its parent's code when it closes. */
interface Scope {
  readonly depth: number;
  readonly code: Statement[];
  open: boolean;
}

export interface Local {
  readonly index: number;
  readonly type: ValueType;
  readonly scope: Scope;
}

/** A number is an `int` constant. */
export type Value = Local | number;

/** The byte address `base + delta`, where `base` has not wrapped around. */
export interface Place {
  readonly base: Value;
  readonly delta: number;
}

/** A local that may change. */
export interface Variable {
  get(): Local;
  set(value: Value): void;
}

/** A function to call: one that was built, or the name of one that the backend's runtime supplies. */
export type Callee = FunctionBuilder | string;

const NONE: readonly never[] = [];

export const depthOf = (value: Value): number => (typeof value === "number" ? -1 : value.scope.depth);
export const typeOf = (value: Value): ValueType => (typeof value === "number" ? "int" : value.type);

function keyOf(label: string, operands: readonly Value[]): string {
  let key = label;
  for (const operand of operands) key += typeof operand === "number" ? `#${operand}` : `,${operand.index}`;
  return key;
}

export class FunctionBuilder {
  readonly processor: Processor;
  /** The 32-bit lanes of its vectors. */
  readonly lanes: number;
  /** The type of each local, parameters first. */
  readonly types: ValueType[] = [];
  readonly params: readonly Local[];
  /** Set by `return`. */
  result: ValueType | undefined;

  #scope: Scope = { depth: 0, code: [], open: true };
  /** The innermost branch: nothing is lifted out of it. */
  #branch = this.#scope;
  /** The last fence: no load is lifted above it, or shared with one before it. */
  #fence = { scope: this.#scope, id: 0 };
  #fences = 0;
  readonly #known = new Map<string, Local>();

  constructor(processor: Processor, params: readonly ValueType[], lanes = MIN_LANES) {
    [this.processor, this.lanes] = [processor, lanes];
    this.params = params.map((type) => this.#declare(type, this.#scope));
  }

  /** The finished function. */
  statements(): Statement[] {
    const [isUsed, kept] = [new Uint8Array(this.types.length), [] as Statement[]];
    for (const statement of this.#scope.code.toReversed()) {
      const { name, operands, result } = statement;
      if (result && !isUsed[result.index] && name !== "call" && name !== "int.fetch_add") continue;
      for (const operand of operands) if (typeof operand !== "number") isUsed[operand.index] = 1;
      kept.push(statement);
    }
    return kept.reverse();
  }

  op(name: Operation, ...operands: Value[]): Local {
    return this.#shared(name, name, NONE, operands, this.#branch);
  }

  /** An operation that has immediates. */
  opWith(name: Operation, immediates: readonly number[], ...operands: Value[]): Local {
    return this.#shared(name + immediates.join(), name, immediates, operands, this.#branch);
  }

  /** Like `op`, for a pure result that takes many instructions, branches among them. */
  derive(label: string, operands: readonly Value[], build: () => Local): Local {
    return this.#remember(keyOf(label, operands), () => {
      const current = this.#scope;
      this.#scope = this.#home(operands, this.#branch);
      const result = build();
      this.#scope = current;
      return result;
    });
  }

  add(a: Value, b: Value): Value {
    if (typeof a === "number" && typeof b === "number") return a + b;
    return a === 0 ? b : b === 0 ? a : this.op("int.add", a, b);
  }

  times(a: Value, factor: number): Value {
    if (typeof a === "number") return a * factor || 0;
    return factor === 0 ? 0 : factor === 1 ? a : this.op("int.mul", a, factor);
  }

  /** The lesser of two unsigned values. */
  min(a: Value, b: Value): Value {
    if (typeof a === "number" && typeof b === "number") return Math.min(a, b);
    return this.op("int.select", a, b, this.op("int.lt_u", a, b));
  }

  /** Reads memory that has not changed since the last fence. */
  load(name: Access, place: Place, bytes = 4, position = 0, into?: Local): Local {
    const [base, offset] = this.#split(place);
    const floor = this.#fence.scope.depth > this.#branch.depth ? this.#fence.scope : this.#branch;
    const label = `${name}${this.#fence.id}@${offset}:${bytes}:${position}`;
    return this.#shared(label, name, [offset, bytes, position], into ? [base, into] : [base], floor);
  }

  /** Writes an `int`, or a piece of a vector. */
  store(place: Place, value: Value, bytes = 4, position = 0): void {
    const [base, offset] = this.#split(place);
    this.#effect(typeOf(value) === "int" ? "int.store" : "vec.store", [base, value], [offset, bytes, position]);
  }

  /** A hint that this place will soon be used. It need not lie in a buffer. Only where `Processor.prefetches`. */
  prefetch({ base, delta }: Place): void {
    this.#effect("prefetch", [base], [delta]);
  }

  fetchAdd(address: Value, amount: Value): Local {
    return this.#produce(this.#scope, "int", "int.fetch_add", [address, amount], [0, 4, 0]);
  }

  /** Runs `build`, whose loads see every store before it. */
  fence<T>(build: () => T): T {
    const outer = this.#fence;
    this.#fence = { scope: this.#scope, id: ++this.#fences };
    const result = build();
    this.#fence = outer;
    return result;
  }

  variable(initial: Value): Variable {
    const copy = (value: Value): Local => this.#produce(this.#scope, typeOf(value), "copy", [value]);
    const local = copy(initial);
    return { get: () => copy(local), set: (value) => this.#effect("set", [local, value]) };
  }

  /** Calls a function that gives nothing. */
  run(callee: Callee, ...operands: Value[]): void {
    this.#scope.code.push({ name: "call", operands, immediates: NONE, result: undefined, callee });
  }

  call(callee: FunctionBuilder, ...operands: Value[]): Local {
    return this.#produce(this.#scope, callee.result!, "call", operands, NONE, callee);
  }

  return(value: Value): void {
    this.result = typeOf(value);
    this.#effect("return", [value]);
  }

  when(test: Value, onTrue: () => void, onFalse?: () => void): void {
    this.#effect("if", [test]);
    this.#arm(onTrue);
    if (onFalse) {
      this.#effect("else", NONE);
      this.#arm(onFalse);
    }
    this.#effect("end", NONE);
  }

  /** `when`, for a test that seldom holds. */
  rarely(test: Value, onTrue: () => void): void {
    this.#effect("if", [test], [1]);
    this.#arm(onTrue);
    this.#effect("end", NONE);
  }

  /** Repeats `body` for as long as it gives a value other than 0. Outside its branches it may leave through `exitIf`. */
  doWhile(body: (exitIf: (test: Value) => void) => Value): void {
    this.#nest(() => {
      this.#effect("loop", NONE);
      this.#effect("end_loop_if", [body((test) => this.#effect("exit_if", [test]))]);
    });
  }

  /** Counts from `start` up to, but not to, `end`. The body runs at least once. */
  loop(start: Value, end: Value, step: number, body: (index: Value) => void): void {
    if (typeof start === "number" && typeof end === "number" && start + step >= end) return body(start);
    const counter = this.variable(start);
    this.doWhile(() => {
      const index = counter.get();
      body(index);
      const next = this.add(index, step);
      counter.set(next);
      return this.op("int.lt_u", next, end);
    });
  }

  #arm(build: () => void): void {
    const outer = this.#branch;
    this.#nest(() => {
      this.#branch = this.#scope;
      build();
    });
    this.#branch = outer;
  }

  #nest(build: () => void): void {
    const outer = this.#scope;
    const inner: Scope = { depth: outer.depth + 1, code: [], open: true };
    this.#scope = inner;
    build();
    inner.open = false;
    this.#scope = outer;
    for (const statement of inner.code) outer.code.push(statement);
  }

  /** An instruction's offset is never negative. */
  #split({ base, delta }: Place): [base: Value, offset: number] {
    return delta < 0 ? [this.add(base, delta), 0] : [base, delta];
  }

  #home(operands: readonly Value[], floor: Scope): Scope {
    let scope = floor;
    for (const operand of operands) {
      if (typeof operand !== "number" && operand.scope.depth > scope.depth) scope = operand.scope;
    }
    return scope;
  }

  #remember(key: string, build: () => Local): Local {
    let local = this.#known.get(key);
    if (!local?.scope.open) this.#known.set(key, (local = build()));
    return local;
  }

  #shared(label: string, name: Operation | Access, given: readonly number[], operands: Value[], floor: Scope): Local {
    return this.#remember(keyOf(label, operands), () =>
      this.#produce(this.#home(operands, floor), resultTypeOf(name), name, operands, given),
    );
  }

  #effect(name: Instruction, operands: readonly Value[], immediates: readonly number[] = NONE): void {
    this.#scope.code.push({ name, operands, immediates, result: undefined, callee: undefined });
  }

  #produce(
    scope: Scope,
    type: ValueType,
    name: Instruction,
    operands: readonly Value[],
    immediates: readonly number[] = NONE,
    callee?: Callee,
  ): Local {
    const result = this.#declare(type, scope);
    scope.code.push({ name, operands, immediates, result, callee });
    return result;
  }

  #declare(type: ValueType, scope: Scope): Local {
    return { index: this.types.push(type) - 1, type, scope };
  }
}
