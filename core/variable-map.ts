/**
 * Tables keyed by variables, for the passes that every node goes through. The variables of a graph were mostly made
 * one after another, so these keep them in pages by serial number. On a huge graph a hash table would miss the cache
 * at each lookup, and take several times as long.
 */
import type { Variable } from "./graph.js";

const PAGE_SIZE = 128;

export class VariableMap<T> {
  readonly #pages = new Map<number, (T | undefined)[]>();
  #lastNumber = -1;
  #lastPage: (T | undefined)[] | undefined;

  get({ serial }: Variable): T | undefined {
    return this.#pageOf(serial)?.[serial % PAGE_SIZE];
  }

  has(variable: Variable): boolean {
    return this.get(variable) !== undefined;
  }

  set({ serial }: Variable, value: T): void {
    let page = this.#pageOf(serial);
    // oxlint-disable-next-line unicorn/no-new-array
    if (!page) this.#pages.set(this.#lastNumber, (page = this.#lastPage = new Array<T | undefined>(PAGE_SIZE)));
    page[serial % PAGE_SIZE] = value;
  }

  #pageOf(serial: number): (T | undefined)[] | undefined {
    const number = Math.floor(serial / PAGE_SIZE);
    if (number !== this.#lastNumber) {
      this.#lastNumber = number;
      this.#lastPage = this.#pages.get(number);
    }
    return this.#lastPage;
  }
}

export class VariableSet {
  readonly #members = new VariableMap<true>();

  constructor(variables: readonly Variable[] = []) {
    this.addAll(variables);
  }

  readonly has = (variable: Variable): boolean => this.#members.has(variable);

  addAll(variables: readonly Variable[]): void {
    for (let i = 0; i < variables.length; i++) this.#members.set(variables[i], true);
  }
}
