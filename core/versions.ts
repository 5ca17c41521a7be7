/**
 * Persistent arrays, after Baker (1978). The versions of an array form a tree. Its root holds the elements, and each
 * other version holds the patch that makes it from its neighbour towards the root. An update writes in place and
 * becomes the root. Going back to another version reverses the edges on the way, and so costs what was written since.
 */
import type { Elements } from "./dtype.js";
import { Parkable } from "./parking.js";

/** Runs of equal length, written in order: run `i` of `values` goes to `starts[i]`. */
export interface Patch {
  readonly starts: ArrayLike<number>;
  readonly values: Elements;
}

/** A backend's own copy of the root's elements, which is told of each write. */
export interface Mirror {
  write(elements: Elements, start: number, length: number): void;
}

/** The elements that the versions of one tree take turns to hold. */
export class Home extends Parkable {
  readonly mirrors = new Set<Mirror>();
}

/** What the objects of one edge take in memory, and in time to follow, counted in elements. */
const EDGE_COST = 64;
/** A short array may have this many edges in a row, as allocating costs more than its elements do. */
const LEAST_BUDGET = 32 * EDGE_COST;
/** A version that has been gone back to over this many budgets is in regular use, and is worth elements of its own. */
const BUDGETS_OF_TRAVEL = 8;

const budgetOf = ({ elements }: Home): number => Math.max(elements.length, LEAST_BUDGET);
const costOf = ({ starts, values }: Patch): number => EDGE_COST + starts.length + values.length;

/** From this length on, `set` beats a loop. */
const LONG_RUN = 32;

export function copyRun(from: Elements, start: number, step: number, length: number, to: Elements, at: number): void {
  if (step === 1 && length >= LONG_RUN) to.set(from.subarray(start, start + length), at);
  else for (let i = 0; i < length; i++) to[at + i] = from[start + i * step];
}

/** Exchanges the patch's values with those at its places. Doing so again, in the opposite order, undoes that. */
function exchange({ elements, mirrors }: Home, { starts, values }: Patch, isBackward: boolean): void {
  const length = values.length / starts.length;
  for (let i = 0; i < starts.length; i++) {
    const run = isBackward ? starts.length - 1 - i : i;
    for (let from = run * length, to = starts[run], end = to + length; to < end; from++, to++) {
      const old = elements[to];
      elements[to] = values[from];
      values[from] = old;
    }
    if (mirrors.size > 0) for (const mirror of mirrors) mirror.write(elements, starts[run], length);
  }
}

export class Version {
  /** The root has a home, and the others have the next version towards the root, and the patch from that one. */
  #home: Home | undefined;
  #next: Version | undefined;
  #patch: Patch | undefined;
  #isBackward = false;
  /** The cost of the updates since the tree began. Holding it to the array's size bounds every path in the tree. */
  readonly #depth: number;
  #travelled = 0;

  private constructor(home: Home, depth: number) {
    this.#home = home;
    this.#depth = depth;
  }

  /** Elements that others may hold are never written to: they count as the deepest version that a tree can have. */
  static of(elements: Elements, isShared: boolean): Version {
    return new Version(new Home(elements), isShared ? Infinity : 0);
  }

  /** Only the root has one. */
  get home(): Home | undefined {
    return this.#home;
  }

  /** The elements in a new typed array. No version is disturbed. */
  copy(): Elements {
    const path = this.#pathFromRoot();
    const elements = path[0].#home!.elements.slice();
    for (const version of path.slice(1)) {
      const { starts, values } = version.#patch!;
      const length = values.length / starts.length;
      for (let i = 0; i < starts.length; i++) {
        const run = version.#isBackward ? starts.length - 1 - i : i;
        copyRun(values, run * length, 1, length, elements, starts[run]);
      }
    }
    return elements;
  }

  /** An equal version that is a root. */
  rerooted(): Version {
    if (this.#home) return this;
    const path = this.#pathFromRoot();
    const home = path[0].#home!;
    for (let i = 1; i < path.length; i++) {
      this.#travelled += costOf(path[i].#patch!);
      path[i - 1].#yieldTo(path[i], path[i].#patch!, path[i].#isBackward);
    }
    return this.#travelled > BUDGETS_OF_TRAVEL * budgetOf(home) ? this.#split() : this;
  }

  /** An equal root that may be updated. */
  writable(): Version {
    const root = this.rerooted();
    root.#home!.markAsWritten();
    return root.#depth > budgetOf(root.#home!) ? root.#split() : root;
  }

  /** An equal root whose elements are never written to. */
  frozen(): Version {
    return this.#depth === Infinity ? this : Version.of(this.copy(), true);
  }

  /** The successor of a writable root. It takes over the patch. */
  updated(patch: Patch): Version {
    const successor = new Version(this.#home!, this.#depth + costOf(patch));
    this.#yieldTo(successor, patch, false);
    return successor;
  }

  #yieldTo(root: Version, patch: Patch, isBackward: boolean): void {
    exchange(this.#home!, patch, isBackward);
    root.#home = this.#home;
    root.#next = root.#patch = this.#home = undefined;
    this.#next = root;
    this.#patch = patch;
    this.#isBackward = !isBackward;
  }

  /** The root of a new tree, which takes the mirrors with it. The budgets make this copy rare enough to be paid for. */
  #split(): Version {
    const home = this.#home!;
    const { elements } = home;
    home.elements = elements.slice();
    this.#home = new Home(elements);
    return new Version(home, 0);
  }

  #pathFromRoot(): Version[] {
    const path: Version[] = [this];
    for (let next = this.#next; next; next = next.#next) path.push(next);
    return path.reverse();
  }
}
