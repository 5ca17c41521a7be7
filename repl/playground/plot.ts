/** Charts on the page. */
import * as Plot from "@observablehq/plot";
import type { Chart, HeatMap, Lines } from "../chart.js";
import { element } from "./element.js";

const STYLE = { background: "none", fontFamily: "inherit", fontSize: "12px", overflow: "visible" };
const SERIES_COLORS = [1, 2, 3, 4, 5].map((n) => `var(--series-${n})`);
/** In pixels, at the size of `STYLE`. */
const DIGIT_WIDTH = 8;
const MOST_DOTS = 40;

function keyOf(label: string, color: string): HTMLElement {
  const key = element("span", "key", label);
  key.style.setProperty("--key", color);
  return key;
}

/** An axis, in powers of ten where its numbers would be long. */
function axisFor(values: readonly number[]): Plot.ScaleOptions {
  const greatest = values.reduce((most, value) => (Number.isFinite(value) ? Math.max(most, Math.abs(value)) : most), 0);
  const isLong = greatest >= 1e9 || (greatest > 0 && greatest < 1e-4);
  return { grid: true, label: null, tickSize: 0, tickPadding: 8, ...(isLong ? { tickFormat: "~e" } : {}) };
}

function lines({ series, marked }: Lines, width: number, height: number): Node[] {
  const colorOf = (k: number): string => SERIES_COLORS[k % SERIES_COLORS.length];
  const legend = series.map(({ label, points }, k) => {
    const gaps = points.filter(([, y]) => !Number.isFinite(y)).length;
    const remark = gaps === 0 ? "" : gaps === points.length ? " (nowhere finite)" : " (where finite)";
    return keyOf(label + remark, colorOf(k));
  });
  const [xs, ys] = [0, 1].map((axis) => series.flatMap(({ points }) => points.map((point) => point[axis])));
  const crossesZero = ys.some((y) => y < 0) && ys.some((y) => y > 0);
  const isFlat = new Set(ys.filter(Number.isFinite)).size === 1;
  const drawn = (marginLeft: number): Element =>
    Plot.plot({
      width,
      height: Math.min(height, width * 0.8),
      marginLeft,
      marginRight: 28,
      style: STYLE,
      x: axisFor(xs),
      y: { ...axisFor(ys), nice: true, zero: isFlat },
      marks: [
        crossesZero ? Plot.ruleY([0], { strokeOpacity: 0.5 }) : null,
        marked === undefined ? null : Plot.ruleX([marked], { strokeOpacity: 0.6, strokeDasharray: "3 4" }),
        series.map(({ points }, k) =>
          Plot.line(points, { stroke: colorOf(k), strokeWidth: 2, marker: points.length <= MOST_DOTS ? "dot" : false }),
        ),
      ],
    });
  // The labels are known only once they are drawn.
  const labels = [...drawn(0).querySelectorAll('[aria-label="y-axis tick label"] text')];
  const longest = Math.max(1, ...labels.map(({ textContent }) => textContent.length));
  return [element("p", "legend", ...legend), drawn(DIGIT_WIDTH * (longest + 2))];
}

/** What no scale has a place for, in colours that neither scale uses. */
const NOT_FINITE = new Map([
  [Infinity, { label: "∞", color: "#e11d8f" }],
  [-Infinity, { label: "−∞", color: "#22d3ee" }],
  [NaN, { label: "NaN", color: "#8b8b8b" }],
]);

const cellText = (value: number): string => {
  if (!Number.isFinite(value)) return NOT_FINITE.get(value)!.label;
  const isShort = Math.abs(value) < 1e5 && (Math.abs(value) >= 1e-3 || value === 0);
  return isShort ? String(Math.abs(value) >= 100 ? Math.round(value) : +value.toPrecision(3)) : value.toExponential(1);
};

/** Black or white, whichever is further from a colour. */
const inkOn = (color: string): string => `lch(from ${color} calc((55 - l) * 1000) 0 0)`;

function colorScale([low, high]: HeatMap["range"]): Plot.ScaleOptions {
  if (low === high) return { type: "linear", domain: [Math.min(low, 0), high > 0 ? high : +!low], scheme: "viridis" };
  if (low >= 0 || high <= 0) return { type: "linear", domain: [low, high], scheme: "viridis" };
  const isDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const range = isDark ? ["#60a5fa", "#1b1d26", "#fb923c"] : ["#1d4ed8", "#f6f4ef", "#c2410c"];
  return { type: "sqrt", domain: [-Math.max(-low, high), 0, Math.max(-low, high)], range };
}

function heat({ label, shape: [rows, columns], cells, range }: HeatMap, width: number, height: number): Node[] {
  const color = colorScale(range);
  const scale = Plot.scale({ color });
  const colorOf = (value: number): string => NOT_FINITE.get(value)?.color ?? (scale.apply(value) as string);
  const values = cells.flat();
  const aspect = Math.min(Math.max(columns / rows, 2 / 3), 3 / 2);
  const margins = {
    marginLeft: DIGIT_WIDTH * (String(rows).length + 2),
    marginRight: 8,
    marginTop: 24,
    marginBottom: 4,
  };
  const across = Math.min(width - margins.marginLeft - margins.marginRight, (height - 80) * aspect);
  const hasRoom = (value: number): boolean =>
    across / columns >= DIGIT_WIDTH * Math.max(3, cellText(value).length) && across / aspect / rows >= 2 * DIGIT_WIDTH;
  const index = { label: null, tickSize: 0, tickFormat: (i: number) => (Number.isInteger(i) ? String(i) : "") };
  const figure = Plot.plot({
    ...margins,
    width: across + margins.marginLeft + margins.marginRight,
    height: across / aspect + margins.marginTop + margins.marginBottom,
    style: STYLE,
    color: { type: "identity" },
    x: { ...index, axis: "top" },
    y: { ...index, reverse: true },
    marks: [
      Plot.raster(values.map(colorOf), {
        width: cells[0].length,
        height: cells.length,
        x1: -0.5,
        x2: columns - 0.5,
        y1: -0.5,
        y2: rows - 0.5,
        imageRendering: "pixelated",
      }),
      Plot.text(values.every(hasRoom) ? values : [], {
        x: (_, i) => i % columns,
        y: (_, i) => Math.floor(i / columns),
        text: cellText,
        fill: (value: number) => inkOn(colorOf(value)),
      }),
      Plot.frame({ strokeOpacity: 0.25 }),
    ],
  });
  const ramp = Plot.legend({
    color,
    label: null,
    ticks: color.domain as number[],
    tickFormat: ".3~g",
    width: 280,
    height: 40,
    marginTop: 10,
    marginLeft: 32,
    marginRight: 32,
    style: STYLE,
  });
  const keys = [...NOT_FINITE].flatMap(([value, key]) => (values.includes(value) ? keyOf(key.label, key.color) : []));
  return [element("p", "legend", label, ...keys), figure, ramp];
}

export const drawChart = (chart: Chart, width: number, height: number): HTMLElement =>
  element("div", "chart", ...(chart.kind === "lines" ? lines(chart, width, height) : heat(chart, width, height)));
