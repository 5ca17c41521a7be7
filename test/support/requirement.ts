/** Suites that need something which a machine may lack. */
import { describe, it } from "vitest";

/**
 * `describe`, unless `lacking` gives a reason not to. Then the suite is skipped with that reason, or fails with it
 * where COTANGENT_STRICT=1 says that nothing may be lacking.
 */
export function describeUnless(lacking: string | undefined, name: string, suite: () => void): void {
  if (lacking === undefined) return void describe(name, suite);
  describe(name, () => {
    it(`cannot run: ${lacking}`, ({ skip }) => {
      if (process.env.COTANGENT_STRICT === "1") throw new Error(lacking);
      skip(lacking);
    });
  });
}
