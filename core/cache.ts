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

/** `compute`, run at most once. */
export function once<T>(compute: () => T): () => T {
  let result: { readonly value: T } | undefined;
  return () => (result ??= { value: compute() }).value;
}
