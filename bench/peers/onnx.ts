/**
 * `write FILE` saves the decoder with those weights as FILE.onnx, and `run FILE` decodes with that in onnxruntime-web. Its
 * Wasm kernels are for float32, so the weights are widened, and it appends to a cache that is as long as the past.
 */
import { io } from "cotangent";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { env, InferenceSession, Tensor } from "onnxruntime-web";
import { HEAD_WIDTH, HEADS, LAYERS, reportDecoding, TOKEN, WIDTH } from "../workloads/decoder.js";

const [FLOAT, INT64, INT_ATTRIBUTE, STRING_ATTRIBUTE, INTS_ATTRIBUTE] = [1, 7, 2, 3, 7];
const PASTS = Array.from({ length: LAYERS }, (_, layer) => [`keys${layer}`, `values${layer}`]);

function attributeOf([name, value]: [string, number | string | number[]]): object {
  if (typeof value === "number") return { name, type: INT_ATTRIBUTE, i: value };
  if (typeof value === "string") return { name, type: STRING_ATTRIBUTE, s: Buffer.from(value) };
  return { name, type: INTS_ATTRIBUTE, ints: value };
}

function graphOf(file: string): object {
  const [node, initializer]: object[][] = [[], []];
  const constant = (data: ArrayBufferView, dims: readonly number[], dataType = FLOAT): string => {
    const name = `constant${initializer.length}`;
    initializer.push({ name, dims, dataType, rawData: new Uint8Array(data.buffer, data.byteOffset, data.byteLength) });
    return name;
  };
  const integers = (...values: number[]): string =>
    constant(BigInt64Array.from(values, BigInt), [values.length], INT64);
  const several = (count: number, opType: string, input: string[], attributes = {}): string[] => {
    const output = Array.from({ length: count }, (_, i) => `value${node.length}_${i}`);
    node.push({ opType, input, output, attribute: Object.entries<number>(attributes).map(attributeOf) });
    return output;
  };
  const op = (opType: string, input: string[], attributes = {}): string => several(1, opType, input, attributes)[0];

  const weights = io.decodeSafetensors(readFileSync(file));
  const weight = (name: string, x = weights[name]): string => constant(x.dataSync(), x.shape);
  const gain = constant(new Float32Array(WIDTH).fill(1), [WIDTH]);
  const scale = constant(Float32Array.of(HEAD_WIDTH ** -0.5), []);
  const norm = (x: string): string => op("LayerNormalization", [x, gain]);
  let x = op("Add", [op("Gather", [weight("tokens"), "token"]), op("Gather", [weight("positions"), "position"])]);
  const caches = PASTS.flatMap((past, layer) => {
    const times = (y: string, name: string): string => op("MatMul", [y, weight(name + layer)]);
    const [query, ...fresh] = several(3, "Split", [times(norm(x), "qkv")], { axis: 1, num_outputs: 3 }).map((y) =>
      op("Reshape", [y, integers(HEADS, 1, HEAD_WIDTH)]),
    );
    const [keys, values] = past.map((rows, i) => op("Concat", [rows, fresh[i]], { axis: 1 }));
    const scores = op("Mul", [op("MatMul", [query, op("Transpose", [keys], { perm: [0, 2, 1] })]), scale]);
    const attended = op("MatMul", [op("Softmax", [scores]), values]);
    x = op("Add", [x, times(op("Reshape", [attended, integers(1, WIDTH)]), "out")]);
    x = op("Add", [x, times(op("Gelu", [times(norm(x), "up")], { approximate: "tanh" }), "down")]);
    return [keys, values];
  });
  const logits = op("MatMul", [norm(x), weight("tokens", weights.tokens.T)]);

  const typed = (name: string, elemType: number, shape?: (number | string)[]): object => {
    const dim = shape?.map((size) => (typeof size === "number" ? { dimValue: size } : { dimParam: size }));
    return { name, type: { tensorType: { elemType, shape: dim && { dim } } } };
  };
  const input = [
    ...["token", "position"].map((name) => typed(name, INT64, [1])),
    ...PASTS.flat().map((name) => typed(name, FLOAT, [HEADS, "past", HEAD_WIDTH])),
  ];
  return { name: "decoder", node, initializer, input, output: [logits, ...caches].map((name) => typed(name, FLOAT)) };
}

function write(file: string): void {
  // The package ships ONNX's schema, though not among its exports.
  const schema = "../lib/onnxjs/ort-schema/protobuf/onnx.js";
  const { ModelProto } = createRequire(import.meta.resolve("onnxruntime-web"))(schema).onnx;
  const model = { irVersion: 9, opsetImport: [{ domain: "", version: 20 }], graph: graphOf(file) };
  writeFileSync(`${file}.onnx`, ModelProto.encode(model).finish());
}

async function run(file: string): Promise<void> {
  env.wasm.numThreads = Number(process.env.COTANGENT_THREADS) || availableParallelism();
  const session = await InferenceSession.create(readFileSync(`${file}.onnx`));
  const index = (i: number): Tensor => new Tensor(BigInt64Array.of(BigInt(i)), [1]);
  let past = new Tensor(new Float32Array(), [HEADS, 0, HEAD_WIDTH]);
  await reportDecoding(async (position) => {
    if (past.dims[1] !== position) past = new Tensor(new Float32Array(position * WIDTH), [HEADS, position, HEAD_WIDTH]);
    const pasts = Object.fromEntries(PASTS.flat().map((name) => [name, past]));
    const results = await session.run({ token: index(TOKEN), position: index(position), ...pasts });
    return results[session.outputNames[0]].data as Float32Array;
  });
}

const [mode, file] = process.argv.slice(2);
if (mode === "write") write(file);
else await run(file);
