/** Strings among the children become text nodes, so nothing from the user's program is ever read as HTML. */
export function element<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  className: string,
  ...children: readonly (Node | string)[]
): HTMLElementTagNameMap[K] {
  const made = Object.assign(document.createElement(tag), className ? { className } : {});
  made.append(...children);
  return made;
}

export const find = <T extends HTMLElement>(selector: string): T => document.querySelector<T>(selector)!;
