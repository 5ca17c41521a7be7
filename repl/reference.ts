/** The doc comments of the public API, which the build collects into dist/reference.json. */

export interface Field {
  readonly name: string;
  readonly summary: string;
}

export interface Documented extends Field {
  /** The entry point that exports it. */
  readonly entry: string;
  /** The heading that it stands under in the reference. */
  readonly group: string;
  /** How it is called or written, once for each distinct form. */
  readonly usage: readonly string[];
  /** Its options, or its members. */
  readonly fields: readonly Field[];
  readonly examples: readonly string[];
}

/** The name that an export has at the prompt. */
export const nameInScope = ({ entry, name }: Documented): string => (entry === "cotangent/fp" ? `fp.${name}` : name);

/** The export of this name, or else those that the name may be a part of or a slip for. */
export function lookUp(reference: readonly Documented[], query: string): Documented | Documented[] {
  const exact = reference.find((item) => nameInScope(item) === query);
  if (exact) return exact;
  const wanted = query.toLowerCase().replaceAll("_", "");
  const similar = reference.filter((item) => nameInScope(item).toLowerCase().includes(wanted));
  const namesakes = similar.filter((item) => nameInScope(item).toLowerCase().split(".").at(-1) === wanted);
  return namesakes.length > 0 && !similar.some(({ name }) => name.startsWith(`${query}.`)) ? namesakes[0] : similar;
}
