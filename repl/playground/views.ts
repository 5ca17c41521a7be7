/** What each tab shows. */
import { element } from "./element.js";
import { codeBlock } from "./highlight.js";
import { TYPE_MARK, type ViewName, type Views } from "./protocol.js";

const PADDING = 20;
const LEGEND_HEIGHT = 40;
const KERNELS_OPEN = 3;

export const valueBlock = (className: string, text: string): HTMLElement =>
  element("pre", className, ...text.split(TYPE_MARK).map((part, i) => (i % 2 ? element("span", "type", part) : part)));

export const note = (text: string): HTMLElement => element("p", "note", text);

type View<V extends ViewName> = (data: Views[V], panel: HTMLElement) => Node[] | Promise<Node[]>;

const VIEWS: { readonly [V in ViewName]: View<V> } = {
  plot: async (chart, { clientWidth, clientHeight }) => {
    const { drawChart } = await import("./plot.js");
    return [drawChart(chart, clientWidth - 2 * PADDING, Math.max(360, clientHeight - 2 * PADDING - LEGEND_HEIGHT))];
  },
  graph: ({ svg, size }) => {
    const drawing = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
    // Graphviz sizes it in points, which are a third larger than the pixels that the rest of the page is set in.
    drawing.style.width = `${1.1 * parseFloat(drawing.getAttribute("width")!)}px`;
    for (const tooltip of drawing.querySelectorAll("title")) tooltip.remove();
    const frame = element("div", "drawing", drawing);
    frame.addEventListener("click", () => frame.classList.toggle("zoomed"));
    return [element("p", "caption", `${size} operation${size === 1 ? "" : "s"}, after simplification`), frame];
  },
  source: (source) => [codeBlock(source)],
  kernels: ({ summary, kernels }) => [
    element("p", "caption", summary),
    ...kernels.map(({ name, on, source }, i) => {
      const details = element(
        "details",
        "kernel",
        element("summary", "", name, element("span", "badge", on)),
        codeBlock(source),
      );
      details.open = i < KERNELS_OPEN;
      return details;
    }),
  ],
};

export const render = async <V extends ViewName>(name: V, data: Views[V], panel: HTMLElement): Promise<Node[]> =>
  VIEWS[name](data, panel);
