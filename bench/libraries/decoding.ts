/** `write FILE` saves the decoder's float16 weights, and `run FILE BACKEND` decodes with them. */
import { arange, array, at, einsum, io, jit, lessEqual, nn, split, useBackend, where, zeros } from "cotangent";
import type { BackendName, NDArray } from "cotangent";
import { readFileSync, writeFileSync } from "node:fs";
import { HEAD_WIDTH, HEADS, LAYERS, reportDecoding, SHAPES, SLOTS, TOKEN, WIDTH } from "../workloads/decoder.js";
import { Inputs } from "../workloads/inputs.js";

type Weights = Record<string, NDArray>;
type Cache = NDArray[][];

/** That of uniform numbers whose deviation is GPT-2's first, 0.02. */
const BOUND = 0.035;

function write(file: string): void {
  const inputs = new Inputs();
  const weights = Object.entries(SHAPES).map(([name, shape]) => [
    name,
    array(inputs.uniform(shape, BOUND).data, { shape }).astype("float16"),
  ]);
  writeFileSync(file, io.encodeSafetensors(Object.fromEntries(weights)));
}

const step = jit((weights: Weights, cache: Cache, token: number, position: number): [NDArray, Cache] => {
  let x: NDArray = at(weights.tokens, token).get().add(at(weights.positions, position).get());
  const next = cache.map((past, layer) => {
    const [query, ...fresh] = split(nn.layerNorm(x).matmul(weights[`qkv${layer}`]), 3).map((y): NDArray =>
      y.reshape([HEADS, HEAD_WIDTH]),
    );
    const [keys, values] = past.map((rows, i): NDArray => at(rows, arange(HEADS), position).set(fresh[i]));
    const scores: NDArray = einsum("hd,htd->ht", query, keys).mul(HEAD_WIDTH ** -0.5);
    const shares: NDArray = nn.softmax(where(lessEqual(arange(SLOTS), position), scores, -Infinity));
    x = x.add(einsum("ht,htd->hd", shares, values).reshape([WIDTH]).matmul(weights[`out${layer}`]));
    x = x.add(nn.gelu(nn.layerNorm(x).matmul(weights[`up${layer}`])).matmul(weights[`down${layer}`]));
    return [keys, values];
  });
  return [weights.tokens.matmul(nn.layerNorm(x)), next];
});

async function run(file: string, backend: BackendName): Promise<void> {
  await useBackend(backend);
  const weights: Weights = io.decodeSafetensors(readFileSync(file), { widen: false });
  const empty = (): NDArray => zeros([HEADS, SLOTS, HEAD_WIDTH], { dtype: "float16" });
  let cache: Cache = Array.from({ length: LAYERS }, () => [empty(), empty()]);
  await reportDecoding((position) => {
    const [logits, next] = step(weights, cache, TOKEN, position);
    cache = next;
    return logits.data();
  });
}

const [mode, file, backend] = process.argv.slice(2);
if (mode === "write") write(file);
else await run(file, backend as BackendName);
