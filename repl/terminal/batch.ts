/** Input that nobody is typing: `-e` and pipes. It is read as typed lines are, with no prompts. */
import { continues } from "./command-names.js";
import { printError } from "./output.js";
import { enter, Interrupted, isUnfinished } from "./session.js";

/** Whole entries, each as soon as it has arrived. */
async function* entriesIn(chunks: AsyncIterable<string> | Iterable<string>): AsyncGenerator<string> {
  let [entry, partial] = ["", ""];
  for await (const chunk of chunks) {
    const lines = (partial + chunk).split("\n");
    partial = lines[lines.length - 1];
    while (lines.length > 1) {
      entry += `${lines.shift()}\n`;
      if (continues(lines) || isUnfinished(entry)) continue;
      yield entry;
      entry = "";
    }
  }
  yield entry + partial;
}

/** Gives the exit code. An error is reported, and ends the run if `stopsAtError`. */
export async function runEntries(
  chunks: AsyncIterable<string> | Iterable<string>,
  stopsAtError: boolean,
): Promise<number> {
  process.on("unhandledRejection", (error) => {
    printError(error);
    process.exitCode = 1;
  });
  let code = 0;
  for await (const entry of entriesIn(chunks)) {
    if (entry.trim() === ".exit") break;
    try {
      await enter(entry);
    } catch (error) {
      if (error instanceof Interrupted) return 130;
      printError(error);
      code = 1;
      if (stopsAtError) break;
    }
  }
  return code;
}
