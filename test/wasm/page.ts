/** Runs in a browser: products large enough for threads, with pauses in which workers can start. */
import * as ct from "cotangent";

export async function multiply(): Promise<number[]> {
  const x = ct.ones([400, 400]);
  const totals: number[] = [];
  for (let round = 1; round <= 6; round++) {
    totals.push(ct.max(ct.matmul(x, ct.mul(x, round))).item(), ct.min(ct.matmul(x, ct.mul(x, round))).item());
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  return totals;
}
