/** Seeded inputs, which every library is given byte for byte. */

export interface Input {
  readonly shape: readonly number[];
  readonly data: Float32Array<ArrayBuffer> | Int32Array<ArrayBuffer>;
}

export const product = (sizes: readonly number[]): number => sizes.reduce((total, size) => total * size, 1);

export class Inputs {
  #state = 0x2545f491;

  /** Marsaglia's xorshift, in [0, 1). */
  #next(): number {
    let state = this.#state;
    state ^= state << 13;
    state ^= state >>> 17;
    this.#state = state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  }

  /** Uniform between `-bound` and `bound`. */
  uniform(shape: readonly number[], bound = 1): Input {
    const data = new Float32Array(product(shape));
    for (let i = 0; i < data.length; i++) data[i] = bound * (2 * this.#next() - 1);
    return { shape, data };
  }

  /** A layer's weights, outputs last, scaled so that it keeps the variance of its input. */
  weights(...shape: number[]): Input {
    return this.uniform(shape, Math.sqrt(3 / product(shape.slice(0, -1))));
  }

  /** Whole numbers from `lo` up to, but not including, `hi`. */
  integers(count: number, lo: number, hi: number): Input {
    return { shape: [count], data: Int32Array.from({ length: count }, () => lo + this.#next() * (hi - lo)) };
  }

  oneHot(rows: number, classes: number): Input {
    const data = new Float32Array(rows * classes);
    this.integers(rows, 0, classes).data.forEach((label, row) => (data[row * classes + label] = 1));
    return { shape: [rows, classes], data };
  }

  /** By the semicircle law its eigenvalues lie near 2 ± 1.2. */
  positiveDefinite(n: number): Input {
    const { shape, data } = this.uniform([n, n], 1 / Math.sqrt(n));
    for (let i = 0; i < n; i++) {
      data[i * n + i] += 2;
      for (let j = 0; j < i; j++) data[i * n + j] = data[j * n + i];
    }
    return { shape, data };
  }
}
