/** Charts in text: lines in Braille dots, and heat maps in half blocks or, without colour, in shades. */
import { rangeOf, type Chart, type HeatMap, type Range, type Resolution, type Series } from "../chart.js";
import { dim, HAS_COLOR, painted } from "./output.js";

const AXIS_WIDTH = 10;
const SERIES_COLORS = ["36", "33", "35", "32", "34", "31"];

/** The bit of each dot of a Braille character, by row and column. */
const DOTS = [
  [0x01, 0x08],
  [0x02, 0x10],
  [0x04, 0x20],
  [0x40, 0x80],
];
const BRAILLE = 0x2800;

const SHADES = "·░▒▓█";
/** Codes in the 256-colour palette: from dark violet to yellow, and from blue through grey to red. */
const RISING = [53, 54, 60, 61, 67, 31, 30, 36, 35, 71, 77, 113, 149, 185, 226];
const SIGNED = [21, 27, 33, 75, 117, 153, 255, 224, 217, 210, 203, 196, 160];

const width = (): number => Math.max(20, Math.min(process.stdout.columns || 80, 100) - AXIS_WIDTH - 2);
const tick = (value: number): string => String(Number(value.toPrecision(3)));

export const resolution = (): Resolution => ({ columns: width(), rows: HAS_COLOR ? 48 : 24 });

/** Where a value lies in a range, from 0 to 1. */
const shareOf = (value: number, [low, high]: Range): number => (high > low ? (value - low) / (high - low) : 0.5);

const widened = ([low, high]: Range): Range => (low < high ? [low, high] : [low - 1, high + 1]);

function panel(series: readonly Series[], height: number): string[] {
  const columns = width();
  const all = series.flatMap(({ points }) => points);
  const [xRange, yRange] = [rangeOf(all.map(([x]) => x)), widened(rangeOf(all.map(([, y]) => y)))];
  const across = (x: number): number => shareOf(x, xRange) * (2 * columns - 1);
  const down = (y: number): number => (1 - shareOf(y, yRange)) * (4 * height - 1);
  const cells = Array.from({ length: height }, () => Array.from({ length: columns }, () => ({ dots: 0, color: "" })));

  series.forEach(({ points }, k) =>
    points.forEach(([x, y], i) => {
      if (!Number.isFinite(y)) return;
      const [x0, y0] = i > 0 && Number.isFinite(points[i - 1][1]) ? points[i - 1] : [x, y];
      const [dx, dy] = [across(x) - across(x0), down(y) - down(y0)];
      const steps = Math.ceil(Math.max(Math.abs(dx), Math.abs(dy), 1));
      for (let step = 1; step <= steps; step++) {
        const [u, v] = [across(x0) + (dx * step) / steps, down(y0) + (dy * step) / steps].map((dot) =>
          Math.abs(Math.round(dot)),
        );
        const cell = cells[v >> 2][u >> 1];
        cell.dots |= DOTS[v & 3][u & 1];
        cell.color = SERIES_COLORS[k % SERIES_COLORS.length];
      }
    }),
  );

  const zeroRow = yRange[0] < 0 && yRange[1] > 0 ? Math.round(down(0)) >> 2 : -1;
  const ticks = new Map([
    [zeroRow, 0],
    [0, yRange[1]],
    [height - 1, yRange[0]],
  ]);
  const rows = cells.map((row, r) => {
    const axis = ticks.has(r) ? `${tick(ticks.get(r)!)} ┤` : "│";
    const blank = r === zeroRow ? dim("·") : " ";
    const line = row.map(({ dots, color }) => (dots ? painted(color, String.fromCharCode(BRAILLE + dots)) : blank));
    return (dim(axis.padStart(AXIS_WIDTH + 1)) + line.join("")).trimEnd();
  });
  const legend = series.map(({ label }, k) => painted(SERIES_COLORS[k % SERIES_COLORS.length], `── ${label}`));
  const [from, to] = xRange.map(tick);
  const margin = " ".repeat(AXIS_WIDTH);
  return [
    `${margin} ${legend.join("   ")}`,
    ...rows,
    dim(`${margin}└${"─".repeat(columns)}`),
    dim(`${margin} ${from}${to.padStart(columns - from.length)}`),
  ];
}

function heat({ label, cells, range }: HeatMap): string[] {
  const reach = Math.max(-range[0], range[1]);
  const isSigned = HAS_COLOR && range[0] < 0 && range[1] > 0;
  const scale: Range = isSigned ? [-reach, reach] : range;
  const pick = <T>(levels: ArrayLike<T>, value: number): T =>
    levels[Math.round(Math.min(Math.max(shareOf(value, scale), 0), 1) * (levels.length - 1))];
  const palette = isSigned ? SIGNED : RISING;
  const zoom = Math.max(1, Math.min(4, Math.floor(width() / cells[0].length), Math.floor(32 / cells.length)));

  /** One character, for one cell or for two above each other. */
  const glyph = (upper: number, lower: number | undefined): string => {
    if (Number.isNaN(upper) || Number.isNaN(lower)) return "?";
    if (Math.abs(upper) === Infinity || Math.abs(lower ?? 0) === Infinity) return "∞";
    if (!HAS_COLOR) return pick(SHADES, upper);
    return painted(`38;5;${pick(palette, upper)}${lower === undefined ? "" : `;48;5;${pick(palette, lower)}`}`, "▀");
  };
  const pixels = cells.flatMap((row) => Array.from({ length: HAS_COLOR ? zoom : Math.ceil(zoom / 2) }, () => row));
  const lines = pixels.flatMap((row, r) =>
    HAS_COLOR && r % 2 === 1
      ? []
      : ` ${row.map((value, c) => glyph(value, HAS_COLOR ? pixels[r + 1]?.[c] : undefined).repeat(zoom)).join("")}`,
  );
  const bar = HAS_COLOR ? palette.map((code) => painted(`38;5;${code}`, "█")).join("") : SHADES;
  return [` ${label}`, ...lines, ` ${tick(scale[0])} ${bar} ${tick(scale[1])}`];
}

/** Without colour to tell them apart, each line gets a panel of its own. */
export function drawChart(chart: Chart): string {
  if (chart.kind === "heat") return heat(chart).join("\n");
  const { series } = chart;
  return (HAS_COLOR || series.length === 1 ? panel(series, 15) : series.flatMap((one) => panel([one], 8))).join("\n");
}
