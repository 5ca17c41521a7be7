/** The editor. */
import {
  acceptCompletion,
  autocompletion,
  moveCompletionSelection,
  selectedCompletion,
} from "@codemirror/autocomplete";
import { indentWithTab } from "@codemirror/commands";
import { javascript } from "@codemirror/lang-javascript";
import { syntaxHighlighting } from "@codemirror/language";
import { EditorState, Prec } from "@codemirror/state";
import { keymap, type Command, type ViewUpdate } from "@codemirror/view";
import { basicSetup, EditorView } from "codemirror";
import { libraryHelp } from "./help.js";
import { HIGHLIGHTER } from "./highlight.js";

export interface Editor {
  readonly text: string;
  /** Shows another program. That is no edit, and cannot be undone. */
  open(text: string): void;
  showLine(line: number): void;
}

/** Tab takes the first completion. Enter takes only one that was chosen with the arrows, so it never changes a finished word. */
const completeWord: Command = (view) =>
  (selectedCompletion(view.state) !== null || moveCompletionSelection(true)(view)) && acceptCompletion(view);

function replacesAll({ changes, startState }: ViewUpdate): boolean {
  let isAnyKept = false;
  changes.iterGaps((from, _, length) => (isAnyKept ||= startState.sliceDoc(from, from + length).trim() !== ""));
  return !isAnyKept;
}

export function createEditor(parent: HTMLElement, onRun: () => void, onEdit: (isReplaced: boolean) => void): Editor {
  const run = (): boolean => (onRun(), true);
  const extensions = [
    Prec.highest(
      keymap.of([
        { key: "Mod-Enter", run },
        { key: "Shift-Enter", run },
        { key: "Tab", run: completeWord },
      ]),
    ),
    basicSetup,
    autocompletion({ selectOnOpen: false }),
    keymap.of([indentWithTab]),
    javascript({ typescript: true }),
    libraryHelp(),
    syntaxHighlighting(HIGHLIGHTER),
    EditorView.lineWrapping,
    EditorView.contentAttributes.of({ "aria-label": "Program" }),
    EditorView.updateListener.of((update) => update.docChanged && onEdit(replacesAll(update))),
  ];
  const view = new EditorView({ parent, extensions });
  return {
    get text() {
      return view.state.doc.toString();
    },
    open(doc) {
      view.setState(EditorState.create({ doc, extensions }));
      view.dispatch({ scrollIntoView: true });
    },
    showLine(number) {
      const { from, to } = view.state.doc.line(Math.min(number, view.state.doc.lines));
      view.dispatch({ selection: { anchor: from, head: to }, scrollIntoView: true });
      view.focus();
    },
  };
}
