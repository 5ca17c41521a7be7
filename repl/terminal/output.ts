/** Writing to the terminal, in colour only where it is wanted. */
import { inspect } from "node:util";
import { showError, type Display } from "../show.js";

const wantsColor = (stream: NodeJS.WriteStream): boolean => !process.env.NO_COLOR && stream.isTTY && stream.hasColors();

export const HAS_COLOR = wantsColor(process.stdout);

/** Text between a Select Graphic Rendition code and a reset. */
export const painted = (code: string, text: string, isColored = HAS_COLOR): string =>
  isColored ? `\x1b[${code}m${text}\x1b[0m` : text;

export const bold = (text: string): string => painted("1", text);
export const dim = (text: string): string => painted("2", text);

export const DISPLAY: Display = { dim, inspect: (value) => inspect(value, { colors: HAS_COLOR, depth: 4 }) };

export const print = (text: string): void => void process.stdout.write(`${text}\n`);

export const warn = (text: string): void =>
  void process.stderr.write(`${painted("33", text, wantsColor(process.stderr))}\n`);

export function printError(error: unknown, place?: string): void {
  const text = showError(error, { inspect }) + (place ? `\n    at ${place}` : "");
  process.stderr.write(`${painted("31", text, wantsColor(process.stderr))}\n`);
}
