/**
 * Large arrays that stay in the heap between calls. Nothing says when an array dies, so each holds a lease, counted in
 * calls: a result's lasts for the next call, and every use makes the next lease four times as long. The copy of an
 * array that is updated in place is a mirror: it is written to as well, and so serves each version in turn.
 * The copy of an array that only calls read, as a weight is, becomes the only one: see `core/parking.ts`.
 */
import { bytesPerElement, type AnyDType, type Elements } from "../../../core/dtype.js";
import type { Parkable } from "../../../core/parking.js";
import { HostStorage, type Storage } from "../../../core/tensor.js";
import type { Home, Mirror } from "../../../core/versions.js";
import type { Block, Heap } from "./heap.js";
import { PendingResult } from "../../host/pending.js";

const LONGEST_LEASE = 1024;

/** The most bytes held for arrays that the current call does not use. */
const IDLE_BYTES = 2 ** 29;

interface Tenancy {
  block: Block | undefined;
  lease: number;
  lastUse: number;
  /** A result that may have no other copy. */
  pending: PendingResult | undefined;
  /** Reads the block for an array that may be parked in it. */
  parked?: { readonly owner: WeakRef<Parkable>; readonly read: () => Elements } | undefined;
  /** Ends the mirroring. */
  unlink: (() => void) | undefined;
}

export class Residents {
  readonly #heap: Heap;
  readonly #tenancies = new WeakMap<Storage | Home, Tenancy>();
  /** Those that hold a block, least recently used first. */
  readonly #held = new Set<Tenancy>();
  #now = 0;

  constructor(heap: Heap) {
    this.#heap = heap;
  }

  /** Starts a call with these inputs, which have all been peeked at, and frees the blocks whose time is up. */
  open(inputs: readonly Storage[]): void {
    this.#now++;
    for (const storage of inputs) {
      const tenancy = this.#tenancyOf(storage);
      if (tenancy.lastUse === this.#now) continue;
      tenancy.lease = Math.min(4 * tenancy.lease, LONGEST_LEASE);
      tenancy.lastUse = this.#now;
      tenancy.pending = undefined;
      if (this.#held.delete(tenancy)) this.#held.add(tenancy);
    }
    let idle = 0;
    for (const tenancy of this.#held) {
      if (tenancy.lastUse + tenancy.lease <= this.#now) this.#evict(tenancy);
      else if (tenancy.lastUse < this.#now) idle += tenancy.block!.bytes;
    }
    for (const tenancy of this.#held) {
      if (idle <= IDLE_BYTES) break;
      idle -= tenancy.block!.bytes;
      this.#evict(tenancy);
    }
  }

  /** Where an input of the current call lies, copied in if need be, or `undefined` if there is no room. */
  addressOf(storage: Storage, dtype: AnyDType): number | undefined {
    const tenancy = this.#tenancyOf(storage);
    if (!tenancy.block) {
      const elements = storage.peek()!;
      const block = this.#heap.allocate(elements.byteLength);
      if (!block) return undefined;
      this.#heap.write(block.address, dtype, elements);
      this.#settle(tenancy, storage, dtype, block);
    }
    const { address } = tenancy.block!;
    const owner = storage.parkable?.();
    const read = tenancy.parked?.read ?? this.#reader(address, dtype, owner?.byteLength ?? 0);
    if (owner?.offer(read)) tenancy.parked ??= { owner: new WeakRef(owner), read };
    return address;
  }

  #reader(address: number, dtype: AnyDType, bytes: number): () => Elements {
    return () => this.#heap.read(address, dtype, bytes / bytesPerElement(dtype));
  }

  /** Takes over the block in which a result was computed. */
  admit(storage: Storage, dtype: AnyDType, block: Block): void {
    const tenancy = this.#tenancyOf(storage);
    tenancy.lastUse = this.#now;
    if (storage instanceof PendingResult) tenancy.pending = storage;
    this.#settle(tenancy, storage, dtype, block);
  }

  clear(): void {
    for (const tenancy of this.#held) this.#evict(tenancy);
  }

  #tenancyOf(storage: Storage): Tenancy {
    const key = storage instanceof HostStorage ? storage.home : storage;
    let tenancy = this.#tenancies.get(key);
    if (!tenancy) {
      tenancy = { block: undefined, lease: 1, lastUse: -1, pending: undefined, unlink: undefined };
      this.#tenancies.set(key, tenancy);
    }
    return tenancy;
  }

  #settle(tenancy: Tenancy, storage: Storage, dtype: AnyDType, block: Block): void {
    tenancy.block = block;
    this.#held.add(tenancy);
    if (!(storage instanceof HostStorage)) return;
    const { mirrors } = storage.home;
    const mirror: Mirror = {
      write: (elements, start, length) => this.#heap.writeRun(block.address, dtype, elements, start, length),
    };
    mirrors.add(mirror);
    tenancy.unlink = () => mirrors.delete(mirror);
  }

  #evict(tenancy: Tenancy): void {
    tenancy.pending?.leaveHeap();
    tenancy.parked?.owner.deref()?.withdraw(tenancy.parked.read);
    tenancy.unlink?.();
    this.#heap.free(tenancy.block!);
    tenancy.block = tenancy.parked = tenancy.pending = tenancy.unlink = undefined;
    this.#held.delete(tenancy);
  }
}
