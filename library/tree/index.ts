/** The `tree` namespace. A tree is a leaf, or a list or plain object of trees; `null` is a tree with no leaves. */
export { flatten, leaves, map, unflatten } from "./leaves.js";
export { ravel } from "./ravel.js";
export { fromRecord, toRecord } from "./record.js";
