import { Arbitrary, Stream, toStringMethod, Value, type Random } from "fast-check";
import { KERNEL_DTYPES, type AnyDType } from "../../core/dtype.js";
import { describeValue, DTypeError } from "../../core/errors.js";
import { checkDType } from "../../core/functions/arguments.js";
import { checkFlag, checkOptions } from "../../core/options.js";
import { checkWithin } from "../failure.js";
import { seeded } from "../random.js";
import { menuFor, programOf, type Program } from "./program.js";
import { drawRecipe, floatsAmong, shrinkRecipe, type Recipe, type Settings } from "./recipe.js";

/** The limits of `arbProgram`. */
export interface ProgramOptions {
  /** The most statements, counting nested ones. 12 by default. */
  readonly maxSteps?: number;
  /** The longest axis to start from. 4 by default. */
  readonly maxSide?: number;
  /**
   * The dtypes of arguments and conversions, with at least one float: by default the two full floats, the 32-bit
   * integers and bool. Indices and tests need int32 and bool anyway.
   */
  readonly dtypes?: readonly AnyDType[];
  /** Whether to use NaN, infinities, extremes and ties, and to leave functions' domains. False by default. */
  readonly edges?: boolean;
}

function valueOf(recipe: Recipe): Value<Program> {
  const program = programOf(recipe);
  return new Value({ ...program, [toStringMethod]: () => `\n${String(program)}` }, recipe);
}

class ProgramArbitrary extends Arbitrary<Program> {
  readonly #settings: Settings;
  readonly #maxSteps: number;

  constructor(settings: Settings, maxSteps: number) {
    super();
    this.#settings = settings;
    this.#maxSteps = maxSteps;
  }

  generate(random: Random): Value<Program> {
    return valueOf(
      drawRecipe(
        seeded(random.nextInt(0, 2 ** 32 - 1)),
        menuFor(this.#settings.dtypes),
        this.#settings,
        this.#maxSteps,
      ),
    );
  }

  canShrinkWithoutContext(_value: unknown): _value is Program {
    return false;
  }

  shrink(_program: Program, recipe: unknown): Stream<Value<Program>> {
    return recipe === undefined ? Stream.nil() : new Stream(shrinkRecipe(recipe as Recipe)).map(valueOf);
  }
}

/**
 * Well-typed programs over every primitive, with sharing, closures, indexing, loops and stacks of transforms. A failing
 * one shrinks by losing statements, arguments and axes, and prints as code to paste.
 * @example arbProgram({ maxSteps: 5, dtypes: ["float64"] }).map(String);
 */
export function arbProgram(options?: ProgramOptions): Arbitrary<Program> {
  const caller = "arbProgram";
  const given = checkOptions(caller, options, ["maxSteps", "maxSide", "dtypes", "edges"]);
  const { dtypes = KERNEL_DTYPES } = given;
  if (!Array.isArray(dtypes) || floatsAmong(dtypes.map((dtype) => checkDType(caller, dtype))).length === 0) {
    throw new DTypeError(
      `${caller}: dtypes should be a list with a float dtype in it, but is ${describeValue(dtypes)}`,
    );
  }
  const maxSide = checkWithin(caller, "maxSide", given.maxSide ?? 4, 1, 1000);
  const maxSteps = checkWithin(caller, "maxSteps", given.maxSteps ?? 12, 1, 1000);
  return new ProgramArbitrary({ dtypes, maxSide, edges: checkFlag(caller, "edges", given.edges) }, maxSteps);
}
