// A web service that embeds texts of any length. It pads each to one of a few sizes, so it compiles only as it starts.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { arange, array, debug, exp, jit, less, random, sum, take, tanh, where, type NDArray } from "cotangent";

const SIZES = [16, 64, 256];
const WIDTH = 64;

const [tableKey, mixKey] = random.split(random.key(0));
const table = random.normal(tableKey, [256, WIDTH]).mul(0.3);
const mix = random.normal(mixKey, [WIDTH, WIDTH]).mul(WIDTH ** -0.5);

/** One layer of attention over the first `length` bytes, and their mean. `length` is traced, so it compiles nothing. */
function embed(bytes: NDArray<[number], "int32">, length: number) {
  const isReal = less(arange(bytes.shape[0]), length);
  const x = take(table, bytes, { axis: 0 });
  const weights = where(isReal, exp(tanh(x.matmul(mix).matmul(x.T))), 0);
  const attended = weights.matmul(x).div(sum(weights, { axis: 1, keepDims: true }));
  return sum(where(isReal, attended.T, 0), { axis: 1 }).div(length);
}

const padded = (bytes: Uint8Array, size: number): NDArray<[number], "int32"> =>
  array(Int32Array.from({ length: size }, (_, i) => bytes[i] ?? 0));

const compiled = jit(embed);
for (const size of SIZES) await compiled.compile(padded(new Uint8Array(), size), 1);
const stopLogging = debug.logCompiles((reason) => assert.fail(reason));

async function answer(bytes: Uint8Array): Promise<[status: number, body: unknown]> {
  const size = SIZES.find((each) => each >= bytes.length);
  if (size === undefined || bytes.length === 0) return [400, `send from 1 to ${SIZES.at(-1)} bytes`];
  return [200, (await compiled.async(padded(bytes, size), bytes.length)).toArray()];
}

const server = createServer((request, response) => {
  void buffer(request)
    .then(answer)
    .catch((error: unknown) => [500, String(error)] as const)
    .then(([status, body]) => response.writeHead(status).end(JSON.stringify(body)));
});
await once(server.listen(0, "127.0.0.1"), "listening");

// Forty clients at once. Padding must not change what they get.
const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
const texts = Array.from({ length: 40 }, (_, i) => "so it goes ".repeat(23).slice(0, 1 + 6 * i));
const replies = await Promise.all(texts.map(async (body) => (await fetch(url, { method: "POST", body })).json()));
server.close();
stopLogging();
for (const i of [0, 5, 39]) {
  const unpadded = embed(padded(Buffer.from(texts[i]), texts[i].length), texts[i].length);
  unpadded.toArray().forEach((value, k) => assert.ok(Math.abs(value - replies[i][k]) < 1e-4));
}
console.log(`${texts.length} texts of as many lengths were served by ${SIZES.length} programs`);
