// Runs the modules that its arguments name, one after another, against the built package.
import { useBackend } from "cotangent";
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { format } from "node:util";

let printed = "";
console.log = (...values) => void (printed = format(...values));

globalThis.expectPrinted = (pattern, text) =>
  assert.match(printed.replace(/\s/g, ""), new RegExp(pattern), `printed ${printed}, not ${text}`);

globalThis.expectThrown = (error, name) => {
  if (error instanceof assert.AssertionError) throw error;
  assert.equal(error?.name, name, `should throw ${name}, but gave ${error ?? "no error"}`);
};

for (const path of process.argv.slice(2)) {
  await useBackend("wasm");
  await import(pathToFileURL(path).href);
}
