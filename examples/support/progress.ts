const WIDTH = 24;

/** A progress bar that redraws itself on a terminal, and prints each quarter elsewhere. */
export function progressBar(label: string, total: number): (done: number, note: string) => void {
  let quarters = 0;
  return (done, note) => {
    const filled = Math.round((WIDTH * done) / total);
    const line = `${label} [${"#".repeat(filled).padEnd(WIDTH, ".")}] ${done}/${total} ${note}`;
    if (process.stdout.isTTY) process.stdout.write(`\r${line}\x1b[K${done === total ? "\n" : ""}`);
    else if (Math.floor((4 * done) / total) > quarters) console.log(line);
    quarters = Math.floor((4 * done) / total);
  };
}
