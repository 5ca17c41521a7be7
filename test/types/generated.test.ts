import * as cotangent from "cotangent";
import { describe, expect, test } from "vitest";
import { sampleCalls } from "./calls.js";
import { compile, COMPILERS, sentencesIn, SHOWN, shownType, type Compiler, type Diagnostic } from "./compilers.js";

const SEED = Number(process.env.COTANGENT_SEED ?? 20_261_225);
const CALLS = sampleCalls(SEED, Number(process.env.COTANGENT_CALLS ?? 20));

/** A value's type as the compiler prints it. */
function typeOf(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(typeOf).join(", ")}]`;
  if (!(value instanceof cotangent.NDArray)) {
    return `{ ${Object.entries(value as object)
      .map(([key, item]) => `${key}: ${typeOf(item)}; `)
      .join("")}}`;
  }
  const isWeak = value.dtype === "float64" && cotangent.add(value, cotangent.zeros([])).dtype === "float32";
  return `NDArray<[${value.shape.join(", ")}], ${isWeak ? "Weak" : `"${value.dtype}"`}>`;
}

type Outcome = { readonly type: string } | { readonly error: string };

function run(call: string): Outcome {
  const source = `return ${call.replaceAll(/: NDArray<[^>]*>/g, "")}`;
  try {
    // oxlint-disable-next-line typescript/no-implied-eval
    return { type: typeOf(new Function(...Object.keys(cotangent), source)(...Object.values(cotangent))) };
  } catch (error) {
    return { error: (error as Error).message };
  }
}

const IMPORTS = `import { ${Object.keys(cotangent).join(", ")}, type Weak } from "cotangent"; ${SHOWN}`;

/** How the compiler's diagnostics for a call differ from what happened when it ran, if they do. */
function disagreement(outcome: Outcome, diagnostics: readonly Diagnostic[]): string | undefined {
  const refusals = diagnostics.filter((diagnostic) => shownType(diagnostic) === undefined);
  if ("error" in outcome) {
    const isSaid = refusals.flatMap(sentencesIn).some((sentence) => outcome.error.startsWith(sentence));
    return isSaid
      ? undefined
      : `throws "${outcome.error}", but the compiler says: ${(refusals[0] ?? diagnostics[0])?.text}`;
  }
  if (refusals.length > 0) return `runs, but the compiler says: ${refusals[0].text}`;
  const type = diagnostics
    .map(shownType)
    .join()
    .replaceAll(/(?<=\[|, )[a-z]+: /g, "");
  return type === outcome.type ? undefined : `gives ${outcome.type}, but is typed ${type}`;
}

describe(`${CALLS.length} random calls from seed ${SEED}`, () => {
  const outcomes = (async () => {
    await cotangent.useBackend("reference");
    return CALLS.map(run);
  })();

  test("include many that are valid and many that are not", async () => {
    const invalid = (await outcomes).filter((outcome) => "error" in outcome).length / CALLS.length;
    expect(invalid).toBeGreaterThan(0.2);
    expect(invalid).toBeLessThan(0.5);
  });

  test.each(Object.keys(COMPILERS) as Compiler[])(
    "get the run time's verdict, type and words from %s",
    async (compiler) => {
      const diagnostics = compile(compiler, {
        "calls.ts": [IMPORTS, ...CALLS.map((call) => `shown = ${call};`)].join("\n"),
      });
      const found = (await outcomes).flatMap((outcome, i) => {
        const difference = disagreement(
          outcome,
          diagnostics.filter(({ line }) => line === i + 2),
        );
        return difference ? [`${CALLS[i]} ${difference}`] : [];
      });
      expect(found).toEqual([]);
    },
  );
});
