/** Reading and writing the array files of NumPy and safetensors. Each function works on bytes, and opens no file. */
export { decodeNpy, encodeNpy } from "./npy.js";
export { decodeNpz, encodeNpz } from "./npz.js";
export { decodeSafetensors, encodeSafetensors } from "./safetensors.js";
