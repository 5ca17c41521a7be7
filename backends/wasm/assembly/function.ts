/**
 * Builds one function. Each value is named once. A pure operation is shared with any equal one, and is placed in the
 * outermost loop where its operands exist, so emitters need not think about either.
 */
import { INSTRUCTIONS, pushSigned, pushUnsigned, type Mnemonic, type ValueType } from "./instructions.js";

/** Bytes, among which `~k` stands for the index of the `k`th function that the module defines. */
export type Code = number[];

/** The body of a function, loop or branch. It joins its parent's code when it closes. */
interface Scope {
  readonly depth: number;
  readonly code: Code;
  open: boolean;
}

export interface Local {
  readonly index: number;
  readonly type: ValueType;
  readonly scope: Scope;
}

/** A number is an int32 constant. */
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

export interface Callee {
  readonly index: number;
  readonly result: ValueType | undefined;
}

const NO_RESULT = 0x40;
const [LOCAL_GET, LOCAL_SET, I32_CONST] = (["local.get", "local.set", "i32.const"] as const).map(
  (name) => INSTRUCTIONS.get(name)!.bytes[0],
);

export const depthOf = (value: Value): number => (typeof value === "number" ? -1 : value.scope.depth);

function keyOf(label: string, operands: readonly Value[]): string {
  let key = label;
  for (const operand of operands) key += typeof operand === "number" ? `#${operand}` : `,${operand.index}`;
  return key;
}

export class FunctionBuilder {
  /** The type of each local, parameters first. */
  readonly types: ValueType[] = [];
  readonly params: readonly Local[];
  readonly result: ValueType | undefined;
  readonly code: Code = [];

  #scope: Scope = { depth: 0, code: this.code, open: true };
  /** The innermost branch: nothing is lifted out of it. */
  #branch = this.#scope;
  /** The last fence: no load is lifted above it, or shared with one before it. */
  #fence = { scope: this.#scope, id: 0 };
  #fences = 0;
  readonly #known = new Map<string, Local>();

  constructor(params: readonly ValueType[], result?: ValueType) {
    this.params = params.map((type) => this.#declare(type, this.#scope));
    this.result = result;
  }

  /** A pure operation. */
  op(name: Mnemonic, ...operands: Value[]): Local {
    return this.#shared(name, name, [], operands, this.#branch);
  }

  /** A pure operation on one lane. */
  laneOp(name: Mnemonic, lane: number, ...operands: Value[]): Local {
    return this.#shared(name + lane, name, [lane], operands, this.#branch);
  }

  /** A pure operation with 16 bytes of immediates, for which `label` stands. */
  opNamed(label: string, name: Mnemonic, immediates: () => readonly number[], ...operands: Value[]): Local {
    const known = this.#known.get(keyOf(label, operands));
    return known?.scope.open ? known : this.#shared(label, name, immediates(), operands, this.#branch);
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
    if (typeof a === "number" && typeof b === "number") return (a + b) | 0;
    return a === 0 ? b : b === 0 ? a : this.op("i32.add", a, b);
  }

  times(a: Value, factor: number): Value {
    if (typeof a === "number") return Math.imul(a, factor);
    return factor === 0 ? 0 : factor === 1 ? a : this.op("i32.mul", a, factor | 0);
  }

  /** The lesser of two unsigned values. */
  min(a: Value, b: Value): Value {
    if (typeof a === "number" && typeof b === "number") return Math.min(a, b);
    return this.op("select", a, b, this.op("i32.lt_u", a, b));
  }

  /** Reads memory that has not changed since the last fence. The `_lane` forms take a vector and its lane. */
  load(name: Mnemonic, place: Place, into?: Local, lane?: number): Local {
    const [base, immediates] = this.#access(place, lane);
    const floor = this.#fence.scope.depth > this.#branch.depth ? this.#fence.scope : this.#branch;
    const label = `${name}${this.#fence.id}@${immediates.join()}`;
    return this.#shared(label, name, immediates, into ? [base, into] : [base], floor);
  }

  store(name: Mnemonic, place: Place, value: Value, lane?: number): void {
    const [base, immediates] = this.#access(place, lane);
    this.#emit(this.#scope, name, immediates, [base, value]);
  }

  /** Adds to an int32 in memory, atomically, and gives what it held. */
  fetchAdd(address: Value, amount: Value): Local {
    this.#emit(this.#scope, "i32.atomic.rmw.add", [2, 0], [address, amount]);
    return this.#name("i32", this.#scope);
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
    const local = this.#copy(initial);
    return {
      get: () => this.#copy(local),
      set: (value) => {
        this.#push(this.#scope, value);
        this.#emit(this.#scope, "local.set", pushUnsigned([], local.index), []);
      },
    };
  }

  /** Calls a function for its effects. */
  run({ index }: Callee, ...args: Value[]): void {
    this.#emit(this.#scope, "call", [index], args);
  }

  call(callee: Callee, ...args: Value[]): Local {
    this.run(callee, ...args);
    return this.#name(callee.result!, this.#scope);
  }

  return(value: Value): void {
    this.#emit(this.#scope, "return", [], [value]);
  }

  when(test: Value, onTrue: () => void, onFalse?: () => void): void {
    const outer = this.#branch;
    const arm = (build: () => void): void =>
      this.#nest(() => {
        this.#branch = this.#scope;
        build();
        this.#branch = outer;
      });
    this.#emit(this.#scope, "if", [NO_RESULT], [test]);
    arm(onTrue);
    if (onFalse) {
      this.#emit(this.#scope, "else", [], []);
      arm(onFalse);
    }
    this.#emit(this.#scope, "end", [], []);
  }

  /** Repeats `body` for as long as it gives a value other than 0. It may leave early through `exitIf`. */
  doWhile(body: (exitIf: (test: Value) => void) => Value): void {
    this.#nest(() => {
      this.#emit(this.#scope, "block", [NO_RESULT], []);
      this.#emit(this.#scope, "loop", [NO_RESULT], []);
      const again = body((test) => this.#emit(this.#scope, "br_if", [1], [test]));
      this.#emit(this.#scope, "br_if", [0], [again]);
      this.#emit(this.#scope, "end", [], []);
      this.#emit(this.#scope, "end", [], []);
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
      return this.op("i32.lt_u", next, end);
    });
  }

  #nest(build: () => void): void {
    const outer = this.#scope;
    const inner: Scope = { depth: outer.depth + 1, code: [], open: true };
    this.#scope = inner;
    build();
    inner.open = false;
    this.#scope = outer;
    for (const byte of inner.code) outer.code.push(byte);
  }

  #access({ base, delta }: Place, lane: number | undefined): [base: Value, immediates: number[]] {
    const immediates = pushUnsigned([0], Math.max(delta, 0));
    if (lane !== undefined) immediates.push(lane);
    return [delta < 0 ? this.add(base, delta) : base, immediates];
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

  #shared(label: string, name: Mnemonic, immediates: readonly number[], operands: Value[], floor: Scope): Local {
    return this.#remember(keyOf(label, operands), () => {
      const scope = this.#home(operands, floor);
      return this.#name(this.#emit(scope, name, immediates, operands), scope);
    });
  }

  #emit(scope: Scope, name: Mnemonic, immediates: readonly number[], operands: readonly Value[]): ValueType {
    const { bytes, gives } = INSTRUCTIONS.get(name)!;
    for (const operand of operands) this.#push(scope, operand);
    for (const byte of bytes) scope.code.push(byte);
    for (const byte of immediates) scope.code.push(byte);
    return gives;
  }

  #push({ code }: Scope, value: Value): void {
    code.push(typeof value === "number" ? I32_CONST : LOCAL_GET);
    if (typeof value === "number") pushSigned(code, value);
    else pushUnsigned(code, value.index);
  }

  #copy(value: Value): Local {
    this.#push(this.#scope, value);
    return this.#name(typeof value === "number" ? "i32" : value.type, this.#scope);
  }

  /** Pops the stack into a new local. */
  #name(type: ValueType, scope: Scope): Local {
    const local = this.#declare(type, scope);
    scope.code.push(LOCAL_SET);
    pushUnsigned(scope.code, local.index);
    return local;
  }

  #declare(type: ValueType, scope: Scope): Local {
    return { index: this.types.push(type) - 1, type, scope };
  }
}
