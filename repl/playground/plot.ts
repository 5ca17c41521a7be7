/** Charts on the page. */
import * as Plot from "@observablehq/plot";
import type { Chart, HeatMap, Lines } from "../chart.js";
import { element } from "./element.js";

const STYLE = { background: "none", fontFamily: "inherit", fontSize: "12px", overflow: "visible" };
const SERIES_COLORS = [1, 2, 3, 4, 5].map((n) => `var(--series-${n})`);

function lines({ series }: Lines, width: number, height: number): Node[] {
  const colorOf = (k: number): string => SERIES_COLORS[k % SERIES_COLORS.length];
  const legend = series.map(({ label }, k) => {
    const key = element("span", "key", label);
    key.style.setProperty("--key", colorOf(k));
    return key;
  });
  const ys = series.flatMap(({ points }) => points.map(([, y]) => y));
  const crossesZero = ys.some((y) => y < 0) && ys.some((y) => y > 0);
  const marks = series.map(({ points }, k) =>
    Plot.line(points, { stroke: colorOf(k), strokeWidth: 2, marker: points.length <= 40 ? "dot" : false }),
  );
  const figure = Plot.plot({
    width,
    height: Math.min(height, width * 0.8),
    marginLeft: 48,
    style: STYLE,
    x: { grid: true, label: null, tickSize: 0, tickPadding: 8 },
    y: { grid: true, label: null, tickSize: 0, tickPadding: 8, nice: true },
    marks: [crossesZero ? Plot.ruleY([0], { strokeOpacity: 0.5 }) : null, marks],
  });
  return [element("p", "legend", ...legend), figure];
}

function heat({ label, shape, cells, range: [low, high] }: HeatMap, width: number, height: number): Node[] {
  const [rows, columns] = shape;
  const reach = Math.max(-low, high);
  const isDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const color: Plot.ScaleOptions =
    low < 0 && high > 0
      ? {
          type: "sqrt",
          domain: [-reach, 0, reach],
          range: isDark ? ["#60a5fa", "#1b1d26", "#fb923c"] : ["#1d4ed8", "#f6f4ef", "#c2410c"],
        }
      : { type: "linear", domain: [low, high], scheme: "viridis" };
  const aspect = Math.min(Math.max(columns / rows, 2 / 3), 3 / 2);
  const [marginLeft, marginRight, marginTop, marginBottom] = [40, 8, 24, 4];
  const across = Math.min(width - marginLeft - marginRight, (height - 80) * aspect);
  const index = { label: null, tickSize: 0, tickFormat: (i: number) => (Number.isInteger(i) ? String(i) : "") };
  const figure = Plot.plot({
    width: across + marginLeft + marginRight,
    height: across / aspect + marginTop + marginBottom,
    marginLeft,
    marginRight,
    marginTop,
    marginBottom,
    style: STYLE,
    color,
    x: { ...index, axis: "top" },
    y: { ...index, reverse: true },
    marks: [
      Plot.raster(cells.flat(), {
        width: cells[0].length,
        height: cells.length,
        x1: -0.5,
        x2: columns - 0.5,
        y1: -0.5,
        y2: rows - 0.5,
        imageRendering: "pixelated",
      }),
      Plot.frame({ strokeOpacity: 0.25 }),
    ],
  });
  const ramp = Plot.legend({
    color,
    label: null,
    ticks: color.domain as number[],
    tickFormat: ".3~g",
    width: 240,
    height: 40,
    marginTop: 10,
    marginLeft: 12,
    marginRight: 12,
    style: STYLE,
  });
  return [element("p", "legend", label), figure, ramp];
}

export const drawChart = (chart: Chart, width: number, height: number): HTMLElement =>
  element("div", "chart", ...(chart.kind === "lines" ? lines(chart, width, height) : heat(chart, width, height)));
