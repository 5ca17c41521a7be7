/** The built command in a real terminal, which tmux provides. */
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, afterEach, expect, test } from "vitest";
import { describeUnless } from "../support/requirement.js";

const folder = mkdtempSync(join(tmpdir(), "cotangent-terminal-"));
const HISTORY = join(folder, "history");
let sessions = 0;

const tmux = (...args: string[]): string =>
  execFileSync("tmux", ["-u", "-S", join(folder, `tmux-${sessions}`), "-f", "/dev/null", ...args], {
    encoding: "utf8",
  });
const screen = (...flags: string[]): string =>
  tmux("capture-pane", "-p", "-J", "-S", "-", ...flags)
    .replace(/ +$/gm, "")
    .trimEnd();
const shows = (pattern: RegExp) => expect.poll(screen, { timeout: 30_000, interval: 100 }).toMatch(pattern);
const press = (...keys: string[]): string => tmux("send-keys", ...keys);
const write = (text: string): string => tmux("send-keys", "-l", "--", text);

async function enter(text: string, answer: RegExp): Promise<void> {
  write(`${text}\r`);
  await shows(new RegExp(`${answer.source}\\n>$`));
}

async function open(...settings: string[]): Promise<void> {
  sessions++;
  const environment = [
    "-u",
    "NO_COLOR",
    "-u",
    "FORCE_COLOR",
    "-u",
    "CI",
    "TERM=xterm-256color",
    `COTANGENT_HISTORY=${HISTORY}`,
    ...settings,
  ];
  tmux(
    "new-session",
    "-d",
    "-x",
    "100",
    "-y",
    "60",
    "sh",
    "-c",
    'trap : INT; env "$@"; echo "exit $?"; cat',
    "sh",
    ...environment,
    process.execPath,
    resolve("dist/cli.js"),
  );
  await shows(/\n>$/);
}

afterAll(() => rmSync(folder, { recursive: true }));

describeUnless(spawnSync("tmux", ["-V"]).error && "tmux is not on the PATH", "the prompt", () => {
  afterEach(() => void tmux("kill-server"));

  test("evaluates, completes, takes pasted lines in turn, and remembers", async () => {
    await open();
    await enter("grad(x => x ** 3 + 2 * x)(2)", /\n14/);
    write("const twice = (x: NDArray) =>\r");
    await shows(/\n\.\.\.$/);
    await enter(
      "  x * 2\rconst late = await new Promise((done) => setTimeout(done, 50, 21))\rarray([late])\r  .pipe(twice)",
      /\n\[42\.\] {2}float32\[1\]/,
    );
    write("nn.logSoftm\t");
    await shows(/> nn\.logSoftmax$/);
    await enter("(zeros([1]))", /\n\[0\.\] {2}float32\[1\]/);
    await enter("1 +* 2", /\nSyntaxError: .*/);
    await enter("matmul(ones([2]), ones([3]))", /\nShapeError: matmul: [^>]*/);
    await enter("Promise.reject(new Error('late')), setTimeout(() => { throw new Error('later') }), 0", /later[^]*/);
    await enter(".source twice(ones([2]))", /function twice\(x\)[^]*/);
    expect(screen("-e")).toContain("\x1b[");
    press("C-d");
    await shows(/exit 0$/);
    tmux("kill-server");

    await open();
    press("Up");
    await shows(/> \.source twice\(ones\(\[2\]\)\)$/);
    expect(readFileSync(HISTORY, "utf8")).toContain("grad(x => x ** 3 + 2 * x)(2)\n");
  });

  test("Ctrl-C returns to the prompt with the variables kept", async () => {
    await open();
    await enter("const kept = array([1, 2]); 0", /\n0/);
    const endless = [
      "while (true) {}",
      "grad((x) => { for (;;) {} })(1)",
      "whileLoop((x) => sum(x) > 0, (x) => abs(sin(x)) + 1, ones([100000]))",
      "for (;;) await kept.data()",
      "await null; for (;;) {}",
      "await new Promise(() => {})",
    ];
    for (const [i, code] of endless.entries()) {
      write(`console.log("started", ${i}); ${code}\r`);
      await shows(new RegExp(`\\nstarted ${i}$`));
      await new Promise((done) => setTimeout(done, 300));
      press("C-c");
      await shows(/\nInterrupted: .*\n>$/);
      await enter("grad((x) => sum(x * x))(kept)", /\n\[2\. 4\.\] {2}float32\[2\]/);
    }
    for (const command of [
      ".plot x => { console.log('drawing'); for (;;); }",
      ".check (x => whileLoop(c => c > 0, c => c + 1, console.log('drawing') ?? x))(1)",
    ]) {
      write(`${command}\r`);
      await shows(/\ndrawing$/);
      await new Promise((done) => setTimeout(done, 300));
      press("C-c");
      await shows(/\nInterrupted: .*\n>$/);
    }
    write("[1,\r");
    await shows(/\n\.\.\.$/);
    press("C-c");
    await enter("kept.size", /\n2/);
    write(".exit\r");
    await shows(/exit 0$/);
  });

  test("a history file that cannot be written only warns, and NO_COLOR is heeded", async () => {
    await open(`COTANGENT_HISTORY=${join(folder, "no/such/folder")}`, "NO_COLOR=1");
    await enter("ones([1])", /float32\[1\]/);
    await enter("missing", /ReferenceError: missing is not defined/);
    expect(screen().match(/Warning: history is not saved/g)).toHaveLength(1);
    expect(screen("-e")).not.toContain("\x1b[");
  });
});
