/** Tables of figures, for a terminal or as Markdown. */

export interface Table {
  readonly caption: string;
  readonly header: readonly string[];
  /** The first column names the row, and the others hold figures. */
  readonly rows: readonly (readonly string[])[];
  readonly notes?: readonly string[];
}

/** Three significant digits, but every whole one. */
export const figure = (value: number): string =>
  value >= 99.95 ? Math.round(value).toLocaleString("en-US") : value.toPrecision(3);

export const times = (ratio: number): string =>
  `${ratio >= 9.95 ? Math.round(ratio).toLocaleString("en-US") : ratio.toPrecision(2)}×`;

export const mebibytes = (bytes: number): string => Math.round(bytes / 2 ** 20).toLocaleString("en-US");

function aligned({ header, rows }: Table): string[][] {
  const widths = header.map((_, column) => Math.max(3, ...[header, ...rows].map((row) => row[column].length)));
  return [header, ...rows].map((row) =>
    row.map((cell, i) => (i === 0 ? cell.padEnd(widths[i]) : cell.padStart(widths[i]))),
  );
}

export function toMarkdown(table: Table): string {
  const [header, ...rows] = aligned(table);
  const rule = header.map(({ length }, i) => "-".repeat(length - 1) + (i === 0 ? "-" : ":"));
  const grid = [header, rule, ...rows].map((row) => `| ${row.join(" | ")} |`).join("\n");
  const notes = (table.notes ?? []).map((note) => `- ${note}`).join("\n");
  return [`${table.caption}:`, grid, notes].filter(Boolean).join("\n\n");
}

export function toTerminal(table: Table, inColour: boolean): string {
  const styled = (code: number, text: string): string => (inColour ? `\x1b[${code}m${text}\x1b[0m` : text);
  const [header, ...rows] = aligned(table).map((row) => `  ${row.join("   ")}`);
  const rule = `  ${"─".repeat(header.length - 2)}`;
  const notes = (table.notes ?? []).map((note) => `  ${note}`);
  return [styled(1, table.caption), header, styled(2, rule), ...rows, ...notes].join("\n");
}
