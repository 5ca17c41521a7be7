/** ODE solves beside JAX's and SciPy's at equal accuracy, and a sparse Jacobian beside the function itself. */
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { built } from "../libraries/index.js";
import { figure, times, type Table } from "../report/table.js";
import type { Session } from "../session.js";
import type { Section } from "./section.js";

/** Each library gets the loosest power of ten as its tolerance that brings every number of its answer this close. */
const ACCURACY = 1e-6;

const ODES = {
  lotkaVolterra: { program: "predators", size: 1, peer: "JAX's odeint" },
  lotkaVolterra1000: { program: "predators", size: 1000, peer: "JAX's odeint" },
  robertson: { program: "robertson", size: 1, peer: "SciPy's Radau" },
};
const SIDES = { sparseJacobian: 300, sparseJacobianLarge: 949 };

const probe = (session: Session, program: string, size: number): Promise<number[]> =>
  session.probe(
    "libraries/solvers.js",
    ...[program, size, session.settings.device.backend, session.settings.budgetMs, ACCURACY].map(String),
  );

async function odeRow(
  session: Session,
  name: string,
  { program, size, peer }: (typeof ODES)["robertson"],
): Promise<string[]> {
  session.progress.begin(name);
  const [ms, tolerance, ...answer] = await probe(session, program, size);
  const own = [name, figure(ms), tolerance.toExponential(0)];
  const python = session.among(["jax"]).at(0)?.command[0];
  if (!python) return [...own, "", "", "", ""];
  const args = [built("../../bench/peers/solvers.py"), program, size, session.settings.budgetMs, ACCURACY].map(String);
  const [peerMs, peerTolerance, ...peerAnswer]: number[] = JSON.parse((await promisify(execFile)(python, args)).stdout);
  const agree = answer.every((x, i) => Math.abs(x / peerAnswer[i] - 1) <= 100 * ACCURACY);
  session.isSound &&= agree;
  return [...own, peer, figure(peerMs), peerTolerance.toExponential(0), agree ? times(peerMs / ms) : "differs"];
}

async function jacobianRow(session: Session, name: string, side: number): Promise<string[]> {
  session.progress.begin(name);
  const [first, warm, jacobianFirst, jacobianWarm] = await probe(session, "jacobian", side);
  const costs = [figure(jacobianWarm), times(jacobianWarm / warm), figure(jacobianFirst), times(jacobianFirst / first)];
  return [name, figure(side * side), ...costs];
}

export const solvers: Section = {
  name: "solvers",
  title: "Solvers",
  rows: Object.keys({ ...ODES, ...SIDES }),
  plan(session, picked) {
    const { backend, onGpu } = session.settings.device;
    const runs = !onGpu && !backend.startsWith("gpujs") && session.among(["cotangent"]).length > 0;
    const wanted = <T>(cases: Record<string, T>): [string, T][] =>
      Object.entries(cases).filter(([name]) => runs && (picked?.includes(name) ?? true));
    const [odes, sides] = [wanted(ODES), wanted(SIDES)];
    async function run(): Promise<Table[]> {
      const [solves, jacobians]: string[][][] = [[], []];
      for (const [name, problem] of odes) solves.push(await odeRow(session, name, problem));
      for (const [name, side] of sides) jacobians.push(await jacobianRow(session, name, side));
      const tables: Table[] = [
        {
          caption: `A solve in float64, to an accuracy of ${ACCURACY.toExponential(0)}`,
          header: ["Problem", "ms", "Tolerance", "Peer", "Its ms", "Its tolerance", "Speed"],
          rows: solves,
        },
        {
          caption: "A sparse Jacobian, also in units of the same call of its function",
          header: ["Problem", "Unknowns", "Warm ms", "vs the function", "First ms", "vs the function"],
          rows: jacobians,
        },
      ];
      return tables.filter(({ rows }) => rows.length > 0);
    }
    return { steps: odes.length + sides.length, run };
  },
};
