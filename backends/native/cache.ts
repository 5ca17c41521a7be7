/**
 * Built libraries on disk, which processes share without a lock. A library is named by the digest of its bytes, and
 * each key that it answers to is a symbolic link to it. Both appear by a rename, and whatever is missing or damaged is
 * a miss. A key stands for a kernel's source, the compiler's path, date and flags, and the processor.
 */
import * as fs from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { digestOf } from "./digest.js";

/** Some thousands of kernels. A trim leaves three quarters of this, so that it is seldom needed. */
const CACHE_BYTES = 2 ** 27;
/** A process looks at the cache's size on this share of its writes, by their bytes, as that reads the whole folder. */
const BYTES_PER_TRIM = CACHE_BYTES / 64;
/** Unfinished work this old was left by a process that died. */
const ABANDONED_MS = 24 * 3600 * 1000;

const LIBRARY = /^[0-9a-f]{32}\.so$/;
const LINK = /^[0-9a-f]{32}$/;
const WORK_PREFIX = "cotangent-work-";

/** A name for unfinished work, which never recurs. */
export const workName = (): string => WORK_PREFIX + process.getBuiltinModule("node:crypto").randomUUID();

export function cacheFolder(): string {
  const { COTANGENT_CACHE, XDG_CACHE_HOME } = process.env;
  return resolve(COTANGENT_CACHE || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "cotangent"), "native");
}

/** For what another process may undo at any moment, and what can be done without. */
function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

export class DiskCache {
  readonly folder: string;
  readonly #capacity: number;

  /** Throws unless the folder is this user's alone, since what it holds is run. */
  constructor(folder: string, capacity = CACHE_BYTES) {
    [this.folder, this.#capacity] = [folder, capacity];
    this.prepare();
  }

  /** Makes the folder, which a user may delete at any time. */
  prepare(): void {
    fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const { uid, mode } = fs.statSync(this.folder);
    if (uid !== process.getuid!() || mode & 0o022) throw new Error(`other users may write to ${this.folder}`);
  }

  /** The name of the library that answers to a key. */
  find(key: string): string | undefined {
    const name = attempt(() => fs.readlinkSync(join(this.folder, key)));
    return name !== undefined && LIBRARY.test(name) ? name : undefined;
  }

  /** A library's bytes, if they are as they were written. */
  read(name: string): Uint8Array | undefined {
    const path = join(this.folder, name);
    const bytes = attempt(() => fs.readFileSync(path));
    if (!bytes || name !== `${digestOf(bytes)}.so`) return undefined;
    attempt(() => fs.utimesSync(path, new Date(), new Date()));
    return bytes;
  }

  write(bytes: Uint8Array, keys: readonly string[]): void {
    const name = `${digestOf(bytes)}.so`;
    this.#place(name, (path) => fs.writeFileSync(path, bytes, { mode: 0o600, flag: "wx" }));
    for (const key of keys) this.#place(key, (path) => fs.symlinkSync(name, path));
    // The digest serves as a die, so that short processes share the trimming too.
    const chance = (bytes.length / BYTES_PER_TRIM) * (CACHE_BYTES / this.#capacity);
    if (Number.parseInt(name.slice(0, 4), 16) / 2 ** 16 < chance) this.#trim();
  }

  #place(name: string, make: (path: string) => void): void {
    const path = join(this.folder, workName());
    try {
      make(path);
      fs.renameSync(path, join(this.folder, name));
    } finally {
      fs.rmSync(path, { force: true });
    }
  }

  /** Removes the libraries used least lately, and the links that then lead nowhere. Files of other names stay. */
  #trim(): void {
    const names = fs.readdirSync(this.folder);
    const remove = (name: string): void => fs.rmSync(join(this.folder, name), { force: true, recursive: true });
    const withStats = (wanted: (name: string) => boolean): (readonly [string, fs.Stats])[] =>
      names.filter(wanted).flatMap((name) => {
        const stats = fs.lstatSync(join(this.folder, name), { throwIfNoEntry: false });
        return stats ? [[name, stats] as const] : [];
      });
    for (const [name, { mtimeMs }] of withStats((each) => each.startsWith(WORK_PREFIX))) {
      if (mtimeMs < Date.now() - ABANDONED_MS) remove(name);
    }
    const libraries = withStats((name) => LIBRARY.test(name)).sort(([, a], [, b]) => b.mtimeMs - a.mtimeMs);
    if (libraries.reduce((total, [, { size }]) => total + size, 0) <= this.#capacity) return;
    let room = 0.75 * this.#capacity;
    for (const [name, { size }] of libraries) if ((room -= size) < 0) remove(name);
    for (const name of names) if (LINK.test(name) && !fs.existsSync(join(this.folder, name))) remove(name);
  }
}
