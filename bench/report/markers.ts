/** Keeping the tables of a Markdown page up to date. */

const CLOSING = "<!-- /bench -->";

export const markerOf = (section: string, backend: string, node: string): string =>
  `<!-- bench: ${section}, ${backend}, Node ${node.split(".")[0]} -->`;

/** The page with `text` between `marker` and the closing one, or `undefined` where it has no such pair. */
export function filledIn(page: string, marker: string, text: string): string | undefined {
  const start = page.indexOf(marker);
  const end = start < 0 ? -1 : page.indexOf(CLOSING, start);
  return end < 0 ? undefined : `${page.slice(0, start)}${marker}\n\n${text}\n\n${page.slice(end)}`;
}
