/** The page's handle on the worker, which is replaced in order to stop it. */
import type { BackendName } from "cotangent";
import type { Fault, Outcome, Reply, Request, ViewName, Views } from "./protocol.js";

export type Answer<T> = { readonly value: T } | { readonly fault: Fault } | { readonly isStopped: true };

export class Evaluator {
  readonly #onLog: (text: string) => void;
  #worker: Worker | undefined;
  /** Settles the request that the worker is busy with. */
  #settle: ((answer: Answer<never>) => void) | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(onLog: (text: string) => void) {
    this.#onLog = onLog;
  }

  /** Stops whatever is still running first. */
  run(source: string, backend: BackendName): Promise<Answer<Outcome>> {
    if (this.#settle) this.stop();
    return this.#ask({ kind: "run", source, backend });
  }

  view<V extends ViewName>(kind: V): Promise<Answer<Views[V]>> {
    return this.#ask({ kind });
  }

  stop(): void {
    this.#worker?.terminate();
    this.#worker = undefined;
    this.#finish({ isStopped: true });
  }

  #finish(answer: Answer<never>): void {
    this.#settle?.(answer);
    this.#settle = undefined;
  }

  #start(): Worker {
    const worker = new Worker(new URL("worker.js", document.baseURI), { type: "module" });
    worker.addEventListener("message", ({ data }: MessageEvent<Reply>) => {
      if (data.kind === "log") this.#onLog(data.text);
      else this.#finish(data.kind === "fault" ? { fault: data } : { value: data.answer as never });
    });
    worker.addEventListener("error", (event) => {
      if (event instanceof ErrorEvent) return this.#onLog(event.message);
      this.#finish({ fault: { message: "The evaluator did not load. Is npm run playground still running?" } });
      this.stop();
    });
    return worker;
  }

  #ask<T>(request: Request): Promise<Answer<T>> {
    const send = (): Promise<Answer<T>> =>
      new Promise((resolve) => {
        this.#settle = resolve;
        (this.#worker ??= this.#start()).postMessage(request);
      });
    const answer = this.#queue.then(send);
    this.#queue = answer;
    return answer;
  }
}
