/** The messages between the page and its worker. Each request gets one reply, after any number of logs. */
import type { BackendName, Explanation } from "cotangent";
import type { Chart } from "../chart.js";

export interface Views {
  plot: Chart;
  graph: { readonly svg: string; readonly size: number };
  source: string;
  kernels: Explanation & { readonly summary: string };
}

export type ViewName = keyof Views;

export interface Outcome {
  /** The last expression, and its value. Both are empty where there is none. */
  readonly expression: string;
  readonly value: string;
  /** The one in use at the end, which the program may have chosen. */
  readonly backend: BackendName;
  readonly elapsed: string;
}

export interface Fault {
  readonly message: string;
  readonly line?: number | undefined;
}

export interface Task {
  readonly kind: "run";
  readonly source: string;
  readonly backend: BackendName;
}

/** What `cotangent doctor` says of one backend. */
export interface Examination {
  readonly text: string;
  readonly isFaulty: boolean;
}

export type Request = Task | { readonly kind: ViewName } | { readonly kind: "examine"; readonly backend: BackendName };

export type Reply =
  | { readonly kind: "log"; readonly text: string }
  | { readonly kind: "answer"; readonly answer: Outcome | Examination | Views[ViewName] }
  | ({ readonly kind: "fault" } & Fault);

/** Stands on both sides of a dtype and shape in a value's text, so that the page can dim them. */
export const TYPE_MARK = "\uE000";
