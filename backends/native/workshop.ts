/** Turns C into loaded libraries, by way of the cache on disk where that can be used. */
import type { LibraryHandle } from "koffi";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { BackendError } from "../../core/errors.js";
import { cacheFolder, DiskCache, workName } from "./cache.js";
import { INSTALL_A_COMPILER, type Compiler } from "./compiler.js";
import { digestOf } from "./digest.js";

/** A library to build. It is stored under each of its keys. */
export interface Order {
  readonly source: string;
  readonly flags: readonly string[];
  readonly keys: readonly string[];
}

export interface Command {
  readonly words: readonly string[];
  /** Its own, for the compiler's temporary files, and for a log. */
  readonly folder: string;
}

/** Runs the commands side by side. It gives what each that failed had to say. */
export type RunCommands = (commands: readonly Command[]) => string[];
export type StartCommands = (commands: readonly Command[]) => Promise<string[]>;

/** The most of a compiler's complaint to pass on. */
const MOST_CHARACTERS = 600;

const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

function buildFailure(cause: unknown): BackendError {
  const cure = `check that COTANGENT_CACHE or TMPDIR names a folder that has room and may hold programs, and the compiler; ${INSTALL_A_COMPILER}`;
  return new BackendError(`native: a build did not succeed (${messageOf(cause)}); ${cure}`, { cause });
}

/** There is none if a damaged link in the cache led to some other library. */
export function addressIn(library: LibraryHandle, name: string): bigint | undefined {
  try {
    return library.symbol(name);
  } catch {
    return undefined;
  }
}

export class Workshop {
  readonly #compiler: Compiler;
  readonly #load: (path: string) => LibraryHandle;
  #cache: DiskCache | undefined;
  #hasWarned = false;

  constructor(compiler: Compiler, load: (path: string) => LibraryHandle) {
    [this.#compiler, this.#load] = [compiler, load];
    this.#orWarn(() => (this.#cache = new DiskCache(cacheFolder())));
  }

  /** The key of whatever this text fully describes. */
  keyOf(text: string): string {
    return digestOf(this.#compiler.identity + text);
  }

  /** The library of each key that the cache has, loaded once however many keys it has. */
  fetch(keys: readonly string[]): (LibraryHandle | undefined)[] {
    const libraries = new Map<string, LibraryHandle | undefined>();
    return keys.map((key) => {
      const name = this.#cache?.find(key);
      if (name && !libraries.has(name)) libraries.set(name, this.#open(name));
      return libraries.get(name!);
    });
  }

  build(orders: readonly Order[], run: RunCommands): LibraryHandle[] {
    return this.#inFolder((folder) => this.#collect(orders, folder, run(this.#commands(orders, folder))));
  }

  async buildInBackground(orders: readonly Order[], run: StartCommands): Promise<LibraryHandle[]> {
    let cause: unknown;
    for (const makeFolder of this.#places()) {
      try {
        const folder = makeFolder();
        return this.#collect(orders, folder, await run(this.#commands(orders, folder)));
      } catch (error) {
        cause = error;
      }
    }
    throw buildFailure(cause);
  }

  #commands(orders: readonly Order[], folder: string): Command[] {
    return orders.map(({ source, flags }, i) => {
      const own = mkdtempSync(join(folder, "unit-"));
      writeFileSync(join(own, "unit.c"), source);
      const words = [...this.#compiler.words, ...flags, "-o", join(folder, `${i}.so`), join(own, "unit.c")];
      return { words, folder: own };
    });
  }

  #collect(orders: readonly Order[], folder: string, [complaint]: readonly string[]): LibraryHandle[] {
    if (complaint !== undefined)
      throw new Error(`${this.#compiler.words[0]} failed: ${complaint.trim().slice(0, MOST_CHARACTERS)}`);
    return orders.map(({ keys }, i) => {
      const path = join(folder, `${i}.so`);
      const library = this.#load(path);
      this.#orWarn(() => this.#cache?.write(readFileSync(path), keys));
      return library;
    });
  }

  /** What is loaded is a copy with no name, as a process crashes if a file that it has mapped is cut short. */
  #open(name: string): LibraryHandle | undefined {
    const bytes = this.#cache!.read(name);
    try {
      return (
        bytes &&
        this.#inFolder((folder) => {
          writeFileSync(join(folder, name), bytes);
          return this.#load(join(folder, name));
        })
      );
    } catch {
      return undefined; // Building it afresh will either work, or say why not.
    }
  }

  #inFolder<T>(work: (folder: string) => T): T {
    let cause: unknown;
    for (const makeFolder of this.#places()) {
      try {
        return work(makeFolder());
      } catch (error) {
        cause = error;
      }
    }
    throw buildFailure(cause);
  }

  /** Ways to a private folder, which is removed after: in the cache, or among the temporary files. Either may be full or `noexec`. */
  *#places(): Generator<() => string> {
    for (const cache of new Set([this.#cache, undefined])) {
      let folder: string | undefined;
      try {
        yield () => {
          cache?.prepare();
          // The loader knows libraries by their paths, so none may ever recur.
          return (folder = mkdtempSync(join(cache?.folder ?? tmpdir(), workName())));
        };
      } finally {
        if (folder) rmSync(folder, { recursive: true, force: true });
      }
    }
  }

  #orWarn(useCache: () => unknown): void {
    try {
      useCache();
    } catch (error) {
      const cure = "set COTANGENT_CACHE to a folder of your own that has room";
      if (!this.#hasWarned) process.emitWarning(`native: kernels are not being kept (${messageOf(error)}); ${cure}`);
      this.#hasWarned = true;
    }
  }
}
