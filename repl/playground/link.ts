/** A program in a URL's fragment, which a browser sends to no server. */

export interface Shared {
  readonly program: string;
  /** It comes last, so a link without one has been cut short. */
  readonly backend: string | null;
}

export function linkTo(program: string, backend: string): string {
  const url = new URL(location.href);
  url.hash = String(new URLSearchParams({ program, backend }));
  return url.href;
}

export function sharedInAddress(): Shared | undefined {
  const fields = new URLSearchParams(location.hash.slice(1));
  const program = fields.get("program");
  return program === null ? undefined : { program, backend: fields.get("backend") };
}

/** Once the page holds anything else, the address must not pass for a link to it. */
export function clearAddress(): void {
  if (location.hash) history.replaceState(null, "", location.pathname + location.search);
}
