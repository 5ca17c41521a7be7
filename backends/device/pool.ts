/** Device allocations kept for reuse: a new buffer can cost ten times the kernel that fills it. */

interface Shelf<Handle> {
  readonly bytes: number;
  readonly handles: Handle[];
}

/** Idle handles by key. Past its capacity it destroys those of the keys that were asked for longest ago. */
export class Pool<Key, Handle> {
  /** In order of last use. */
  readonly #shelves = new Map<Key, Shelf<Handle>>();
  readonly #capacity: number;
  readonly #destroy: (handle: Handle) => void;
  #idleBytes = 0;

  constructor(capacityBytes: number, destroy: (handle: Handle) => void) {
    this.#capacity = capacityBytes;
    this.#destroy = destroy;
  }

  /** The handle last given under this key, if there is one. */
  take(key: Key): Handle | undefined {
    const shelf = this.#shelves.get(key);
    if (!shelf) return undefined;
    this.#shelves.delete(key);
    if (shelf.handles.length > 1) this.#shelves.set(key, shelf);
    this.#idleBytes -= shelf.bytes;
    return shelf.handles.pop();
  }

  /** All handles of one key have the same size. Call `trim` when it is safe to destroy some. */
  give(key: Key, handle: Handle, bytes: number): void {
    const shelf = this.#shelves.get(key);
    if (shelf) shelf.handles.push(handle);
    else this.#shelves.set(key, { bytes, handles: [handle] });
    this.#idleBytes += bytes;
  }

  /** Destroys idle handles until at most `bytes` remain. */
  trim(bytes = this.#capacity): void {
    if (this.#idleBytes <= bytes) return;
    for (const [key, shelf] of this.#shelves) {
      while (shelf.handles.length > 0) {
        if (this.#idleBytes <= bytes) return;
        this.#destroy(shelf.handles.pop()!);
        this.#idleBytes -= shelf.bytes;
      }
      this.#shelves.delete(key);
    }
  }
}
