/**
 * A map that forgets what has not been used lately. Entries go into a young generation, which takes the place of
 * the old one when it is full, so a hit costs one lookup and at most twice `capacity` is held.
 */
export class BoundedCache<K, V> {
  #young = new Map<K, V>();
  #old = new Map<K, V>();
  #weight = 0;
  readonly #capacity: number;
  readonly #weigh: (key: K, value: V) => number;

  constructor(capacity: number, weigh: (key: K, value: V) => number = () => 1) {
    this.#capacity = capacity;
    this.#weigh = weigh;
  }

  get(key: K): V | undefined {
    const young = this.#young.get(key);
    if (young !== undefined) return young;
    const old = this.#old.get(key);
    return old === undefined ? undefined : this.set(key, old);
  }

  set(key: K, value: V): V {
    if (this.#weight >= this.#capacity) [this.#old, this.#young, this.#weight] = [this.#young, new Map(), 0];
    this.#young.set(key, value);
    this.#weight += this.#weigh(key, value);
    return value;
  }
}

/** The memory that a cached value keeps alive: the bytes of each thing that it holds. */
export type Holdings = ReadonlyMap<object, number>;

/**
 * A map of values that hold arrays, which forgets the least recently used. It keeps at most `capacity` of them, and at
 * most `bytes` besides what the newest holds. An array that several hold counts once.
 */
export class HoldingCache<K, V> {
  readonly #entries = new Map<K, { readonly value: V; readonly holdings: Holdings; usedAt: number }>();
  #uses = 0;
  readonly #capacity: number;
  readonly #bytes: number;

  constructor(capacity: number, bytes: number) {
    this.#capacity = capacity;
    this.#bytes = bytes;
  }

  get(key: K): V | undefined {
    const entry = this.#entries.get(key);
    if (entry) entry.usedAt = this.#uses++;
    return entry?.value;
  }

  set(key: K, value: V, holdings: Holdings): void {
    const counted = new Set(holdings.keys());
    let [room, bytesLeft] = [this.#capacity - 1, this.#bytes];
    for (const [other, entry] of [...this.#entries].sort(([, a], [, b]) => b.usedAt - a.usedAt)) {
      const own = [...entry.holdings].filter(([held]) => !counted.has(held));
      const bytes = own.reduce((total, [, size]) => total + size, 0);
      if (room === 0 || bytes > bytesLeft) {
        this.#entries.delete(other);
      } else {
        [room, bytesLeft] = [room - 1, bytesLeft - bytes];
        for (const [held] of own) counted.add(held);
      }
    }
    this.#entries.set(key, { value, holdings, usedAt: this.#uses++ });
  }
}

/** `compute`, run at most once. */
export function once<T>(compute: () => T): () => T {
  let result: { readonly value: T } | undefined;
  return () => (result ??= { value: compute() }).value;
}
