/** Elementwise kernels: a thread for each point, or for each quad of them. */
import { range, sizeOf } from "../../../core/shape.js";
import { loadsOf, type MapKernel } from "../../../compiler/lower/index.js";
import { ceilDiv, powerOfTwoAbove, WORKGROUP } from "../profile.js";
import { Point, preferQuads, QUAD } from "../wgsl/point.js";
import { Shader, type Dispatch, type Launch, type Site } from "../wgsl/shader.js";
import { footprint, jumpsAlong, smoothestAxis, suitsQuads, effortOf } from "./access.js";

/** Eight elements make the 32 bytes that a GPU fetches at once. */
const PATCH = 8;

/** Starts a shader with a thread for each point of `extents`, and gives that point's counters. */
export function threadPerPoint(
  { main }: Shader,
  extents: readonly number[],
): { readonly counters: string[] } & Pick<Launch, "groups" | "threads"> {
  const count = sizeOf(extents);
  const threads = Math.min(WORKGROUP, powerOfTwoAbove(count));
  const thread = main.value(`group * ${threads}u + local`);
  if (count % threads !== 0) main.line(`if (${thread} >= ${count}u) { return; }`);
  return { counters: main.unravel(thread, extents), groups: ceilDiv(count, threads), threads };
}

/** For a transposition: threads come in patches that span both the last axis, which is written, and the one read. */
function threadsInPatches(shader: Shader, extents: readonly number[], read: number): ReturnType<typeof threadPerPoint> {
  const patched = [read, extents.length - 1];
  const patches = extents.map((extent, axis) => (patched.includes(axis) ? ceilDiv(extent, PATCH) : extent));
  const { counters: digits, ...launch } = threadPerPoint(shader, [...patches, PATCH, PATCH]);
  const counters = range(extents.length).map((axis) => {
    if (!patched.includes(axis)) return digits[axis];
    const counter = shader.main.value(
      `${digits[axis]} * ${PATCH}u + ${digits[extents.length + patched.indexOf(axis)]}`,
    );
    if (extents[axis] % PATCH !== 0) shader.main.line(`if (${counter} >= ${extents[axis]}u) { return; }`);
    return counter;
  });
  return { counters, ...launch };
}

export function mapDispatch(kernel: MapKernel, site: Site, name = "map"): Dispatch {
  const { extents, target, value } = kernel;
  const [shader, loads, last] = [new Shader(site), loadsOf(kernel), extents.length - 1];
  // A map may read its own target, whose declaration must then be settled.
  if (loads.some(({ buffer }) => buffer === target.buffer)) shader.target(target.buffer);
  const inQuads = suitsQuads(kernel, last, [target, ...loads]);
  if (inQuads) preferQuads(shader, last, loads, target);

  const steps = inQuads ? extents.with(last, extents[last] / QUAD) : extents;
  const jumping = loads.filter((load) => jumpsAlong(load, last) && footprint(load, extents) * PATCH > sizeOf(extents));
  const read = smoothestAxis(jumping, extents);
  const transposes =
    read !== last &&
    jumping.some((load) => Math.abs(load.strides[read]) === 1) &&
    Math.min(steps[read], steps[last]) >= PATCH;
  const { counters, ...launch } = transposes ? threadsInPatches(shader, steps, read) : threadPerPoint(shader, steps);
  if (inQuads) counters[last] = shader.main.affine([[counters[last], QUAD]]);

  const points = Point.along(shader, shader.main, counters, inQuads ? last : undefined);
  const values = points.map((point) => point.evaluate(value));
  Point.store(points, target, values);
  return shader.finish({ name, ...launch, elements: effortOf(kernel) });
}
