import { array, einsum, eye } from "cotangent";
import { expect, test, vi } from "vitest";
import * as order from "../../core/functions/contraction-order.js";

vi.mock("../../core/functions/contraction-order.js", { spy: true });

test("the order of n operands takes the sizes of O(n²) products", () => {
  const chain = Array.from({ length: 100 }, (_, i) => [i, i + 1]);
  const size = vi.fn((labels) => 4 ** labels.length);
  const steps = order.contractionOrder(chain, [0, 100], size);
  expect(steps.map(({ labels }) => labels.length)).toEqual(chain.slice(1).map(() => 2));
  expect(size.mock.calls.length).toBeLessThan(4 * 100 ** 2);
});

test("an einsum of 100 operands is planned once", () => {
  const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXY";
  const links = Array.from({ length: 50 }, (_, i) => letters.slice(i, i + 2));
  const shear = array([
    [1, 1],
    [0, 1],
  ]);
  const operands = links.flatMap(() => [shear, eye(2).add(1)]);
  const subscripts = `${links.flatMap((link) => [link, link]).join()}->aY`;
  order.contractionOrder.mockClear();
  // Each link is [[2, 1], [0, 2]].
  const power = [
    [2 ** 50, 50 * 2 ** 49],
    [0, 2 ** 50],
  ];
  for (let call = 0; call < 2; call++) expect(einsum(subscripts, ...operands).toArray()).toEqual(power);
  expect(order.contractionOrder).toHaveBeenCalledTimes(1);
});
