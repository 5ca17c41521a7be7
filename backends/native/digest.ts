import { createHash } from "node:crypto";

/** 128 bits of SHA-256, in hexadecimal. */
export const digestOf = (data: string | Uint8Array): string =>
  createHash("sha256").update(data).digest("hex").slice(0, 32);
