/** Every backend, by name. */
import type { Backend, BackendName, BackendSource } from "../core/backend.js";
import { referenceBackend } from "./reference/index.js";

const alwaysReady = (backend: Backend): BackendSource => ({ get: () => backend, open: () => Promise.resolve(backend) });

export const BACKENDS: Partial<Record<BackendName, BackendSource>> = {
  reference: alwaysReady(referenceBackend),
};

export const DEFAULT_BACKEND: BackendName = "reference";
