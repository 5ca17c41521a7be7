/** Writes the API reference from the documentation that the build has collected. */
import { readFileSync, writeFileSync } from "node:fs";
import type { Documented } from "../repl/reference.js";
import { REFERENCE_PAGE, referencePage } from "./reference/markdown.js";

const reference = JSON.parse(readFileSync("dist/reference.json", "utf8")) as Documented[];
writeFileSync(REFERENCE_PAGE, await referencePage(reference));
console.log(`Wrote ${REFERENCE_PAGE}, with ${reference.length} entries.`);
