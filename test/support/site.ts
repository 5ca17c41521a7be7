/** A web server for tests, on a free port of 127.0.0.1. */
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";

export interface SiteOptions {
  /** The folder to serve. */
  readonly root: string;
  /** Text to serve in place of a file, by path. */
  readonly pages?: Readonly<Record<string, string>>;
  /** Whether to send the headers that make pages cross-origin isolated. */
  readonly isolated?: boolean;
}

export interface Site {
  /** The origin, with no slash at the end. */
  readonly url: string;
  /** The paths asked for so far. */
  readonly requests: readonly string[];
  close(): Promise<void>;
}

const TYPES: Readonly<Record<string, string>> = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".mjs": "text/javascript",
  ".css": "text/css",
};

const ISOLATION = { "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp" };

export async function serve({ root, pages = {}, isolated = false }: SiteOptions): Promise<Site> {
  const requests: string[] = [];
  const server = createServer((request, response) => {
    const path = new URL(request.url!, "http://127.0.0.1").pathname.replace(/\/$/, "/index.html");
    requests.push(path);
    const headers = { "Content-Type": TYPES[extname(path)] ?? "application/octet-stream", ...(isolated && ISOLATION) };
    (path in pages ? Promise.resolve(pages[path]) : readFile(join(root, path))).then(
      (body) => response.writeHead(200, headers).end(body),
      () => response.writeHead(404).end(),
    );
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    close: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}
