/** Translates a function's statements to WebAssembly's binary form. Each value has a local. */
import { range, repeated } from "../../../core/shape.js";
import type { Callee, FunctionBuilder, Statement, Value } from "../../cpu/code/function.js";
import type { Instruction } from "../../cpu/code/operations.js";
import { OPCODES, pushSigned, pushUnsigned, type Mnemonic, type ValueType } from "./instructions.js";

/** Bytes, among which `~k` stands for the index of the `k`th function that the module defines. */
export type Code = number[];

/** Gives what stands in `Code` for a function. One of the runtime's has these parameters, and this result. */
export type IndexOf = (callee: Callee, params: readonly ValueType[], result?: ValueType) => number;

export const WASM_TYPES = { int: "i32", vector: "v128" } as const;

const NO_RESULT = 0x40;

const mnemonics = new Map<Instruction, Mnemonic>([
  ["int.select", "select"],
  ["int.fetch_add", "i32.atomic.rmw.add"],
  ["vec.shuffle", "i8x16.shuffle"],
  ["f32.madd", "f32x4.relaxed_madd"],
  ["f64.madd", "f64x2.relaxed_madd"],
]);

/** Most instructions have Wasm's own name, less the number of lanes. */
function mnemonicOf(name: Instruction): Mnemonic {
  if (!mnemonics.has(name)) {
    const shaped = name.replace(/[fi]32/g, "$&x4").replace(/[fi]64/g, "$&x2");
    mnemonics.set(name, shaped.replace("vec.", "v128.").replace("int.", "i32.") as Mnemonic);
  }
  return mnemonics.get(name)!;
}

export function encodeFunction(fn: FunctionBuilder, indexOf: IndexOf): Code {
  const code: Code = [];
  const emit = (mnemonic: Mnemonic, ...immediates: number[]): void => {
    for (const byte of OPCODES.get(mnemonic)!) code.push(byte);
    for (const byte of immediates) code.push(byte);
  };
  const push = (value: Value): void => {
    emit(typeof value === "number" ? "i32.const" : "local.get");
    if (typeof value === "number") pushSigned(code, value);
    else pushUnsigned(code, value.index);
  };
  const pop = (value: Value): void => {
    emit("local.set");
    if (typeof value !== "number") pushUnsigned(code, value.index);
  };
  const access = (mnemonic: string, offset: number, lane?: number): void => {
    emit(mnemonic as Mnemonic, mnemonic.includes("atomic") ? 2 : 0);
    pushUnsigned(code, offset);
    if (lane !== undefined) code.push(lane);
  };

  /** JavaScript takes one lane at a time. */
  const callPerLane = ({ name, operands }: Statement): void => {
    const index = indexOf(name.slice("f64.".length), repeated<ValueType>(operands.length, "f64"), "f64");
    for (const lane of [0, 1]) {
      for (const operand of operands) {
        push(operand);
        emit("f64x2.extract_lane", lane);
      }
      emit("call", index);
      if (lane === 0) emit("f64x2.splat");
      else emit("f64x2.replace_lane", lane);
    }
  };

  const compute = (statement: Statement): void => {
    const { name, operands, immediates, callee } = statement;
    if (name === "f64.sin" || name === "f64.cos" || name === "f64.tan" || name === "f64.remainder") {
      return callPerLane(statement);
    }
    if (name === "set") {
      push(operands[1]);
      return pop(operands[0]);
    }
    for (const operand of operands) push(operand);
    const [offset, bytes, position] = immediates;
    switch (name) {
      case "copy":
        return;
      case "call":
        return emit("call", indexOf(callee!, repeated<ValueType>(operands.length, "i32")));
      case "if":
        return emit("if", NO_RESULT);
      case "loop":
        emit("block", NO_RESULT);
        return emit("loop", NO_RESULT);
      case "exit_if":
        return emit("br_if", 1);
      case "end_loop_if":
        emit("br_if", 0);
        emit("end");
        return emit("end");
      case "int.load":
      case "int.store":
      case "int.fetch_add":
        return access(mnemonicOf(name), offset);
      case "vec.load":
        return access(bytes === 16 ? "v128.load" : `v128.load${8 * bytes}_splat`, offset);
      case "vec.load_lane":
        return access(`v128.load${8 * bytes}_lane`, offset, position);
      case "vec.store":
        return bytes === 16 ? access("v128.store", offset) : access(`v128.store${8 * bytes}_lane`, offset, position);
      case "vec.const":
        return emit("v128.const", ...new Uint8Array(Int32Array.from(immediates).buffer));
      case "vec.shuffle":
        return emit("i8x16.shuffle", ...immediates.flatMap((lane) => [0, 1, 2, 3].map((byte) => 4 * lane + byte)));
      case "i32.widen_8_s":
      case "i32.widen_8_u":
      case "i32.widen_16_s":
      case "i32.widen_16_u": {
        const sign = name.endsWith("s") ? "s" : "u";
        if (name.includes("8")) emit(`i16x8.extend_low_i8x16_${sign}`);
        return emit(`i32x4.extend_low_i16x8_${sign}`);
      }
      case "i32.narrow_8":
      case "i32.narrow_16":
        push(operands[0]);
        return emit("i8x16.shuffle", ...range(16).map((i) => (name === "i32.narrow_8" ? 4 * i : 2 * i - (i & 1)) & 15));
      case "vec.blend":
        // An engine that has the one relaxed instruction has the other.
        return emit(fn.processor.fused ? "i32x4.relaxed_laneselect" : "v128.bitselect");
      default:
        return emit(mnemonicOf(name), ...immediates);
    }
  };

  for (const statement of fn.statements()) {
    compute(statement);
    if (statement.result) pop(statement.result);
  }
  return code;
}
