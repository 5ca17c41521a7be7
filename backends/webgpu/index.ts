/**
 * The `"webgpu"` backend: the shared lowering's kernels, written straight to WGSL. A software driver gets the same
 * kernels with small tiles, rolled loops and few barriers, since it takes seconds to compile a large tile.
 * - Map: A thread for each element, or for each `vec4` where the addresses are aligned. A transposition is walked in 8
 *   × 8 patches.
 * - Reduction: Threads run along whichever axis is contiguous. A total is shared by up to 256 of them, through
 *   subgroups where the device has them and workgroup memory elsewhere. Few totals of many terms are split over
 *   workgroups, and a second kernel joins the parts.
 * - Contraction: Tiles of up to 128 × 128, for 64 threads or more, with up to 8 × 8 totals in each thread's registers
 *   and two stages of workgroup memory. A cost model picks the tile, and splits the inner axis of a small output. The
 *   elementwise work that follows is fused in. A product that is small, or under 8 wide, is a reduction.
 * - Scatter: Up to 16 points that may collide are applied in order by one thread, and more use integer atomics. A
 *   workgroup first gathers its part of a sum in its own memory, so a frequent index does not hold up the rest. For
 *   `set`, each element elects its last writer.
 * - Running totals: A scan within each block of up to 2,048 elements, and the same again over the blocks' totals.
 * - Sort: A stable merge sort with a thread for each element: 64 ways in the first pass, and 4 in each later one.
 */
import type { Backend, BackendSource, Executable } from "../../core/backend.js";
import type { Graph } from "../../core/graph.js";
import { launchesIn } from "../device/command.js";
import type { Gpu } from "../device/gpu.js";
import { currentGpu, describeGpu, gpuQueue, openGpu, withRetry } from "../device/session.js";
import { SlotMachine, type Linked } from "./machine.js";
import { Pipelines } from "./pipelines.js";
import { BASELINE, profileOf } from "./profile.js";
import { compileProgram, explainProgram, type Program } from "./program.js";

const NAME = "webgpu";

const pipelinesByGpu = new WeakMap<Gpu, Pipelines>();

/** A program on its way to one device. */
class Linking {
  readonly gpu: Gpu;
  readonly program: Program;
  linked: Linked | undefined;
  #pending: Promise<unknown> | undefined;

  constructor(graph: Graph, gpu: Gpu) {
    this.gpu = gpu;
    this.program = compileProgram(graph, profileOf(gpu));
  }

  /** Sets `linked`, at once if there is no shader to compile. After a failure it tries again. */
  start(): Promise<unknown> {
    const { gpu, program } = this;
    const pipelines = pipelinesByGpu.get(gpu) ?? new Pipelines(gpu);
    pipelinesByGpu.set(gpu, pipelines);
    const dispatches = launchesIn(program.body).map(({ kernel }) => kernel);
    if (dispatches.length === 0) this.linked = { program, pipelines, built: new Map() };
    return (this.#pending ??= Promise.all(dispatches.map((dispatch) => pipelines.get(dispatch))).then(
      (built) => {
        this.linked = { program, pipelines, built: new Map(dispatches.map((dispatch, i) => [dispatch, built[i]])) };
      },
      (error: unknown) => {
        this.#pending = undefined;
        throw error;
      },
    ));
  }
}

function compile(graph: Graph): Executable {
  let latest: Linking | undefined;
  const linkingFor = (gpu: Gpu): Linking => {
    if (latest?.gpu !== gpu) {
      latest = new Linking(graph, gpu);
      latest.start().catch(() => {});
    }
    return latest;
  };
  return {
    run(inputs) {
      const queue = gpuQueue(NAME);
      // Shaders compile while the call waits its turn.
      if (queue.driver) linkingFor(queue.driver);
      return queue.call(graph.outputs.length, function* (gpu) {
        const linking = linkingFor(gpu);
        if (!linking.linked) yield linking.start();
        return yield* withRetry(queue, gpu, () => new SlotMachine(linking.linked!, queue, gpu).run(inputs));
      });
    },
    async build() {
      await linkingFor(await gpuQueue(NAME).opened).start();
    },
    // Until a device is open, the kernels are those that any device can run.
    explain() {
      const gpu = currentGpu();
      return explainProgram(
        gpu && latest?.gpu === gpu ? latest.program : compileProgram(graph, gpu ? profileOf(gpu) : BASELINE),
      );
    },
  };
}

const backend: Backend = { name: NAME, compile, device: describeGpu };

export const webgpuSource: BackendSource = {
  get: () => backend,
  open: () => openGpu(NAME).then(() => backend),
};
