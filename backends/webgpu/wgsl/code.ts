/** The statements of one WGSL function. */
import { range, sizeOf } from "../../../core/shape.js";

export class Code {
  readonly #lines: string[] = [];
  /** For each open block, the names of the expressions computed in it. */
  readonly #blocks = [new Map<string, string>()];
  #names = 0;

  get text(): string {
    return this.#lines.join("\n");
  }

  line(statement: string): void {
    this.#lines.push("  ".repeat(this.#blocks.length) + statement);
  }

  /** A name for an expression whose value never changes. It is computed once, however often it is asked for. */
  value(expression: string): string {
    if (/^[a-z]\w*$/.test(expression)) return expression;
    const known = this.#blocks.findLast((block) => block.has(expression))?.get(expression);
    if (known) return known;
    const name = this.snapshot(expression);
    this.#blocks.at(-1)!.set(expression, name);
    return name;
  }

  /** A name for the value that an expression has at this point. */
  snapshot(expression: string): string {
    return this.#declare("let", expression);
  }

  variable(initial: string): string {
    return this.#declare("var", initial);
  }

  block(header: string, body: () => void): void {
    this.line(`${header} {`);
    this.#blocks.push(new Map());
    body();
    this.#blocks.pop();
    this.line("}");
  }

  /** Runs `body` where all the conditions hold. One that is `false` here is known to hold, and is left out. */
  when(conditions: readonly (string | false)[], body: () => void): void {
    const tests = conditions.filter((condition) => condition !== false);
    if (tests.length === 0) body();
    else this.block(`if (${tests.join(" && ")})`, body);
  }

  /** Runs `body` with the counter at 0, 1, ... `count - 1`. */
  repeat(count: number, body: (counter: string) => void, unrolled = count === 1): void {
    if (unrolled) return range(count).forEach((counter) => body(`${counter}u`));
    const counter = `iteration${this.#names++}`;
    this.block(`for (var ${counter} = 0u; ${counter} < ${count}u; ${counter}++)`, () => body(counter));
  }

  /** The coordinates of the point numbered `flat`, in row-major order. The first is not wrapped. */
  unravel(flat: string, extents: readonly number[]): string[] {
    return range(extents.length).map((axis) => {
      if (extents[axis] === 1) return this.value("0u");
      const stride = sizeOf(extents.slice(axis + 1));
      const quotient = stride === 1 ? this.value(flat) : this.value(`${this.value(flat)} / ${stride}u`);
      return sizeOf(extents.slice(0, axis)) === 1 ? quotient : this.value(`${quotient} % ${extents[axis]}u`);
    });
  }

  /** `offset + Σ name · factor`, in u32. Factors and the offset may be negative: the sum wraps into range. */
  affine(terms: readonly (readonly [name: string, factor: number])[], offset = 0): string {
    const parts = terms.flatMap(([name, factor]) =>
      factor === 0 ? [] : factor === 1 ? [name] : [`${name} * ${factor >>> 0}u`],
    );
    return this.value([...parts, ...(offset !== 0 || parts.length === 0 ? [`${offset >>> 0}u`] : [])].join(" + "));
  }

  #declare(keyword: "let" | "var", expression: string): string {
    const name = `v${this.#names++}`;
    this.line(`${keyword} ${name} = ${expression};`);
    return name;
  }
}
