/** A first-fit allocator of a range of addresses. */
export class Arena {
  /** In order of address. The last one reaches the end, and stays even if nothing is left of it. */
  readonly #holes: { start: number; end: number }[];
  /** The highest address that a claim has reached. */
  top: number;

  constructor(start = 0, end = Infinity) {
    this.#holes = [{ start, end }];
    this.top = start;
  }

  /** The lowest address that has room, if there is one. */
  claim(bytes: number): number | undefined {
    const i = this.#holes.findIndex(({ start, end }) => end - start >= bytes);
    if (i < 0) return undefined;
    const { start, end } = this.#holes[i];
    if (start + bytes === end && i < this.#holes.length - 1) this.#holes.splice(i, 1);
    else this.#holes[i].start += bytes;
    this.top = Math.max(this.top, start + bytes);
    return start;
  }

  release(start: number, bytes: number): void {
    const i = this.#holes.findIndex((hole) => hole.start > start);
    if (this.#holes[i].start === start + bytes) this.#holes[i].start = start;
    else this.#holes.splice(i, 0, { start, end: start + bytes });
    if (this.#holes[i - 1]?.end === start) this.#holes[i - 1].end = this.#holes.splice(i, 1)[0].end;
  }
}
