/** Finds chains of kernels that hand each other large arrays, or read the same one, and can all be cut along one axis. */
import { producersOf, type Graph, type Node, type Variable } from "../../core/graph.js";
import { sizeOf } from "../../core/shape.js";
import type { VariableMap } from "../../core/variable-map.js";
import type { Fusion } from "./fuse.js";
import type { Target } from "./plan.js";
import { cutsFor, tilingsOf, UNCUT, type Cut, type Tiling } from "./tile-axes.js";

type Purpose = NonNullable<Target["tilesFor"]>;

/**
 * The elements in a tile of the widest array: few enough for a last-level cache and enough to share among threads, or
 * enough that a GPU spends longer on a kernel than on its launch.
 */
const TILE_ELEMENTS: Readonly<Record<Purpose, number>> = { cache: 2 ** 20, memory: 2 ** 22 };
/** An array of fewer tiles than this is left whole. */
const LEAST_TILES = 3;
/** A contraction reads its uncut arrays once a tile. It joins a chain only if a tile of so many rows outweighs them. */
const MOST_LEAST_ROWS = 256;
/** A chain ends after so many kernels that do not join it, which keeps the search linear. */
const LONGEST_GAP = 64;

export interface Chain {
  /** The extent of the axis that is cut, and of a tile. */
  readonly extent: number;
  readonly size: number;
  readonly members: ReadonlyMap<Node, Tiling>;
  /** What the members take from outside. */
  readonly given: readonly Variable[];
}

/** A large array that a chain makes or reads. One that stays is made in the chain, and read nowhere else. */
interface ChainArray {
  readonly count: number;
  readonly reads: number;
  readonly isMade: boolean;
  readonly stays: boolean;
}

const SAVINGS: Readonly<Record<Purpose, (arrays: readonly ChainArray[]) => number>> = {
  // The reads and writes that stay in cache, less the copies that take results out.
  cache: (arrays) => arrays.reduce((saved, { count, reads, stays }) => saved + count * (reads + (stays ? 1 : -1)), 0),
  // The arrays that are never stored, unless a large result would have to be put together.
  memory: (arrays) =>
    arrays.some(({ isMade, stays }) => isMade && !stays)
      ? 0
      : arrays.reduce((saved, { count, stays }) => saved + (stays ? count : 0), 0),
};

const countOf = ({ shape }: Variable): number => sizeOf(shape);

export const isLargeFor = (purpose: Purpose, variable: Variable): boolean =>
  countOf(variable) >= LEAST_TILES * TILE_ELEMENTS[purpose];

/** A size from `wanted` to twice that, and one that divides the extent if there is one. */
function tileSize(extent: number, wanted: number): number {
  for (let size = wanted; size < Math.min(2 * wanted, extent); size++) if (extent % size === 0) return size;
  return wanted;
}

/** The kernels of a fused graph. A reduction or contraction counts as one of its own, before the work that it is fused with. */
export class Kernels {
  readonly nodes: readonly Node[];
  readonly #producers: VariableMap<Node>;
  readonly #stored: ReadonlySet<Variable>;
  readonly #fusion: Fusion;
  readonly #purpose: Purpose;
  readonly #sources = new Map<Variable, readonly Variable[]>();
  /** The kernels that read each stored value, with `undefined` for the graph's caller. */
  readonly #readers = new Map<Variable, (Node | undefined)[]>();

  constructor(graph: Graph, fusion: Fusion, purpose: Purpose) {
    const anchors = new Set(fusion.anchors.values());
    this.nodes = graph.nodes.filter((node) => fusion.roots.has(node) || anchors.has(node));
    [this.#producers, this.#fusion, this.#purpose] = [producersOf(graph), fusion, purpose];
    this.#stored = new Set([...graph.inputs, ...this.nodes.flatMap(({ outputs }) => outputs)]);
    for (const reader of [...this.nodes, undefined]) {
      for (const source of this.#sourcesOf(reader?.inputs ?? graph.outputs))
        if (!this.#readers.get(source)?.push(reader)) this.#readers.set(source, [reader]);
    }
  }

  /** The node that computes a value inside the kernels that read it. */
  fusedProducerOf = (variable: Variable): Node | undefined =>
    this.#stored.has(variable) ? undefined : this.#producers.get(variable);

  readonly #isLarge = (variable: Variable): boolean => isLargeFor(this.#purpose, variable);

  /** The stored values that these are computed from. */
  #sourcesOf(variables: readonly Variable[]): readonly Variable[] {
    const of = (variable: Variable): readonly Variable[] => {
      const producer = this.fusedProducerOf(variable);
      if (producer && !this.#sources.has(variable)) this.#sources.set(variable, this.#sourcesOf(producer.inputs));
      return this.#sources.get(variable) ?? [variable];
    };
    return [...new Set(variables.flatMap(of))];
  }

  /** The values that a tile of a kernel is given, each with its cuts. */
  #needsOf({ inputs }: Node, { cuts }: Tiling): (readonly [Variable, Cut])[] {
    const [needs, seen] = [[] as (readonly [Variable, Cut])[], new Map<Variable, Set<Cut>>()];
    const visit = (variable: Variable, cut: Cut): void => {
      if (seen.get(variable)?.has(cut)) return;
      seen.set(variable, (seen.get(variable) ?? new Set<Cut>()).add(cut));
      const producer = cut === UNCUT ? undefined : this.fusedProducerOf(variable);
      const inner = producer && cutsFor(producer, cut);
      if (inner) producer.inputs.forEach((input, i) => visit(input, inner[i]));
      else needs.push([variable, cut]);
    };
    inputs.forEach((input, i) => visit(input, cuts[i]));
    return needs;
  }

  /** In elements, by the measure of the purpose. */
  #saving(members: ReadonlyMap<Node, Tiling>, cut: ReadonlyMap<Variable, Cut>): number {
    const stored = [...cut.keys()].filter(
      (variable) => this.#isLarge(variable) && this.#fusion.lastReads.has(variable),
    );
    const arrays = stored.map((variable): ChainArray => {
      const readers = this.#readers.get(variable) ?? [];
      const reads = readers.filter((reader) => reader && members.has(reader)).length;
      const isMade = members.has(this.#producers.get(variable)!);
      return { count: countOf(variable), reads, isMade, stays: isMade && reads === readers.length };
    });
    return SAVINGS[this.#purpose](arrays);
  }

  /**
   * The chain that grows from `queue[first]`, tiled in this way, and what it saves. `later` are the kernels that depend
   * on it, up to its last member. Any others among them can run before it.
   */
  grow(queue: readonly Node[], first: number, seed: Tiling): { chain: Chain; saving: number; later: Set<Node> } {
    const { extent } = seed;
    const [members, later, given] = [new Map<Node, Tiling>(), new Set<Node>(), [] as Variable[]];
    /** The cut of each member's result, and of each large array that members read. */
    const cut = new Map<Variable, Cut>();
    const follows = (source: Variable, nodes: { has(node: Node): boolean }): boolean =>
      nodes.has(this.#producers.get(source)!);
    let [widest, leastRows] = [1, 1];

    const join = (node: Node, tiling: Tiling): boolean => {
      if (tiling.extent !== extent) return false;
      const needs = this.#needsOf(node, tiling);
      const isShared = ([variable, axis]: readonly [Variable, Cut]): boolean =>
        axis !== UNCUT && cut.get(variable) === axis;
      const isAtHand = ([variable]: readonly [Variable, Cut]): boolean =>
        !this.#sourcesOf([variable]).some((source) => follows(source, members)) &&
        !(this.#isLarge(variable) && this.fusedProducerOf(variable));
      if (!needs.every((need) => isShared(need) || isAtHand(need))) return false;
      if (members.size > 0 && !needs.some(isShared)) return false;

      const arrays = [...needs, [node.outputs[0], tiling.axis] as const];
      const largest = (isCut: boolean): number =>
        Math.max(0, ...arrays.filter(([, axis]) => (axis !== UNCUT) === isCut).map(([variable]) => countOf(variable)));
      const rows = node.op.name === "contract" ? Math.ceil((2 * extent * largest(false)) / largest(true)) : 1;
      if (rows > MOST_LEAST_ROWS) return false;
      [widest, leastRows] = [Math.max(widest, largest(true)), Math.max(leastRows, rows)];
      members.set(node, tiling);
      given.push(...needs.map(([variable]) => variable).filter((variable) => !follows(variable, members)));
      for (const [variable, axis] of arrays)
        if (axis !== UNCUT && !cut.has(variable) && (this.#isLarge(variable) || follows(variable, members)))
          cut.set(variable, axis);
      return true;
    };

    for (let i = first, last = first; i < queue.length && i - last <= LONGEST_GAP; i++) {
      const [node, sources] = [queue[i], this.#sourcesOf(queue[i].inputs)];
      const isLater = sources.some((source) => follows(source, later));
      if (!isLater && (i === first ? [seed] : tilingsOf(node)).some((tiling) => join(node, tiling))) last = i;
      else if (i === first) break;
      else if (isLater || sources.some((source) => follows(source, members))) later.add(node);
    }
    const size = tileSize(extent, Math.max(leastRows, Math.ceil((extent * TILE_ELEMENTS[this.#purpose]) / 2 / widest)));
    return {
      chain: { extent, size, members, given },
      saving: 2 * size <= extent ? this.#saving(members, cut) : 0,
      later,
    };
  }

  /** The kernels in an order that they can run in, with each chain that saves something in place of its members. */
  inChains(): (Node | Chain)[] {
    const [queue, done, tried] = [[...this.nodes], [] as (Node | Chain)[], new Set<Node>()];
    for (let i = 0; i < queue.length;) {
      const node = queue[i];
      const isSeed = !tried.has(node) && [...node.outputs, ...this.#sourcesOf(node.inputs)].some(this.#isLarge);
      // Tiles of a leading axis are contiguous, so it wins a tie.
      const [best] = (isSeed ? tilingsOf(node) : [])
        .map((seed) => this.grow(queue, i, seed))
        .toSorted((a, b) => b.saving - a.saving);
      if (!best || best.saving <= 0) {
        best?.chain.members.forEach((_, member) => tried.add(member));
        done.push(queue[i++]);
        continue;
      }
      const { chain, later } = best;
      const span = queue.slice(i, queue.indexOf([...chain.members.keys()].at(-1)!, i) + 1);
      done.push(...span.filter((each) => !chain.members.has(each) && !later.has(each)), chain);
      queue.splice(i, span.length, ...span.filter((each) => later.has(each)));
    }
    return done;
  }
}
