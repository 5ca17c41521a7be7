import { describe } from "vitest";
import { describeOnGpu } from "../support/gpu.js";
import { declareNarrowChecks } from "./narrow-checks.js";

const ALL = ["float16", "bfloat16", "int8", "uint8"] as const;

describe("reference", () => declareNarrowChecks("reference", ALL));
describe("wasm", () => declareNarrowChecks("wasm", ALL));
describe("native", () => declareNarrowChecks("native", ["float16", "uint8"]));
describe("gpujs:webasm", () => declareNarrowChecks("gpujs:webasm", ["float16", "int8"], true));
describeOnGpu("webgpu", () => declareNarrowChecks("webgpu", ["float16", "int8"], true));
describeOnGpu("gpujs:webgpu", () => declareNarrowChecks("gpujs:webgpu", ["bfloat16", "uint8"], true));
