/** The page's handle on the worker. Each run gets a new one, so it meets no timer or global of the run before. */
import type { BackendName } from "cotangent";
import type { Examination, Fault, Outcome, Reply, Request, Task, ViewName, Views } from "./protocol.js";

export type Answer<T> = { readonly value: T } | { readonly fault: Fault } | { readonly isStopped: true };

export class Evaluator {
  #worker: Worker | undefined;
  #task: Task | undefined;
  #onLog: ((text: string) => void) | undefined;
  /** Settles the request that the worker is busy with. */
  #settle: ((answer: Answer<never>) => void) | undefined;

  run(task: Task, onLog: (text: string) => void): Promise<Answer<Outcome>> {
    this.stop();
    [this.#task, this.#onLog] = [task, onLog];
    return this.#ask(task);
  }

  /** Stops a view that is still being made. A worker that was stopped runs the program again first, without its logs. */
  async view<V extends ViewName>(kind: V): Promise<Answer<Views[V]>> {
    this.interrupt();
    if (!this.#worker) {
      const answer = await this.#ask<Outcome>(this.#task!);
      if (!("value" in answer)) return answer;
    }
    return this.#ask({ kind });
  }

  /** In a new worker, as a faulty driver may spoil the one that it is in. */
  examine(backend: BackendName): Promise<Answer<Examination>> {
    this.stop();
    return this.#ask({ kind: "examine", backend });
  }

  /** Stops the worker if it is busy. */
  interrupt(): void {
    if (this.#settle) this.stop();
  }

  stop(): void {
    this.#worker?.terminate();
    [this.#worker, this.#onLog] = [undefined, undefined];
    this.#finish({ isStopped: true });
  }

  #finish(answer: Answer<never>): void {
    this.#settle?.(answer);
    this.#settle = undefined;
  }

  #start(): Worker {
    const worker = new Worker(new URL("worker.js", document.baseURI), { type: "module" });
    worker.addEventListener("message", ({ data }: MessageEvent<Reply>) => {
      if (worker !== this.#worker) return;
      if (data.kind === "log") this.#onLog?.(data.text);
      else this.#finish(data.kind === "fault" ? { fault: data } : { value: data.answer as never });
    });
    worker.addEventListener("error", (event) => {
      if (worker !== this.#worker) return;
      if (event instanceof ErrorEvent) return this.#onLog?.(event.message);
      this.#finish({ fault: { message: "The evaluator did not load. Is npm run playground still running?" } });
      this.stop();
    });
    return worker;
  }

  #ask<T>(request: Request): Promise<Answer<T>> {
    return new Promise((resolve) => {
      this.#settle = resolve;
      (this.#worker ??= this.#start()).postMessage(request);
    });
  }
}
