/** The built package in processes of its own, each with a cache in a temporary folder. */
import { execFile } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { DiskCache } from "../../backends/native/cache.js";
import { bundled } from "../wasm/bundle.js";

const root = fs.mkdtempSync(join(tmpdir(), "cotangent-native-"));
const fresh = (): string => fs.mkdtempSync(join(root, "folder-"));
afterAll(() => fs.rmSync(root, { recursive: true }));

/** It notes each build, and fails while there is a file named `broken`. */
const compiler = join(root, "cc");
fs.writeFileSync(
  compiler,
  `#!/bin/sh
  if [ -n "$BUILDS" ]; then echo >> "$BUILDS"; [ -e "$BUILDS.broken" ] && echo "out of cheese" >&2 && exit 1; fi
  exec cc "$@"`,
  { mode: 0o755 },
);

const PRELUDE = `
  import * as ct from "cotangent";
  import * as fs from "node:fs";
  const native = (f) => ct.jit(f, { backend: "native" });
  const total = (n = 9) => native((x) => ct.sum(ct.mul(x, x)))(ct.arange(n)).item();
  const failure = async (f) => { try { await f(); } catch (error) { return \`\${error.name}: \${error.message}\`; } };
`;

const primed = fresh();

/** A cache that holds the runtime, and the kernel of `total()`. */
function primedCache(): string {
  const folder = fresh();
  fs.cpSync(primed, folder, { recursive: true, verbatimSymlinks: true });
  return folder;
}

/** `before` is a shell's command that sets the process's limits. */
async function run(script: string, env: Record<string, string> = {}, before = ":") {
  const BUILDS = join(fresh(), "builds");
  fs.writeFileSync(BUILDS, "");
  const { stdout, stderr } = await promisify(execFile)(
    "/bin/sh",
    ["-c", `${before}; exec "$@"`, "sh", process.execPath, "--input-type=module", "-e", PRELUDE + script],
    {
      env: { ...process.env, CC: compiler, COTANGENT_CACHE: env.COTANGENT_CACHE ?? primedCache(), BUILDS, ...env },
    },
  );
  return { printed: stdout.trim(), stderr, builds: fs.readFileSync(BUILDS, "utf8").length };
}

beforeAll(async () => {
  expect(await run("console.log(total())", { COTANGENT_CACHE: primed })).toEqual({
    printed: "204",
    stderr: "",
    builds: 2,
  });
});

describe("no compiler is run", () => {
  test("by a second process, even for another program of the same kernels", async () => {
    const script = "console.log(total(), native((y, x) => [y, ct.sum(ct.mul(x, x))])(1, ct.arange(9))[1].item())";
    expect(await run(script)).toMatchObject({ printed: "204 204", builds: 0 });
  });

  test("for small eager operations", async () => {
    const script = `await ct.useBackend("native");
      for (let i = 0; i < 99; i++) ct.grad(ct.sum)(ct.nn.softmax(ct.sum(ct.exp(ct.matmul(ct.ones([9, 9]), ct.eye(9))), { axis: 0 })));`;
    expect(await run(script)).toMatchObject({ builds: 0 });
  });
});

describe("the cache", () => {
  const damages: Record<string, (path: string) => void> = {
    "cut short": (path) => fs.truncateSync(path, 999),
    "replaced by junk": (path) => (fs.rmSync(path), fs.writeFileSync(path, "junk")),
  };
  test.each(Object.keys(damages))("is mended when its files are %s", async (damage) => {
    const COTANGENT_CACHE = primedCache();
    for (const name of fs.readdirSync(join(COTANGENT_CACHE, "native")))
      damages[damage](join(COTANGENT_CACHE, "native", name));
    expect(await run("console.log(total())", { COTANGENT_CACHE })).toMatchObject({ printed: "204", builds: 2 });
    expect(await run("console.log(total())", { COTANGENT_CACHE })).toMatchObject({ printed: "204", builds: 0 });
  });

  test("is mended when its links lead to each other's libraries", async () => {
    const COTANGENT_CACHE = primedCache();
    const folder = join(COTANGENT_CACHE, "native");
    const [a, b] = fs.readdirSync(folder).flatMap((name) => (name.endsWith(".so") ? [] : join(folder, name)));
    fs.renameSync(a, `${a}.old`);
    fs.renameSync(b, a);
    fs.renameSync(`${a}.old`, b);
    expect(await run("console.log(total())", { COTANGENT_CACHE })).toMatchObject({ printed: "204", builds: 2 });
  });

  test("may be damaged and deleted under a running process", async () => {
    const script = `const folder = process.env.COTANGENT_CACHE + "/native/";
      total();
      for (const name of fs.readdirSync(folder)) fs.truncateSync(folder + name);
      fs.rmSync(folder, { recursive: true });
      console.log(total(), total(3));`;
    expect(await run(script)).toMatchObject({ printed: "204 5", stderr: "" });
  });

  test("is done without, with a warning, where it cannot be written or others could write to it", async () => {
    const open = primedCache();
    fs.chmodSync(join(open, "native"), 0o777);
    for (const COTANGENT_CACHE of [join(compiler, "below-a-file"), open]) {
      const stderr = expect.stringMatching(/kernels are not being kept.*COTANGENT_CACHE/);
      expect(await run("console.log(total())", { COTANGENT_CACHE })).toEqual({ printed: "204", stderr, builds: 2 });
    }
  });

  test("is filled by processes side by side, under any name", async () => {
    const COTANGENT_CACHE = join(fresh(), `a "b" $(c); 'd`);
    const runs = await Promise.all([0, 1, 2].map(() => run("console.log(total())", { COTANGENT_CACHE })));
    expect(runs.map(({ printed, stderr }) => printed + stderr)).toEqual(["204", "204", "204"]);
    expect(fs.readdirSync(join(COTANGENT_CACHE, "native"))).toHaveLength(4);
    expect(fs.statSync(join(COTANGENT_CACHE, "native")).mode & 0o777).toBe(0o700);
  });

  test("stays within its size, and removes only what is its own", () => {
    const cache = new DiskCache(fresh(), 10_000);
    fs.writeFileSync(join(cache.folder, "notes.txt"), "");
    const keys = Array.from({ length: 50 }, (_, i) => String(i).padStart(32, "0"));
    keys.forEach((key, i) => cache.write(new Uint8Array(1000).fill(i), [key]));
    expect(fs.readdirSync(cache.folder).length).toBeLessThanOrEqual(21);
    expect(fs.readdirSync(cache.folder)).toContain("notes.txt");
  });
});

describe("a BackendError gives the cure", () => {
  const script = 'console.log(await failure(() => ct.useBackend("native")), ct.currentBackend())';

  test("where there is no compiler", async () => {
    const { printed } = await run(script, { CC: "", PATH: fresh() });
    expect(printed).toMatch(/^BackendError: native: found no C compiler named "cc"; install GCC.* wasm$/);
  });

  test("where there is no koffi", async () => {
    const hide = `const { default: Module } = await import("node:module"), { require } = Module.prototype;
      Module.prototype.require = function (name) { return require.call(this, name.includes("koffi") ? "./absent" : name); };`;
    expect((await run(hide + script)).printed).toMatch(/^BackendError: .*koffi.*optional dependencies.* wasm$/);
  });

  test("where a build fails, and the next call may succeed", async () => {
    const { printed } = await run(`const f = native(ct.sum), flag = process.env.BUILDS + ".broken";
      fs.writeFileSync(flag, "");
      console.log(await failure(() => f(ct.ones([7]))));
      fs.rmSync(flag);
      console.log(f(ct.ones([7])).item());`);
    expect(printed).toMatch(/^BackendError: native: a build did not succeed \(.*out of cheese\).*\n7$/);
  });

  test("where memory runs out", async () => {
    const { printed } = await run(`const stacks = (x) => ct.scan((y) => [ct.neg(y), y], x, ct.zeros([2 ** 15]))[1];
      const f = native((x) => Array.from({ length: 64 }, (_, i) => stacks(ct.add(x, i))).reduce((a, b) => ct.add(a, b)).sum());
      console.log(await failure(() => f(ct.ones([2 ** 15], { dtype: "float64" }))), total());`);
    expect(printed).toMatch(/^BackendError: native: no memory is left for .* 204$/);
  });
});

test("it works with few addresses, hidden symbols, and a variable named crypto", async () => {
  const script = `Object.defineProperty(globalThis, "crypto", { value: 5 });
    await ct.useBackend("native");
    console.log(total(3), ct.exp(ct.zeros([9999])).sum().item());
    console.log(await failure(() => ct.concatenate(Array(2000).fill(ct.ones([1e6])))));`;
  const { printed } = await run(script, { CC: "cc -fvisibility=hidden", COTANGENT_THREADS: "2" }, "ulimit -v 4000000");
  expect(printed).toMatch(/^5 9999\nBackendError: .*no memory is left/);
});

test("a call that has run for a while still heeds an interrupt, and not thousands of slices later", async () => {
  const { printed } = await run(`const { runInThisContext } = await import("node:vm");
    globalThis.f = native((x) => ct.whileLoop((y) => ct.less(y, 5), ct.sin, x));
    f(9).item();
    const before = process.cpuUsage();
    console.log(await failure(() => runInThisContext("f(1).item()", { timeout: 1000 })));
    console.log(process.cpuUsage(before).user < 4e6);`);
  expect(printed).toMatch(/timed out.*\ntrue$/);
});

test("workers share the backend, and one can be terminated in an endless loop", async () => {
  const { printed } = await run(`
    const { Worker } = await import("node:worker_threads"), { once } = await import("node:events");
    const source = \`import("cotangent").then((ct) => {
      const f = ct.jit((x, n) => ct.whileLoop((y) => ct.less(y.sum(), n), (y) => ct.neg(y), x), { backend: "native" });
      f(ct.ones([2 ** 19]), ct.array(0));
      require("node:worker_threads").parentPort.postMessage(0);
      f(ct.ones([2 ** 19]), ct.array(Infinity));
    })\`;
    const workers = [0, 1].map(() => new Worker(source, { eval: true, execArgv: [] }));
    await Promise.all(workers.map((worker) => once(worker, "message")));
    await new Promise((resolve) => setTimeout(resolve, 50));
    await Promise.all(workers.map((worker) => worker.terminate()));
    console.log(native(ct.sum)(ct.ones([2 ** 19])).item());`);
  expect(printed).toBe(String(2 ** 19));
});

test.each(["f", "f.async"])(
  "a worker can be terminated in %s, an endless call that updates its argument",
  async (call) => {
    const { printed } = await run(`
    const { Worker } = await import("node:worker_threads"), { once } = await import("node:events");
    const source = \`import("cotangent").then(async (ct) => {
      const count = (n) => ct.whileLoop((y) => ct.less(y, n), (y) => ct.add(y, 1), ct.array(0));
      const f = ct.jit((x, n) => ct.at(x, 1).set(count(n)), { backend: "native" }), x = ct.ones([2 ** 16]);
      const y = await ${call}(x, ct.array(5));
      require("node:worker_threads").parentPort.postMessage([y, x].map((each) => each.dataSync().slice(0, 3)).join(" "));
      ${call}(x, ct.array(Infinity));
    })\`;
    const worker = new Worker(source, { eval: true, execArgv: [] });
    const [message] = await once(worker, "message");
    await new Promise((resolve) => setTimeout(resolve, 200));
    await worker.terminate();
    console.log(message);`);
    expect(printed).toBe("1,5,1 1,1,1");
  },
);

test("computing a result again writes to no argument that an async call is reading", async () => {
  const { printed } = await run(`const n = 2 ** 16, x = ct.at(ct.zeros([n]), 1).set(0), one = ct.array(1);
    const delay = (start) => ct.foriLoop(0, 2 ** 24, (_, y) => ct.add(ct.mul(y, 0.5), 1), start);
    const f = native((x, k) => ((x = ct.at(x, 0).set(k)), [x, ct.add(ct.broadcastTo(x, [32, n]), delay(ct.sum(x)))]));
    const [, y] = f(x, one);
    y.dataSync();
    const watch = native((x) => ct.foriLoop(0, 2 ** 15, (_, seen) => ct.max(ct.add(x, seen)), ct.array(0)));
    await watch.compile(x);
    const seen = watch.async(x);
    await new Promise((resolve) => setTimeout(resolve, 5));
    console.log(y.dataSync()[0], (await seen).item());`);
  expect(printed).toBe("3 0");
});

test("a large result is whole after its reader has written to what it was given", async () => {
  const { printed } = await run(`const y = native((x) => ct.add(x, 1))(ct.ones([2 ** 17]));
    y.dataSync().fill(0);
    y.dataSync().fill(0);
    console.log(ct.sum(y).item());`);
  expect(printed).toBe(String(2 ** 18));
});

test("memory stays flat over 10,000 synchronous steps", async () => {
  const { printed } = await run(`const step = native((w) => ct.add(w, 1)), peaks = [0, 0];
    let w = ct.zeros([2 ** 16]);
    for (let i = 0; i < 10_000; i++) {
      w = step(w);
      if (i % 100 === 0) peaks[Number(i >= 3000)] = Math.max(peaks[Number(i >= 3000)], process.memoryUsage.rss());
    }
    console.log((peaks[1] - peaks[0]) / 2 ** 20);`);
  // The last 7,000 results come to 1,750 MiB.
  expect(Number(printed)).toBeLessThan(100);
});

test("a browser bundle holds none of it", async () => {
  expect(await bundled("index.ts")).not.toMatch(/koffi|pthread|vector_size/);
});
