import { build } from "esbuild";

/** An ES module that holds the file and the package's source. */
export async function bundled(file: string): Promise<string> {
  const { outputFiles } = await build({
    entryPoints: [file],
    alias: { cotangent: "./index.ts" },
    external: ["gpu.js", "webgpu", "node:*"],
    bundle: true,
    format: "esm",
    write: false,
  });
  return outputFiles[0].text;
}
