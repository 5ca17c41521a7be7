/** Some hosts forbid making code at run time: Cloudflare Workers, and pages under a content security policy. */
import { once } from "../../../core/cache.js";
import { BackendError } from "../../../core/errors.js";

/** The magic number and the version. */
const EMPTY_MODULE = Uint8Array.of(0, 0x61, 0x73, 0x6d, 1, 0, 0, 0);

const compileNothing = once(() => new WebAssembly.Module(EMPTY_MODULE));

/** Throws in the name of `backend` where no module can be compiled. */
export function expectWasm(backend: string): void {
  try {
    compileNothing();
  } catch (cause) {
    throw new BackendError(
      `${backend}: this host does not compile WebAssembly at run time (${String(cause)}); ` +
        `first await useBackend("reference"), or in a page allow 'wasm-unsafe-eval'`,
      { cause },
    );
  }
}
