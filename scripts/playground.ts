/** Bundles the playground, and serves it on loopback or, with `--out`, writes it as a static site. */
import { build } from "esbuild";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { basename, extname, join } from "node:path";
import { parseArgs } from "node:util";

const HOST = "127.0.0.1";
const USUAL_PORT = 4173;
const FILES = ["main.ts", "worker.ts", "style.css", "index.html", "icon.svg"].map((name) => `repl/playground/${name}`);

const MEDIA_TYPES: Readonly<Record<string, string>> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".css": "text/css",
  ".json": "application/json",
  ".svg": "image/svg+xml",
};

/** The last two let the page share memory between threads, without which "wasm" runs on one core. */
const HEADERS = {
  "Cache-Control": "no-store",
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Embedder-Policy": "require-corp",
};

async function bundle(): Promise<Map<string, Uint8Array>> {
  const { outputFiles } = await build({
    entryPoints: [...FILES, "dist/reference.json"],
    entryNames: "[name]",
    outdir: "site",
    write: false,
    bundle: true,
    splitting: true,
    format: "esm",
    minifyWhitespace: true,
    external: ["webgpu", "node:*"],
    loader: { ".html": "copy", ".svg": "copy", ".json": "copy" },
    logLevel: "warning",
  });
  return new Map(outputFiles.map(({ path, contents }) => [basename(path), contents]));
}

async function serve(site: ReadonlyMap<string, Uint8Array>, port: number | undefined): Promise<void> {
  const server = createServer(({ url = "/" }, response) => {
    const name = url.split("?")[0].slice(1) || "index.html";
    if (site.has(name)) response.writeHead(200, { ...HEADERS, "Content-Type": MEDIA_TYPES[extname(name)] });
    else response.writeHead(404);
    response.end(site.get(name));
  });
  const listen = (on: number): Promise<unknown> => once(server.listen(on, HOST), "listening");
  await (port === undefined ? listen(USUAL_PORT).catch(() => listen(0)) : listen(port));
  console.log(`The playground is at http://${HOST}:${(server.address() as AddressInfo).port}/ (Ctrl-C stops it)`);
}

try {
  const { port, out } = parseArgs({ options: { port: { type: "string" }, out: { type: "string" } } }).values;
  const site = await bundle();
  if (out === undefined) {
    await serve(site, port === undefined ? undefined : Number(port));
  } else {
    mkdirSync(out, { recursive: true });
    for (const [name, contents] of site) writeFileSync(join(out, name), contents);
    console.log(`Wrote ${site.size} files to ${out}.`);
  }
} catch (error) {
  console.error(`playground: ${(error as Error).message}\nUsage: npm run playground -- [--port N] [--out FOLDER]`);
  process.exitCode = 1;
}
