/** The editor, with completions from the API reference. */
import { completeFromList, ifNotIn, type Completion } from "@codemirror/autocomplete";
import { indentWithTab } from "@codemirror/commands";
import { javascript, javascriptLanguage } from "@codemirror/lang-javascript";
import { syntaxHighlighting } from "@codemirror/language";
import { Prec } from "@codemirror/state";
import { keymap } from "@codemirror/view";
import { basicSetup, EditorView } from "codemirror";
import { nameInScope, type Documented } from "../reference.js";
import { HIGHLIGHTER } from "./highlight.js";

export interface Editor {
  text: string;
  showLine(line: number): void;
}

async function completions(): Promise<Completion[]> {
  const reference = (await (await fetch("reference.json")).json()) as Documented[];
  return reference
    .filter(({ usage }) => !usage[0].startsWith("type "))
    .map((item) => ({
      label: nameInScope(item),
      type: "function",
      detail: /\(.*/.exec(item.usage[0])?.[0] ?? "",
      info: item.summary.replaceAll("`", ""),
    }));
}

export function createEditor(parent: HTMLElement, onRun: () => void, onEdit: () => void): Editor {
  const library = completions().then(completeFromList);
  const run = (): boolean => (onRun(), true);
  const view = new EditorView({
    parent,
    extensions: [
      Prec.highest(
        keymap.of([
          { key: "Mod-Enter", run },
          { key: "Shift-Enter", run },
        ]),
      ),
      basicSetup,
      keymap.of([indentWithTab]),
      javascript({ typescript: true }),
      javascriptLanguage.data.of({
        autocomplete: ifNotIn(["LineComment", "BlockComment", "String"], async (context) => (await library)(context)),
      }),
      syntaxHighlighting(HIGHLIGHTER),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "Program" }),
      EditorView.updateListener.of(({ docChanged }) => docChanged && onEdit()),
    ],
  });
  return {
    get text() {
      return view.state.doc.toString();
    },
    set text(insert) {
      view.dispatch({
        changes: { from: 0, to: view.state.doc.length, insert },
        selection: { anchor: 0 },
        scrollIntoView: true,
      });
    },
    showLine(number) {
      const { from, to } = view.state.doc.line(Math.min(number, view.state.doc.lines));
      view.dispatch({ selection: { anchor: from, head: to }, scrollIntoView: true });
      view.focus();
    },
  };
}
