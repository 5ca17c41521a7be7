/** Progress, on standard error. It is drawn only between measurements, so it takes no time from them. */
const WIDTH = 24;

export class Progress {
  total = 0;
  #begun = 0;
  readonly #start = performance.now();

  get seconds(): number {
    return Math.round((performance.now() - this.#start) / 1000);
  }

  begin(what: string): void {
    const filled = Math.round((WIDTH * this.#begun++) / this.total);
    const status = `${this.#begun}/${this.total}  ${this.seconds} s  ${what}`;
    if (!process.stderr.isTTY) return void process.stderr.write(`${status}\n`);
    const line = `${"█".repeat(filled).padEnd(WIDTH, "░")}  ${status}`;
    process.stderr.write(`\r\x1b[K${line.slice(0, (process.stderr.columns || 80) - 1)}`);
  }

  clear(): void {
    if (process.stderr.isTTY) process.stderr.write("\r\x1b[K");
  }
}
