/** The user's programs, each as plain text under its own key in the browser's storage, so that none overwrites another. */

export interface Draft {
  readonly key: string;
  readonly code: string;
}

/** The key of the first draft, and the start of every other. */
const PREFIX = "cotangent-draft";
/** Holds the key of the draft that was open last: for this tab in the session's storage, and for a new tab in the lasting one. */
const LAST_OPEN = "cotangent-open";
const LONGEST_TITLE = 40;

/** Newest first. There are none where the browser forbids storage. */
export function savedDrafts(): Draft[] {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
    const drafts = keys.sort().map((key) => ({ key, code: localStorage.getItem(key) ?? "" }));
    return drafts.filter(({ code }) => code !== "").reverse();
  } catch {
    return [];
  }
}

export function lastDraft(): Draft | undefined {
  const drafts = savedDrafts();
  if (drafts.length === 0) return undefined;
  const wanted = sessionStorage.getItem(LAST_OPEN) ?? localStorage.getItem(LAST_OPEN);
  return drafts.find(({ key }) => key === wanted) ?? drafts[0];
}

export function rememberOpen({ key }: Draft): void {
  try {
    for (const storage of [sessionStorage, localStorage]) storage.setItem(LAST_OPEN, key);
  } catch {
    // A full storage costs only the choice of the draft that opens first.
  }
}

const freshKey = (): string => `${PREFIX}-${Date.now()}-${Math.random().toString(36).slice(2, 8)}`;

/**
 * Saves `code` in place of `before`, unless another tab has changed that since: then, as without one, it is a new draft.
 * Throws where the storage is full or forbidden.
 */
export function saveDraft(code: string, before: Draft | undefined): Draft {
  const isOwn = before !== undefined && localStorage.getItem(before.key) === before.code;
  const key = isOwn ? before.key : (savedDrafts().find((draft) => draft.code === code)?.key ?? freshKey());
  localStorage.setItem(key, code);
  rememberOpen({ key, code });
  return { key, code };
}

export const deleteDraft = ({ key }: Draft): void => localStorage.removeItem(key);

/** Its first line of code. */
export function titleOf({ code }: Draft): string {
  const line = /^[ \t]*(?!\/\/)(\S.*)/m.exec(code)?.[1] ?? code.trim();
  return line.length > LONGEST_TITLE ? `${line.slice(0, LONGEST_TITLE)}…` : line;
}
