/** Rewrites operators as calls, since JavaScript cannot overload them. Line numbers stay as they are. */
import type { AnyNode, AssignmentExpression } from "acorn";
import { BINARY, LOGICAL, UNARY } from "./operators.js";
import { RUNTIME } from "./runtime.js";

const isNode = (x: unknown): x is AnyNode => typeof x === "object" && x !== null && "type" in x && "start" in x;

const childrenOf = (node: AnyNode): AnyNode[] =>
  Object.values(node)
    .flat()
    .filter(isNode)
    .sort((a, b) => a.start - b.start || b.end - a.end);

/** Whether a node awaits or yields for the function around it, so that it cannot move into another. */
export function suspends(node: AnyNode): boolean {
  if (node.type === "AwaitExpression" || node.type === "YieldExpression") return true;
  if (node.type === "ForOfStatement" && node.await) return true;
  return !node.type.includes("Function") && childrenOf(node).some(suspends);
}

const lineCount = (text: string): number => text.split("\n").length;

/** Gives the rewritten source of any node in `code`. */
export function rewriterOf(code: string): (node: AnyNode) => string {
  /** A node's own text around its rewritten children. */
  function copied(node: AnyNode, inner: (child: AnyNode) => string = text): string {
    let [out, position] = ["", node.start];
    for (const child of childrenOf(node)) {
      if (child.start < position) continue; // The key of a shorthand property is its value over again.
      out += code.slice(position, child.start) + inner(child);
      position = child.end;
    }
    return out + code.slice(position, node.end);
  }

  /** The line breaks between two nodes, and then the second. */
  const after = (first: AnyNode, second: AnyNode): string =>
    "\n".repeat(lineCount(code.slice(first.end, second.start)) - 1) + text(second);

  function assignment(node: AssignmentExpression): string | undefined {
    const symbol = node.operator.slice(0, -1);
    if (!(symbol in BINARY)) return undefined;
    const [operator, right] = [`${RUNTIME}.binary["${symbol}"]`, after(node.left, node.right)];
    const { left } = node;
    if (
      left.type !== "MemberExpression" ||
      left.object.type === "Super" ||
      left.property.type === "PrivateIdentifier"
    ) {
      const isRepeatable = left.type !== "MemberExpression" || (!left.computed && !left.object.type.includes("Call"));
      return isRepeatable ? `${text(left)} = ${operator}(${text(left)}, ${right})` : undefined;
    }
    const key = left.computed ? `(${text(left.property)})` : JSON.stringify(text(left.property));
    return `${RUNTIME}.update(${text(left.object)}, ${key}, ${operator})(${right})`;
  }

  function replaced(node: AnyNode): string | undefined {
    const testing = (test: AnyNode | null | undefined): string =>
      copied(node, (child) => (child === test ? ` ${RUNTIME}.truth((${text(child)}))` : text(child)));
    switch (node.type) {
      case "BinaryExpression":
        if (!(node.operator in BINARY)) return undefined;
        return `${RUNTIME}.binary["${node.operator}"](${text(node.left)}, ${after(node.left, node.right)})`;
      case "UnaryExpression":
        if (!(node.operator in UNARY) || node.argument.type === "Literal") return undefined;
        return `${RUNTIME}.unary["${node.operator}"](${text(node.argument)})`;
      case "AssignmentExpression":
        return assignment(node);
      case "LogicalExpression":
        if (!(node.operator in LOGICAL)) return undefined;
        if (suspends(node.right)) return testing(node.left);
        return `${RUNTIME}.logical["${node.operator}"](${text(node.left)}, () => (${after(node.left, node.right)}))`;
      case "ConditionalExpression": {
        const { test, consequent, alternate } = node;
        if (suspends(consequent) || suspends(alternate)) return testing(test);
        return `${RUNTIME}.choose(${text(test)}, () => (${after(test, consequent)}), () => (${after(consequent, alternate)}))`;
      }
      case "IfStatement":
      case "WhileStatement":
      case "DoWhileStatement":
      case "ForStatement":
        return testing(node.test);
      case "AwaitExpression":
        return `await ${RUNTIME}.pause(${text(node.argument)})`;
      case "ImportExpression":
        return `${RUNTIME}.load(${childrenOf(node).map(text).join(", ")})`;
      case "MetaProperty":
        return node.meta.name === "import" ? `${RUNTIME}.meta` : undefined;
      default:
        return undefined;
    }
  }

  /** The space keeps a call apart from a keyword, as in `return-x`. */
  function text(node: AnyNode): string {
    const replacement = replaced(node);
    return replacement === undefined ? copied(node) : ` ${replacement}`;
  }

  return text;
}
