import { describe, expect, test } from "vitest";
import type { Library, LibraryId } from "../../bench/libraries/index.js";
import { parseOptions, UsageError } from "../../bench/options.js";
import { median, type Outcome } from "../../bench/process/supervise.js";
import { comparison } from "../../bench/report/comparison.js";
import { filledIn, markerOf } from "../../bench/report/markers.js";
import { toMarkdown } from "../../bench/report/table.js";
import { Session } from "../../bench/session.js";
import { distance, eigenvaluesAndProduct, movement } from "../../bench/workloads/answers.js";
import { caseOf, WORKLOADS } from "../../bench/workloads/index.js";
import { product } from "../../bench/workloads/inputs.js";

const floats = (...values: number[]): Float32Array => Float32Array.from(values);

describe("comparing answers", () => {
  test("the distance is relative, and that of the worst output", () => {
    expect(distance([floats(3, 4), floats(30, 41)], [floats(3, 4), floats(30, 40)])).toBeCloseTo(1 / 50);
    expect(distance([floats(1)], [floats(1, 0)])).toBe(Infinity);
    expect(distance([floats(NaN)], [floats(1)])).toBeNaN();
  });

  test("a training step is judged by its movement", () => {
    const inputs = [floats(7), floats(100, 200)].map((data) => ({ shape: [data.length], data }));
    expect(movement([floats(101, 198)], inputs)).toEqual([floats(1, -2)]);
  });

  test("an eigenvector's sign does not count", () => {
    const essenceOf = (sign: number) =>
      eigenvaluesAndProduct([floats(1, 2), floats(0.6, -0.8 * sign, 0.8, 0.6 * sign)], []);
    expect(distance(essenceOf(1), essenceOf(-1))).toBe(0);
  });
});

test("tenfold sizes have ten times the work, and awkward ones about the same", () => {
  for (const { sizes, scaled, work = product } of Object.values(WORKLOADS)) {
    if (!scaled) continue;
    expect(work(scaled.tenfold) / work(sizes)).toBeCloseTo(10, 1);
    expect(work(scaled.awkward) / work(sizes)).toBeGreaterThan(0.9);
  }
});

describe("measuring processes", () => {
  /** A library whose process runs `script`, with `answer(value)` and `emit(event)` at hand. */
  const mock = (id: LibraryId, script: string): Library => ({
    id,
    title: id,
    command: [
      process.execPath,
      "-e",
      `const emit = (event) => console.log(JSON.stringify(event));
       function answer(value) {
         require("fs").writeFileSync(JSON.parse(process.argv[1]).folder + "/output0", Float32Array.of(value));
         emit({ event: "answered", firstMs: 9, outputs: 1 });
         process.stdin.resume().on("end", () => emit({ event: "timed", samplesMs: [3, 1, 80], peakBytes: 5 }));
       }
       ${script}`,
    ],
  });

  async function outcomesOf(capMs: number, ...libraries: Library[]) {
    const device = { backend: "wasm", onGpu: false, isSoftware: false, description: "" } as const;
    const session = new Session({ device, libraries, budgetMs: 1, capMs });
    session.progress.begin = () => {};
    return { ...(await session.measure(caseOf("warmCall"), libraries)).outcomes, isSound: session.isSound };
  }

  test("a time counts only where the answer agrees", async () => {
    const libraries = [
      mock("cotangent", "answer(1)"),
      mock("jax-js", "answer(1.00001)"),
      mock("tfjs", "answer(1.5)"),
      mock("jax", "answer(NaN)"),
    ];
    expect(await outcomesOf(60_000, ...libraries)).toMatchObject({
      cotangent: { kind: "timed", ms: 3, firstMs: 9, peakBytes: 5 },
      "jax-js": { kind: "timed" },
      tfjs: { kind: "differs", reason: expect.stringContaining("0.50 away from cotangent's") },
      jax: { kind: "differs" },
      isSound: false,
    });
  });

  test("a call past the cap is stopped, and is no fault", async () => {
    const endless = mock("jax-js", 'emit({ event: "started" }); setInterval(() => {}, 1000)');
    expect(await outcomesOf(50, endless)).toMatchObject({ "jax-js": { kind: "capped" }, isSound: true });
  });

  test("a crash is reported with its error", async () => {
    const broken = mock("tfjs", 'throw new RangeError("too large")');
    expect(await outcomesOf(50, broken)).toEqual({
      tfjs: { kind: "failed", reason: "RangeError: too large" },
      isSound: false,
    });
  });
});

describe("the report", () => {
  test("the median", () => expect([median([5, 1, 30]), median([4, 1, 2, 100])]).toEqual([5, 3]));

  test("ratios are against the faster peer, and their mean is geometric", () => {
    const timed = (ms: number): Outcome => ({ kind: "timed", ms, firstMs: 1, peakBytes: 1 });
    const libraries = (["cotangent", "jax-js", "tfjs"] as const).map((id) => ({ id, title: id, command: [] }));
    const results = [
      { row: caseOf("hessianSmall"), outcomes: { cotangent: timed(1), "jax-js": timed(0.5), tfjs: timed(50) } },
      {
        row: caseOf("spinGlass"),
        outcomes: { cotangent: timed(2), "jax-js": { kind: "capped", reason: "slow" }, tfjs: timed(16) },
      },
    ] as const;
    const rivalries = [{ title: "ratio", name: "the peers", rivals: ["jax-js", "tfjs"] }] as const;
    const [speeds] = comparison(results, libraries, { rivalries, unit: "ms", isFull: true });
    expect(toMarkdown(speeds).split("\n").slice(2)).toEqual([
      "| Workload       | Sizes | cotangent | jax-js | tfjs | ratio |",
      "| -------------- | ----: | --------: | -----: | ---: | ----: |",
      "| hessianSmall   |    16 |      1.00 |  0.500 | 50.0 | 0.50× |",
      "| spinGlass      |   200 |      2.00 | capped | 16.0 |  8.0× |",
      "| geometric mean |       |           |        |      |  2.0× |",
      "",
      "- Slower than the peers: hessianSmall.",
      "- spinGlass in jax-js: slow.",
    ]);
  });

  test("tables replace only what stands between their own markers", () => {
    const [own, other] = ["20.1.0", "24.0.0"].map((node) => markerOf("loops", "wasm", node));
    const page = (text: string): string => `${other}\nkept\n<!-- /bench -->\n${own}\n\n${text}\n\n<!-- /bench -->\nend`;
    expect(filledIn(page("old"), own, "new")).toBe(page("new"));
    expect(filledIn("no markers", own, "new")).toBeUndefined();
  });
});

test.each([
  [["matmull"], /"matmull" is no section or workload; use one of workloads, jacobian/],
  [["--libraries", "numpy"], /"numpy" is no library/],
  [["--cap", "soon"], /--cap is "soon"; give seconds/],
  [["--time", "0"], /--time is "0"/],
  [["--fast"], /--fast.*see --help/],
])("the arguments %j are refused", (args, message) => {
  expect(() => parseOptions(args)).toThrow(UsageError);
  expect(() => parseOptions(args)).toThrow(message);
});
