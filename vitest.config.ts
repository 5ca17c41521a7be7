import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const source = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

export default defineConfig({
  resolve: {
    alias: [
      { find: /^cotangent$/, replacement: source("node.ts") },
      { find: /^cotangent\/float64$/, replacement: source("float64.ts") },
      { find: /^cotangent\/fp$/, replacement: source("fp.ts") },
      { find: /^cotangent\/props$/, replacement: source("props/index.ts") },
      { find: /^cotangent\/props\/vitest$/, replacement: source("props/vitest.ts") },
    ],
  },
  test: {
    include: ["test/**/*.test.ts"],
    maxWorkers: "100%",
    testTimeout: 120_000,
    hookTimeout: 120_000,
    env: { COTANGENT_CACHE: process.env.COTANGENT_CACHE ?? source("node_modules/.cache/cotangent") },
  },
});
