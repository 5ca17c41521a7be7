/** The page: which program is open, where it is kept, and when it runs. */
import type { BackendName } from "cotangent";
import { BACKENDS } from "../backends.js";
import { deleteDraft, lastDraft, rememberOpen, savedDrafts, saveDraft, titleOf, type Draft } from "./drafts.js";
import { createEditor } from "./editor.js";
import { element, find } from "./element.js";
import { EXAMPLES, type Example, type Tab } from "./examples.js";
import { clearAddress, linkTo, sharedInAddress, type Shared } from "./link.js";
import { Output } from "./output.js";

const [NEW, SHARED, UNSAVED] = ["New program", "Shared program", "Unsaved program"];
const OFFERED = BACKENDS.filter((name) => name !== "native");

const [picker, backendPicker] = ["#example", "#backend"].map(find<HTMLSelectElement>);
const [notice, deleteButton] = ["#notice", "#delete"].map(find);
const draftGroup = Object.assign(element("optgroup", ""), { label: "Your programs" });

/** What is in the editor: a draft, or the name in the picker of anything else. */
let opened: Draft | string = NEW;
/** The draft that an unsaved edit belongs to. */
let unsaved: Draft | undefined;
/** The text that ran last. Only a click on Run or an example runs a text for the first time. */
let ran: string | undefined;

const editor = createEditor(find("#editor"), () => run(), save);
const output = new Output((line) => editor.showLine(line));

function run(tab?: Tab): void {
  ran = editor.text;
  void output.run({ kind: "run", source: ran, backend: backendPicker.value as BackendName }, tab);
}

function refreshPicker(): void {
  const drafts = savedDrafts();
  const [value, label] = typeof opened === "string" ? [opened, opened] : [opened.key, titleOf(opened)];
  draftGroup.replaceChildren(new Option(NEW), ...drafts.map((draft) => new Option(titleOf(draft), draft.key)));
  picker.value = value;
  if (picker.value !== value) draftGroup.append(new Option(label, value, false, true));
  deleteButton.hidden = typeof opened === "string";
}

/** A program that is emptied or pasted over stays in the list, and the new text starts another. */
function save(isReplaced: boolean): void {
  const { text } = editor;
  const before = isReplaced ? undefined : typeof opened === "string" ? unsaved : opened;
  try {
    [opened, unsaved, notice.textContent] = [text.trim() === "" ? NEW : saveDraft(text, before), undefined, ""];
  } catch {
    [opened, unsaved, notice.textContent] = [UNSAVED, before, "Not saved: the browser's storage is full or off"];
  }
  output.isStale = ran !== undefined && text !== ran;
  clearAddress();
  refreshPicker();
}

function open(what: Draft | string, code: string): void {
  [opened, unsaved, ran, notice.textContent] = [what, undefined, undefined, ""];
  editor.open(code);
  if (what !== SHARED) clearAddress();
  refreshPicker();
}

function openExample({ title, code, tab }: Example): void {
  open(title, code);
  run(tab);
}

/** A draft is not run unasked: it may be the loop that made the user reload. */
function openDraft(draft: Draft, message: string): void {
  open(draft, draft.code);
  rememberOpen(draft);
  output.wait(message);
}

function openNew(): void {
  open(NEW, "");
  output.wait("Write a program that ends with an expression, and press Run.");
}

function openShared({ program, backend }: Shared): void {
  open(SHARED, program);
  const known = OFFERED.find((name) => name === backend);
  backendPicker.value = known ?? OFFERED[0];
  const warning = known ? "" : " The link seems to be cut short, so the program may be too.";
  output.wait(`This program came from a link. Read it, and then press Run.${warning}`);
}

const mayLeave = (): boolean => opened !== UNSAVED || confirm("This program is not saved. Leave it?");

async function share(): Promise<void> {
  const link = linkTo(editor.text, backendPicker.value);
  history.replaceState(null, "", link);
  try {
    await navigator.clipboard.writeText(link);
    notice.textContent = "Link copied";
  } catch {
    notice.textContent = "Copy the link from the address bar";
  }
}

picker.append(draftGroup);
for (const group of new Set(EXAMPLES.map((example) => example.group))) {
  const options = EXAMPLES.filter((example) => example.group === group).map(({ title }) => new Option(title));
  picker.append(Object.assign(element("optgroup", "", ...options), { label: group }));
}
backendPicker.append(...OFFERED.map((name) => new Option(name)));

picker.addEventListener("change", () => {
  if (!mayLeave()) return refreshPicker();
  const example = EXAMPLES.find(({ title }) => title === picker.value);
  const draft = savedDrafts().find(({ key }) => key === picker.value);
  if (example) openExample(example);
  else if (draft) openDraft(draft, "Press Run.");
  else openNew();
});
backendPicker.addEventListener("change", () => {
  if (opened !== SHARED) clearAddress();
  if (ran !== undefined) run();
});
deleteButton.addEventListener("click", () => {
  if (typeof opened === "string" || !confirm("Delete this program for good?")) return;
  deleteDraft(opened);
  openNew();
});
find("#share").addEventListener("click", () => void share());
find("#doctor").addEventListener("click", () => {
  ran = undefined;
  void output.checkDevice(OFFERED.filter((name) => name !== "gpujs"));
});
find("#run").addEventListener("click", () => (output.isBusy ? output.stop() : run()));
addEventListener("storage", refreshPicker);
addEventListener("beforeunload", (event) => opened === UNSAVED && event.preventDefault());
addEventListener("hashchange", () => {
  const shared = sharedInAddress();
  if (shared && mayLeave()) openShared(shared);
});

const [shared, draft] = [sharedInAddress(), lastDraft()];
if (shared) openShared(shared);
else if (draft) openDraft(draft, "Your last program is back in the editor. Press Run.");
else openExample(EXAMPLES[0]);
