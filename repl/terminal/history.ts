/** The lines typed in earlier sessions. Each is appended at once, so sessions that run side by side lose none. */
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { warn } from "./output.js";

export const HISTORY_SIZE = 1000;

export interface History {
  /** Newest first. */
  readonly lines: readonly string[];
  readonly add: (line: string) => void;
}

/** The file is `COTANGENT_HISTORY`, where an empty one means none, or else in the home folder. */
export function openHistory(): History {
  let path = process.env.COTANGENT_HISTORY ?? join(homedir(), ".cotangent_history");
  function guarded<T>(action: () => T): T | undefined {
    try {
      return path === "" ? undefined : action();
    } catch (error) {
      warn(`Warning: history is not saved (${(error as Error).message}); COTANGENT_HISTORY can name another file`);
      path = "";
      return undefined;
    }
  }
  const saved = guarded(() => (existsSync(path) ? readFileSync(path, "utf8") : "")) ?? "";
  const lines = saved.split(/\r?\n/).filter(Boolean).slice(-HISTORY_SIZE).reverse();
  let last = lines.at(0);
  const add = (line: string): void => {
    if (line.trim() !== "" && line !== last) guarded(() => appendFileSync(path, `${line}\n`, { mode: 0o600 }));
    last = line;
  };
  return { lines, add };
}
