import { allocate, encoded, type AnyDType, type Elements } from "./dtype.js";
import type { Parkable } from "./parking.js";
import type { ArrayType, Shape } from "./shape.js";
import { Version, type Home, type Patch } from "./versions.js";

/**
 * Where an array's elements live. They never change, so a backend may key a copy of its own on this object.
 * What `peek` gives is borrowed: never written to, and good only until the next operation.
 */
export interface Storage {
  /** The elements, unless reading them would mean waiting. */
  peek(): Elements | undefined;
  /** Resolves once `peek` gives the elements. A failure in computing them rejects here. */
  load(): Promise<void>;
  /** The elements in a new typed array that is the caller's own, where that is quicker than copying what `peek` gives. */
  copy?(): Elements;
  /** Makes `peek` cheap for an older version of an array. It is an operation: what was borrowed before is good no more. */
  reroot?(): void;
  /** The holder of the elements, where they may be parked. Unlike `peek`, this does not read them back. */
  parkable?(): Parkable | undefined;
}

/** Elements in a typed array, which an update may take over: see `versions.ts`. */
export class HostStorage implements Storage {
  /** Most arrays are never updated, and go without a version. */
  #elements: Elements | undefined;
  #version: Version | undefined;

  /** The typed array itself is never written to. */
  constructor(source: Elements | Version) {
    if (source instanceof Version) this.#version = source;
    else this.#elements = source;
  }

  /** An older version gets elements of its own, so that what other storages have lent stays good. */
  peek(): Elements {
    return this.#elements ?? this.home.elements;
  }

  load(): Promise<void> {
    return Promise.resolve();
  }

  copy(): Elements {
    return this.#elements?.slice() ?? this.#version!.copy();
  }

  reroot(): void {
    this.#version &&= this.#version.rerooted();
  }

  /** Where the elements are, until the next operation. A backend keys its mirror on this. */
  get home(): Home {
    const version = this.#versioned();
    return version.home ?? (this.#version = Version.of(version.copy(), false)).home!;
  }

  parkable(): Parkable | undefined {
    return this.#version && this.home;
  }

  /** Elements that no other array shares. They may be written to, if they are put back before the next operation. */
  writable(): Elements {
    return (this.#version = this.#versioned().writable()).home!.elements;
  }

  /** Elements that no later update will write to, for another thread to read. */
  lasting(): Elements {
    this.#version &&= this.#version.frozen();
    return this.peek();
  }

  /** These elements with a patch, which is given up, at the cost of the patch alone. */
  updated(patch: Patch): HostStorage {
    if (patch.starts.length === 0) return this;
    this.writable();
    return new HostStorage(this.#version!.updated(patch));
  }

  #versioned(): Version {
    this.#version ??= Version.of(this.#elements!, true);
    this.#elements = undefined;
    return this.#version;
  }
}

const copiesOnHost = new WeakMap<Storage, HostStorage>();

/** A storage that can be peeked at, as one that can be updated. */
export function updatable(storage: Storage): HostStorage {
  if (storage instanceof HostStorage) return storage;
  let host = copiesOnHost.get(storage);
  if (!host) {
    host = new HostStorage(Version.of(storage.copy?.() ?? storage.peek()!.slice(), false));
    copiesOnHost.set(storage, host);
  }
  return host;
}

/** An array whose elements exist, or are on their way. */
export class Tensor implements ArrayType {
  readonly shape: Shape;
  readonly dtype: AnyDType;
  readonly storage: Storage;

  constructor({ shape, dtype }: ArrayType, storage: Storage) {
    this.shape = shape;
    this.dtype = dtype;
    this.storage = storage;
  }
}

const SCALAR: Shape = [];

export function scalarTensor(value: number, dtype: AnyDType): Tensor {
  const elements = allocate(dtype, 1);
  elements[0] = encoded(value, dtype);
  return new Tensor({ shape: SCALAR, dtype }, new HostStorage(elements));
}
