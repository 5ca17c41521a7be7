/** The right half of the page: the tabs, their panel and the status, for one run at a time. */
import type { BackendName } from "cotangent";
import { element, find } from "./element.js";
import { Evaluator, type Answer } from "./evaluator.js";
import type { Tab } from "./examples.js";
import type { Fault, Task, ViewName, Views } from "./protocol.js";
import { note, render, valueBlock } from "./views.js";

type State = "ready" | "running" | "done" | "failed";

export class Output {
  readonly #evaluator = new Evaluator();
  readonly #panel = find("#panel");
  readonly #tabs = [...document.querySelectorAll<HTMLElement>("[role=tab]")];
  readonly #showLine: (line: number) => void;
  #tab: Tab = "result";
  #state: State = "ready";
  #message = "";
  /** What the result tab shows: the program's logs, and then its value or its error. Each run has its own. */
  #result = element("div", "");
  #views = new Map<ViewName, Answer<Views[ViewName]>>();
  /** Stands for the view that is being made. Another in its place has overtaken it. */
  #making: object | undefined;
  #isStale = false;

  constructor(showLine: (line: number) => void) {
    this.#showLine = showLine;
    this.#tabs.forEach((button, i) => {
      button.addEventListener("click", () => void this.#show(button.dataset.tab as Tab));
      button.addEventListener("keydown", ({ key }) => {
        const step = key === "ArrowRight" ? 1 : key === "ArrowLeft" ? -1 : 0;
        const neighbour = this.#tabs.at((i + step) % this.#tabs.length)!;
        neighbour.focus();
        if (step !== 0) neighbour.click();
      });
    });
    const redraw = (): void => void (this.#tab === "plot" && this.#views.has("plot") && this.#show("plot"));
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
    addEventListener("resize", redraw);
  }

  get isBusy(): boolean {
    return this.#state === "running" || this.#making !== undefined;
  }

  /** Whether the editor's program has changed since the run that is shown. */
  set isStale(isStale: boolean) {
    this.#isStale = isStale;
    this.#report();
  }

  stop(): void {
    this.#evaluator.stop();
  }

  /** Forgets the last run, and says this instead. */
  wait(text: string): void {
    this.stop();
    this.#begin("ready", "Ready", note(text));
  }

  async run(task: Task, tab = this.#tab): Promise<void> {
    this.#tab = tab;
    const result = this.#begin("running", `Running on ${task.backend}…`);
    const answer = await this.#evaluator.run(task, (text) => result.append(valueBlock("log", text)));
    if (result !== this.#result) return;
    if ("value" in answer) {
      const { expression, value, backend, elapsed } = answer.value;
      if (expression) result.append(element("pre", "expression", expression), valueBlock("value", value));
      else if (!result.hasChildNodes()) result.append(note("End the program with an expression to see its value."));
      return this.#enter("done", `Ran on ${backend} in ${elapsed}`);
    }
    result.append("fault" in answer ? this.#errorBlock(answer.fault) : note("Stopped."));
    this.#enter("failed", "fault" in answer ? "Failed" : "Stopped");
  }

  /** The page's form of `cotangent doctor`. */
  async checkDevice(backends: readonly BackendName[]): Promise<void> {
    const isolation = crossOriginIsolated ? "isolated" : "not isolated, so wasm has one thread";
    const report = element(
      "pre",
      "report",
      `${navigator.userAgent}\n${navigator.hardwareConcurrency} cores, ${isolation}`,
    );
    this.#tab = "result";
    const result = this.#begin("running", "", report);
    const faulty: BackendName[] = [];
    for (const backend of backends) {
      this.#enter("running", `Checking ${backend}…`);
      const answer = await this.#evaluator.examine(backend);
      if (result !== this.#result) return;
      if ("isStopped" in answer) return this.#enter("failed", `Stopped while checking ${backend}`);
      report.append(`\n\n${"value" in answer ? answer.value.text : `${backend}: CRASHED\n  ${answer.fault.message}`}`);
      if ("fault" in answer || answer.value.isFaulty) faulty.push(backend);
    }
    this.stop();
    if (faulty.length > 0) this.#enter("failed", `Faults on ${faulty.join(", ")}`);
    else this.#enter("ready", "No fault on any backend that runs here");
  }

  #begin(state: State, message: string, ...content: Node[]): HTMLElement {
    [this.#result, this.#views, this.#isStale] = [element("div", "", ...content), new Map(), false];
    this.#enter(state, message);
    return this.#result;
  }

  #enter(state: State, message: string): void {
    [this.#state, this.#message] = [state, message];
    void this.#show(this.#tab);
  }

  #report(): void {
    const isStale = this.#isStale && this.#state !== "ready";
    document.body.dataset.state = this.isBusy ? "running" : isStale ? "stale" : this.#state;
    find("#run").ariaLabel = find("#run-label").textContent = this.isBusy ? "Stop" : "Run";
    this.#panel.ariaBusy = String(this.isBusy);
    this.#panel.classList.toggle("stale", isStale);
    const message = this.#making ? `Making the ${this.#tab}…` : this.#message;
    find("#status").textContent = isStale && !this.isBusy ? `Edited since. ${message}` : message;
  }

  #errorBlock({ message, line }: Fault): HTMLElement {
    const block = element("div", "error", element("pre", "", message));
    if (line === undefined) return block;
    const link = block.appendChild(element("button", "link", `Go to line ${line}`));
    link.addEventListener("click", () => this.#showLine(line));
    return block;
  }

  async #nodesOf(name: ViewName): Promise<Node[]> {
    const views = this.#views;
    if (!views.has(name)) this.#panel.replaceChildren();
    const answer = views.get(name) ?? (await this.#evaluator.view(name));
    if ("isStopped" in answer) return [note("Stopped. Choose the tab again to try again.")];
    views.set(name, answer);
    return "value" in answer ? render(name, answer.value, this.#panel) : [note(answer.fault.message)];
  }

  async #show(tab: Tab): Promise<void> {
    this.#tab = tab;
    for (const button of this.#tabs) {
      button.ariaSelected = String(button.dataset.tab === tab);
      button.tabIndex = button.dataset.tab === tab ? 0 : -1;
    }
    if (this.#making) this.#evaluator.interrupt();
    const making = (this.#making = tab !== "result" && this.#state === "done" ? {} : undefined);
    this.#report();
    const nodes = making
      ? await this.#nodesOf(tab as ViewName).catch((error: unknown) => [note(String(error))])
      : [this.#result];
    if (making !== this.#making) return;
    this.#panel.replaceChildren(...nodes);
    this.#making = undefined;
    this.#report();
  }
}
