/** The `"webgpu"` backend: the shared lowering's kernels, written straight to WGSL. */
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
