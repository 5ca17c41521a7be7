// The declarations of `cotangent/float64`: a copy of those that depend on `DefaultFloat`, in which it is float64.
// No mapped type could do this, as TypeScript cannot change the result of a generic function and keep it generic.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const IMPORT = /"(\.\.?\/[^"]+)\.js"/g;

/** Classes and unique symbols are known by their declaration, and the transforms are the same functions in both. */
const isShared = (name, text) => /^transforms\b/.test(name) || /\bdeclare class\b|\bunique symbol\b/.test(text);

export function writeFloat64Types(folder) {
  const texts = new Map(
    readdirSync(folder, { recursive: true })
      .filter((name) => name.endsWith(".d.ts"))
      .map((name) => [name.slice(0, -".d.ts".length), readFileSync(join(folder, name), "utf8")]),
  );
  const resolved = (name, specifier) => join(dirname(name), specifier);
  const origin = join("core", "default-float");
  const copied = new Set([origin]);
  for (const dependency of copied) {
    for (const [name, text] of texts) {
      const imports = [...text.matchAll(IMPORT)].map(([, specifier]) => resolved(name, specifier));
      if (imports.includes(dependency) && !isShared(name, text)) copied.add(name);
    }
  }
  for (const name of copied) {
    const text = texts
      .get(name)
      .replaceAll(IMPORT, (whole, specifier) =>
        copied.has(resolved(name, specifier)) ? `"${specifier}-f64.js"` : whole,
      );
    const own = name === origin ? text.replace('DefaultFloat = "float32"', 'DefaultFloat = "float64"') : text;
    writeFileSync(join(folder, `${name}-f64.d.ts`), own);
  }
}
