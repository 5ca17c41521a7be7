/** Finds the machine code of routines: in this process, in the cache on disk, or by building all that are missing at once. */
import type { LibraryHandle } from "koffi";
import { range } from "../../core/shape.js";
import type { Definition, Printer } from "./c/print.js";
import type { Runtime } from "./runtime.js";
import { addressIn, type Order } from "./workshop.js";

/** Each takes five of the 65,530 mappings that Linux allows a process. Past this many, all are unloaded. */
const MOST_LIBRARIES = 1024;
/** The characters of source that take as long to compile as a compiler takes to start. */
const LEAST_UNIT = 8000;

const sizeOf = ({ text, callees }: Definition): number =>
  callees.reduce((total, each) => total + sizeOf(each), text.length);

/** At most `most` even shares: the longest goes first, to whichever has least. */
function inUnits(definitions: readonly Definition[], most: number): Definition[][] {
  const total = definitions.reduce((sum, each) => sum + sizeOf(each), 0);
  const count = Math.min(most, definitions.length, Math.ceil(total / LEAST_UNIT));
  const units = range(count).map(() => ({ size: 0, members: [] as Definition[] }));
  for (const definition of definitions.toSorted((a, b) => sizeOf(b) - sizeOf(a))) {
    const lightest = units.reduce((a, b) => (b.size < a.size ? b : a));
    lightest.size += sizeOf(definition);
    lightest.members.push(definition);
  }
  return units.map(({ members }) => members);
}

export class Linker {
  /** Addresses are good until this changes, which happens only inside `link` and `build`. */
  generation = 0;
  /** Set while another thread runs its code, which must then stay loaded. */
  isInUse = false;
  readonly #runtime: Runtime;
  readonly #printer: Printer;
  readonly #prelude: string;
  readonly #addresses = new Map<string, bigint>();
  readonly #libraries = new Set<LibraryHandle>();

  constructor(runtime: Runtime, printer: Printer) {
    [this.#runtime, this.#printer, this.#prelude] = [
      runtime,
      printer,
      runtime.workshop.keyOf(runtime.kernelFlags.join() + printer.unit([])),
    ];
  }

  link(definitions: readonly Definition[]): bigint[] {
    const { workshop, runCommands } = this.#runtime;
    const { orders, accept } = this.#order(definitions);
    if (orders.length > 0) accept(workshop.build(orders, runCommands));
    return definitions.map(({ name }) => this.#addresses.get(name)!);
  }

  /** Builds what `link` would have to wait for. */
  async build(definitions: readonly Definition[]): Promise<void> {
    const { workshop, startCommands } = this.#runtime;
    const { orders, accept } = this.#order(definitions);
    if (orders.length > 0) accept(await workshop.buildInBackground(orders, startCommands));
  }

  /** Takes what the cache on disk has, and says what is left to build. */
  #order(definitions: readonly Definition[]): { orders: Order[]; accept: (built: readonly LibraryHandle[]) => void } {
    if (this.#libraries.size >= MOST_LIBRARIES && !this.isInUse) this.#unload();
    const { workshop, processor, kernelFlags: flags } = this.#runtime;
    const keyOf = ({ name }: Definition): string => workshop.keyOf(this.#prelude + name);
    const distinct = [...new Map(definitions.map((each) => [each.name, each])).values()];
    const missing = (): Definition[] => distinct.filter(({ name }) => !this.#addresses.has(name));

    const wanted = missing();
    workshop.fetch(wanted.map(keyOf)).forEach((library, i) => {
      if (library && addressIn(library, wanted[i].name)) this.#take(library, wanted[i]);
    });
    const units = inUnits(missing(), processor.threads);
    return {
      orders: units.map((unit) => ({ source: this.#printer.unit(unit), flags, keys: unit.map(keyOf) })),
      accept: (built) =>
        built.forEach((library, i) => units[i].forEach((definition) => this.#take(library, definition))),
    };
  }

  #take(library: LibraryHandle, { name }: Definition): void {
    this.#libraries.add(library);
    this.#addresses.set(name, library.symbol(name));
  }

  #unload(): void {
    this.generation++;
    this.#addresses.clear();
    const libraries = [...this.#libraries];
    this.#libraries.clear();
    for (const library of libraries) library.unload();
  }
}
