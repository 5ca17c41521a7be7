/** The page: wires the editor, the pickers and the tabs to the evaluator. */
import type { BackendName } from "cotangent";
import { BACKENDS } from "../backends.js";
import { createEditor } from "./editor.js";
import { element } from "./element.js";
import { Evaluator } from "./evaluator.js";
import { EXAMPLES, type Example, type Tab } from "./examples.js";
import type { Fault } from "./protocol.js";
import { note, render, valueBlock } from "./views.js";

const DRAFT_KEY = "cotangent-draft";

const find = <T extends HTMLElement>(selector: string): T => document.querySelector<T>(selector)!;
const [examplePicker, backendPicker] = ["#example", "#backend"].map(find<HTMLSelectElement>);
const [runButton, panel, status] = ["#run", "#panel", "#status"].map(find);
const tabs = [...document.querySelectorAll<HTMLElement>("[role=tab]")];

let tab: Tab = "result";
let state: "running" | "done" | "failed" = "failed";
/** What the result tab shows: the program's logs, and then its value or its error. */
let result = element("div", "");
/** Tell an answer that is still wanted from one that has been overtaken. */
let [runs, showings] = [0, 0];

const evaluator = new Evaluator((text) => result.append(valueBlock("log", text)));
const editor = createEditor(
  find("#editor"),
  () => void run(),
  () => localStorage.setItem(DRAFT_KEY, editor.text),
);

async function show(next: Tab): Promise<void> {
  const showing = ++showings;
  tab = next;
  for (const button of tabs) {
    button.ariaSelected = String(button.dataset.tab === tab);
    button.tabIndex = button.dataset.tab === tab ? 0 : -1;
  }
  panel.ariaBusy = "true";
  let nodes: Node[] = [result];
  if (next !== "result" && state === "done") {
    const answer = await evaluator.view(next);
    nodes =
      "value" in answer
        ? await render(next, answer.value, panel)
        : [note("fault" in answer ? answer.fault.message : "Stopped.")];
  }
  if (showing !== showings) return;
  panel.replaceChildren(...nodes);
  panel.ariaBusy = String(state === "running");
}

function errorBlock({ message, line }: Fault): HTMLElement {
  const block = element("div", "error", element("pre", "", message));
  if (line === undefined) return block;
  const link = block.appendChild(element("button", "link", `Go to line ${line}`));
  link.addEventListener("click", () => editor.showLine(line));
  return block;
}

function setState(next: typeof state, message: string): void {
  document.body.dataset.state = state = next;
  runButton.ariaLabel = find("#run-label").textContent = next === "running" ? "Stop" : "Run";
  status.textContent = message;
  void show(tab);
}

async function run(): Promise<void> {
  const [id, backend] = [++runs, backendPicker.value as BackendName];
  const pending = evaluator.run(editor.text, backend);
  result = element("div", "");
  setState("running", `Running on ${backend}…`);
  const answer = await pending;
  if (id !== runs) return;
  if ("value" in answer) {
    const { expression, value, elapsed } = answer.value;
    if (expression) result.append(element("pre", "expression", expression), valueBlock("value", value));
    else if (!result.hasChildNodes()) result.append(note("End the program with an expression to see its value."));
    return setState("done", `Ran on ${backend} in ${elapsed}`);
  }
  result.append("fault" in answer ? errorBlock(answer.fault) : note("Stopped."));
  setState("failed", "fault" in answer ? "Failed" : "Stopped");
}

function open(example: Example): void {
  [editor.text, tab, examplePicker.value] = [example.code, example.tab, example.title];
  void run();
}

for (const group of new Set(EXAMPLES.map((example) => example.group))) {
  const options = EXAMPLES.filter((example) => example.group === group).map(({ title }) => new Option(title));
  examplePicker.append(Object.assign(element("optgroup", "", ...options), { label: group }));
}
backendPicker.append(...BACKENDS.filter((name) => name !== "native").map((name) => new Option(name)));

examplePicker.addEventListener("change", () => open(EXAMPLES.find(({ title }) => title === examplePicker.value)!));
backendPicker.addEventListener("change", () => void run());
runButton.addEventListener("click", () => (state === "running" ? evaluator.stop() : void run()));
tabs.forEach((button, i) => {
  button.addEventListener("click", () => void show(button.dataset.tab as Tab));
  button.addEventListener("keydown", ({ key }) => {
    const step = key === "ArrowRight" ? 1 : key === "ArrowLeft" ? -1 : 0;
    const neighbour = tabs.at((i + step) % tabs.length)!;
    neighbour.focus();
    if (step !== 0) neighbour.click();
  });
});

const redrawPlot = (): void => void (tab === "plot" && show(tab));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redrawPlot);
addEventListener("resize", redrawPlot);

// A draft is not run unasked: it may be the loop that made the user reload.
const draft = localStorage.getItem(DRAFT_KEY);
const saved = draft ? EXAMPLES.find(({ code }) => code === draft) : EXAMPLES[0];
if (saved) {
  open(saved);
} else {
  [editor.text, examplePicker.value] = [draft!, ""];
  result.append(note("Your last program is back in the editor. Press Run."));
  setState("failed", "Ready");
}
