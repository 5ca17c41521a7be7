/** How long a service's event loop stands still. */
import { figure, times, type Table } from "../report/table.js";
import type { Section } from "./section.js";

export const serving: Section = {
  name: "serving",
  title: "The event loop",
  rows: [],
  plan(session) {
    const { backend } = session.settings.device;
    async function run(): Promise<Table[]> {
      session.progress.begin("blocking and async calls");
      const [blockingStall, blockingCall, stall, call] = await session.probe("libraries/stall.js", backend);
      const caption = "Warm calls of 24 layers of width 512, on 64, 256 and 1,024 rows at once";
      const header = ["Call", "Longest stall, ms", "vs blocking", "Mean call, ms"];
      const rows = [
        ["f(x)", figure(blockingStall), "", figure(blockingCall)],
        ["await f.async(x)", figure(stall), times(stall / blockingStall), figure(call)],
      ];
      return [{ caption, header, rows }];
    }
    const applies = (backend === "wasm" || backend === "native") && session.among(["cotangent"]).length > 0;
    return { steps: applies ? 1 : 0, run };
  },
};
