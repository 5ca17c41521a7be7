/** One set of syntax classes for the editor and for printed code. */
import { javascriptLanguage } from "@codemirror/lang-javascript";
import { highlightCode, tagHighlighter, tags } from "@lezer/highlight";
import { element } from "./element.js";

const LONGEST_HIGHLIGHTED = 100_000;

export const HIGHLIGHTER = tagHighlighter([
  { tag: tags.keyword, class: "code-keyword" },
  { tag: tags.comment, class: "code-comment" },
  { tag: [tags.number, tags.bool, tags.null], class: "code-number" },
  { tag: tags.string, class: "code-string" },
  { tag: tags.typeName, class: "code-type" },
  { tag: [tags.function(tags.variableName), tags.function(tags.propertyName)], class: "code-call" },
]);

export function codeBlock(code: string): HTMLElement {
  if (code.length > LONGEST_HIGHLIGHTED) return element("pre", "code", code);
  const block = element("pre", "code");
  const put = (text: string, classes: string): void => block.append(classes ? element("span", classes, text) : text);
  highlightCode(code, javascriptLanguage.parser.parse(code), HIGHLIGHTER, put, () => block.append("\n"));
  return block;
}
