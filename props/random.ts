/** Gives the next number of a stream, uniform in [0, 1). */
export type Random = () => number;

/** A Weyl sequence through the 32-bit finaliser of MurmurHash3. */
export function seeded(seed: number): Random {
  let state = seed | 0;
  return () => {
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  };
}

/** Between ½ and 1 in size, with either sign, so that no element of a random vector goes unnoticed. */
export function signedWeight(random: Random): number {
  const uniform = random();
  return uniform < 0.5 ? uniform - 1 : uniform;
}

export const integerBelow = (random: Random, count: number): number => Math.floor(random() * count);

export const choose = <const T>(random: Random, items: readonly T[]): T => items[integerBelow(random, items.length)];
