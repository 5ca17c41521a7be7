/** 128 bits of SHA-256, in hexadecimal. */
export const digestOf = (data: string | Uint8Array): string =>
  process.getBuiltinModule("node:crypto").createHash("sha256").update(data).digest("hex").slice(0, 32);
