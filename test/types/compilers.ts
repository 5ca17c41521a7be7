/** Runs each supported compiler on a user's files, against the declarations that the package ships. */
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const require = createRequire(import.meta.url);

export const COMPILERS = { "TypeScript 7": "typescript", "TypeScript 5.9": "typescript-5" } as const;
export type Compiler = keyof typeof COMPILERS;

export interface Diagnostic {
  readonly file: string;
  readonly line: number;
  /** With the lines that elaborate on it. */
  readonly text: string;
}

type Files = Readonly<Record<string, string>>;

/** The package is linked into `node_modules`, so that only what its `exports` name can be reached. */
function project(files: Files, skipLibCheck: boolean): string {
  if (!existsSync(join(ROOT, "dist/types/index.d.ts"))) throw new Error("The declarations are missing: npm run build");
  const folder = mkdtempSync(join(tmpdir(), "cotangent-types-"));
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(ROOT, join(folder, "node_modules/cotangent"), "junction");
  symlinkSync(dirname(require.resolve("fp-ts/package.json")), join(folder, "node_modules/fp-ts"), "junction");
  const compilerOptions = {
    strict: true,
    target: "es2023",
    lib: ["es2023"],
    module: "nodenext",
    types: [],
    preserveSymlinks: true,
    noErrorTruncation: true,
    skipLibCheck,
    declaration: true,
    noEmit: true,
  };
  const all = {
    ...files,
    // All that the declarations need of the DOM's or Node's types, which are slow to load.
    "platform.d.ts": "interface AbortSignal { readonly aborted: boolean }",
    "package.json": '{ "type": "module" }',
    "tsconfig.json": JSON.stringify({ compilerOptions }),
  };
  for (const [name, text] of Object.entries(all)) writeFileSync(join(folder, name), text);
  return folder;
}

/** The diagnostics for these files, given by name. */
export function compile(compiler: Compiler, files: Files, { checksDeclarations = false } = {}): Diagnostic[] {
  const folder = project(files, !checksDeclarations);
  try {
    const tsc = join(dirname(require.resolve(`${COMPILERS[compiler]}/package.json`)), "bin", "tsc");
    const run = spawnSync(process.execPath, [tsc, "--pretty", "false"], {
      cwd: folder,
      encoding: "utf8",
      maxBuffer: 2 ** 28,
      timeout: 110_000,
    });
    if (run.error || run.signal || run.stderr)
      throw new Error(`${compiler} failed: ${run.error ?? run.signal ?? run.stderr}`);
    return run.stdout
      .split(/\n(?=\S)/)
      .filter((report) => report.trim())
      .map((report) => {
        const place = /^(.+?)\((\d+),\d+\): error TS\d+: /.exec(report);
        if (!place) throw new Error(`${compiler} failed: ${report}`);
        return { file: place[1], line: Number(place[2]), text: report.slice(place[0].length).trim() };
      });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** The sentences that a diagnostic gives in place of a parameter's type. */
export const sentencesIn = ({ text }: Diagnostic): string[] =>
  [...text.matchAll(/"[\w.]+: (?:[^"\\]|\\.)*"/g)].map(([quoted]) => JSON.parse(quoted) as string);

/** Assigning to `Shown` has the compiler print a type as an editor would. */
export const SHOWN = "declare let shown: 'shown';";

/** The type that a diagnostic prints for what was assigned to `shown`, if it is such a one. */
export const shownType = ({ text }: Diagnostic): string | undefined =>
  /^Type '(.*)' is not assignable to type '"shown"'/.exec(text)?.[1].replaceAll(/import\("[^"]*"[^)]*\)\./g, "");
