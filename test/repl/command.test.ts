/** The built command, with no terminal. */
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, expect, test } from "vitest";
import { describeOnGpu } from "../support/gpu.js";

const folder = mkdtempSync(join(tmpdir(), "cotangent-command-"));
afterAll(() => rmSync(folder, { recursive: true }));

function cotangent(args: readonly string[], input = "") {
  const { status, stdout, stderr } = spawnSync(process.execPath, [resolve("dist/cli.js"), ...args], {
    cwd: folder,
    input,
    encoding: "utf8",
    timeout: 100_000,
  });
  return { status, stdout, stderr };
}

test("--help and --version", () => {
  expect(cotangent(["--version"]).stdout).toBe(`${JSON.parse(readFileSync("package.json", "utf8")).version}\n`);
  expect(cotangent(["-h"])).toMatchObject({ status: 0, stdout: expect.stringContaining("Usage: cotangent") });
});

test.each([
  [["--frobnicate"], "unknown option --frobnicate"],
  [["-e"], "-e needs a value"],
  [["--backend", "cuda"], '"cuda" is no backend'],
  [["missing.ts"], "there is no script at missing.ts"],
])("%j is a usage error", (args, message) => {
  expect(cotangent(args)).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining(message) });
});

test("-e prints each result, and stops at an error", () => {
  const code = ["-array([1, 2])", ".backend", "ones([2]) + ones([3])", "'unreached'"];
  expect(cotangent(["--backend=reference", ...code.flatMap((text) => ["-e", text])])).toEqual({
    status: 1,
    stdout: "[-1. -2.]  float32[2]\nreference\n",
    stderr: expect.stringMatching(/^ShapeError: add: .*\n$/),
  });
});

test("a pipe goes on after an error, joins lines that belong together, and has no colour", () => {
  const input =
    "\uFEFFconst x = array([\r\n1, 2])\r\n  .mul(2)\r\n1 +* 2\r\n.nope\r\nif (0) x\r\nelse console.log('else')\r\nx\r\n_ + .5\r\n.exit\r\n'unreached'";
  expect(cotangent([], input)).toEqual({
    status: 1,
    stdout: "else\n[2. 4.]  float32[2]\n[2.5 4.5]  float32[2]\n",
    stderr: expect.stringMatching(/^SyntaxError: .*\nSyntaxError: .nope is no command.*\n$/),
  });
});

test("a script may have a byte-order mark, CRLF line ends, imports and arguments", () => {
  writeFileSync(join(folder, "scale.mjs"), "export default 3;");
  const lines = [
    "#!/usr/bin/env cotangent",
    'import scale from "./scale.mjs";',
    "const f = (x: NDArray) => scale * x ** 2;",
    "console.log(grad(f)(2).item(), process.argv.slice(2));",
    "matmul(ones([2]), ones([3]));",
  ];
  writeFileSync(join(folder, "script.ts"), `\uFEFF${lines.join("\r\n")}`);
  expect(cotangent(["script.ts", "--help"])).toEqual({
    status: 1,
    stdout: "12 [ '--help' ]\n",
    stderr: expect.stringMatching(/^ShapeError: matmul: .*\n {4}at script.ts:5\n$/),
  });
});

test(".load keeps a file's variables, and reads UTF-16", () => {
  writeFileSync(join(folder, "wide.js"), "\uFEFFconst π = array(3);\r\n", "utf16le");
  expect(cotangent(["-e", ".load wide.js", "-e", "π * 2"]).stdout).toBe("6.0  float32[]\n");
});

test("a command says to call a function that an object holds", () => {
  expect(cotangent([], ".graph ({ sin, cos })").stderr).toContain("holds a function; call it on example arguments");
});

test("each command shows a call", () => {
  const lines = {
    "const f = (q) => sum(sin(q) * q), x = array([1, 2, 3])": /^/,
    ".graph grad(f)(x)": /float32\[3\] = cos\(a\)/,
    ".graph sum(x, { axis: 0 }) + 1": /reduce/,
    ".source grad(f)(x)": /function gradF\(q\)/,
    ".kernels f(x)": /1 kernel for wasm/,
    ".check f(x)": /✓ derivatives: \d+ slopes.*\n✓ batching.*\n✓ backend/,
    ".check take(x, [0, 2])": /✓ derivatives: \d+ slopes.*\n✓ batching/,
    ".time jit(f)(x)": /s on wasm \(median of \d+ runs?\)/,
    ".plot tanh, -2, 2": /── tanh[^]*[⠁-⣿][^]*── derivative[^]*-2 +2/,
    ".plot eye(2)": /████····\n ████····\n ····████/,
    ".plot sparse.jacobian(flip)(ones([2]))": /2 × 2, entries: 2\n ····████\n ····████\n ████····/,
    ".doc sum": /sum\(x, \{ axis, keepDims \}\)/,
    ".doc softmax": /nn\.softmax\(x/,
    ".help": /\.kernels CALL/,
  };
  const { stdout, stderr } = cotangent([], Object.keys(lines).join("\n"));
  expect(stderr).toBe("");
  for (const pattern of Object.values(lines)) expect(stdout).toMatch(pattern);
});

test("a command that cannot work says why", () => {
  const lines = {
    ".source sin": "sin is a function; call it on example arguments",
    ".graph": ".graph needs an argument",
    ".plot sin, 3, 1": "a range is two rising numbers",
    ".plot zeros([0])": "has no elements",
    ".doc nonesuch": "nothing is called nonesuch",
    ".backend cuda": '"cuda" is no backend',
    ".check customJvp(sin, ([x], [t]) => [sin(x), t])(1)": "✗ derivatives",
  };
  const { status, stderr } = cotangent([], Object.keys(lines).join("\n"));
  expect(status).toBe(1);
  for (const message of Object.values(lines)) expect(stderr).toContain(message);
});

describeOnGpu("on an asynchronous backend", () => {
  test("results are read back and printed", () => {
    const { stdout } = cotangent(["-b", "webgpu", "-e", "({ y: sum(linspace(0, 2, 100001) > 1) })"]);
    expect(stdout).toBe("{\n  y: 50000  int32[]\n}\n");
  });
});

test(".check holds fixed the arguments that cannot be traced, and never ticks what it skipped", () => {
  const setUp = "const bad = customVjp(sin, { forward: (x) => [sin(x), x], backward: (x, ct) => [ct * x] })";
  const failed = cotangent(["-e", setUp, "-e", ".check ((x, mode) => bad(x))(array([1, 2]), 'a')"]);
  expect(failed).toMatchObject({ status: 1, stderr: expect.stringContaining("✗ derivatives") });
  const { stdout } = cotangent(["-e", ".check ((x) => { if (x > 0) return x * x })(3)"]);
  expect(stdout).toMatch(/^\/\/ The arguments count as constants.*traced condition.*\n- derivatives: not checked/);
});

test("a pipe joins lines across a comment", () => {
  expect(cotangent([], "const c = 1\n  // plus\n  + 2\n  < 4\nc").stdout).toBe("true\n");
});

test("a rejection that nothing handles is one message", () => {
  const { status, stderr } = cotangent(["-e", "void Promise.reject(new RangeError('late'))"]);
  expect({ status, stderr }).toEqual({ status: 1, stderr: "RangeError: late\n" });
});
