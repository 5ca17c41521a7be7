/** Runs in a browser: a product that is large enough for threads. */
import * as ct from "cotangent";
import { untilShared } from "./until-shared.js";

export async function multiply(): Promise<{ shared: boolean; elements: number[] }> {
  const x = ct.ones([500, 500]);
  const elements = new Set<number>();
  const round = (): void => {
    for (const element of ct.abs(ct.matmul(x, x)).dataSync()) elements.add(element);
  };
  round();
  return { shared: crossOriginIsolated && (await untilShared(round)), elements: [...elements] };
}

export async function multiplyInBackground(): Promise<number[]> {
  const product = await ct.jit((x: ct.NDArray) => ct.matmul(x, x)).async(ct.ones([500, 500]));
  return [...new Set(product.dataSync())];
}
