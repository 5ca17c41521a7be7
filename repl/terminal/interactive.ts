/** The prompt, on Node's own REPL. It appears at once, while the library loads behind it. */
import { clearLine, cursorTo } from "node:readline";
import { start, type ReplOptions, type REPLServer } from "node:repl";
import { commandIn, continues, NODE_COMMANDS } from "./command-names.js";
import { complete } from "./complete.js";
import { HISTORY_SIZE, openHistory } from "./history.js";
import { bold, dim, HAS_COLOR, print, printError } from "./output.js";
import type * as Session from "./session.js";

type Server = REPLServer & { history: string[]; readonly lines: string[]; readonly closed?: boolean };

/** Puts `listener` in the place of Node's own, which it may call as `pass`. */
function intercept(
  server: Server,
  event: string,
  listener: (pass: (line?: string) => void, line: string) => void,
): void {
  const originals = server.listeners(event);
  const pass = (line?: string): void => originals.forEach((original) => original.call(server, line));
  server.removeAllListeners(event).on(event, (line: string) => listener(pass, line));
}

/**
 * Node hands over each pasted line at once, even while the one before it still runs, and its own handling of
 * unfinished input relies on a synchronous answer. So lines wait their turn here, and are gathered here.
 */
class Prompt {
  readonly #server: Server;
  readonly #loading: Promise<typeof Session>;
  /** Lines that have arrived, and whose turn has not come. */
  readonly #waiting: string[] = [];
  #unfinished = "";
  #queue = Promise.resolve();
  #running = Promise.resolve();
  #interrupter = new AbortController();

  constructor(load: () => Promise<typeof Session>) {
    const history = openHistory();
    const options: ReplOptions & { readonly historySize: number } = {
      useGlobal: true,
      useColors: HAS_COLOR,
      terminal: true,
      historySize: HISTORY_SIZE,
      completer: (line: string, done: (error: null, result: [string[], string]) => void) =>
        void this.#loading.then(() => done(null, complete(line))),
      eval: (text, _context, _file, finish) => {
        this.#running = this.#take(text).then(() => (finish as (error: null) => void)(null));
      },
    };
    const server = start(options) as Server;
    [this.#server, this.#loading] = [server, load()];
    server.history.push(...history.lines);

    intercept(server, "line", (pass, line) => {
      history.add(line);
      if (server.editorMode) return pass(line);
      this.#waiting.push(line);
      this.#queue = this.#queue.then(() => this.#route(this.#waiting.shift(), pass));
    });
    intercept(server, "SIGINT", (pass) => {
      if (this.#unfinished === "") return pass();
      this.#gather("");
      server.write(null, { ctrl: true, name: "e" });
      server.write(null, { ctrl: true, name: "u" });
      server.displayPrompt();
    });
    process.on("SIGINT", () => this.#interrupt());
    server.on("exit", () => void this.#queue.then(() => process.exit()));
  }

  /** Also drops the lines that are waiting. */
  #interrupt(): void {
    this.#waiting.length = 0;
    this.#interrupter.abort();
    this.#interrupter = new AbortController();
  }

  #gather(unfinished: string): void {
    this.#unfinished = unfinished;
    this.#server.setPrompt(unfinished === "" ? "> " : "... ");
  }

  /** Node would refuse a line that starts with a dot, unless it is one of its own commands. */
  async #route(line: string | undefined, pass: (line: string) => void): Promise<void> {
    if (line === undefined) return;
    const server = this.#server;
    const [name] = commandIn(line) ?? [];
    if (name === "exit" || name === "break") this.#gather("");
    if (name === "exit") this.#interrupt();
    if (!server.closed && (NODE_COMMANDS.includes(name ?? "") || !/^\s*\./.test(line))) {
      pass(line);
      return this.#running;
    }
    await this.#take(`${line}\n`);
    server.lines.push(line);
    if (!server.closed) server.displayPrompt(true);
  }

  async #take(text: string): Promise<void> {
    const session = await this.#loading;
    const entry = this.#unfinished + text;
    this.#gather(continues(this.#waiting) || session.isUnfinished(entry) ? entry : "");
    if (this.#unfinished !== "") return;
    cursorTo(process.stdout, 0);
    clearLine(process.stdout, 0);
    // Only outside raw mode does Ctrl-C become the signal that can stop running code.
    const wasRaw = process.stdin.isRaw;
    if (wasRaw) process.stdin.setRawMode(false);
    await session.enter(entry, this.#interrupter.signal).catch((error: unknown) => {
      if (error instanceof session.Interrupted) {
        this.#interrupt();
        print("");
      }
      printError(error);
    });
    if (wasRaw && !this.#server.closed) process.stdin.setRawMode(true);
  }
}

export function runInteractive(version: string, load: () => Promise<typeof Session>): void {
  print(`${bold(`cotangent ${version}`)}  ${dim("Try grad(x => x ** 3 + 2 * x)(2), or .help")}`);
  process.on("unhandledRejection", (error) => printError(error)).on("uncaughtException", (error) => printError(error));
  new Prompt(load);
}
