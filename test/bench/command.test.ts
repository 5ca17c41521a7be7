import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { describeUnless } from "../support/requirement.js";

const MAIN = "build/bench/main.js";

const bench = (...args: string[]) => spawnSync(process.execPath, [MAIN, ...args], { encoding: "utf8" });

describeUnless(existsSync(MAIN) ? undefined : "nothing is built; run npm run build", "npm run bench", () => {
  test("times the indexed loop beside the hand-written one, whose answer it matches", () => {
    const { status, stdout } = bench(
      "indexedLoop",
      "--libraries",
      "cotangent,by-hand",
      "--time",
      "0.01",
      "--cap",
      "100",
      "--markdown",
    );
    expect(stdout).toMatch(/^\| indexedLoop \| +100000 \| +[\d.,]+ \| +[\d.,]+ \| +[\d.]+× \|$/m);
    expect(status).toBe(0);
  });

  test.each([
    [["--backend", "cuda"], /"cuda" is no backend/],
    [["--libraries", "jax", "--python", "no-such-python"], /no-such-python has no JAX/],
    [["matmul", "--libraries", "by-hand"], /none of that runs/],
    [["--into", "no-such-page.md"], /does not exist/],
  ])("says what is wrong with %j", (args, message) => {
    const { status, stderr } = bench(...args);
    expect(stderr).toMatch(message);
    expect(status).toBe(2);
  });
});
