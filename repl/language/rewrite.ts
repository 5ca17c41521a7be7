/** Rewrites operators and subscripts as calls, since JavaScript cannot overload them. Line numbers stay as they are. */
import type {
  AnyNode,
  AssignmentExpression,
  BinaryExpression,
  CallExpression,
  MemberExpression,
  UpdateExpression,
} from "acorn";
import { isMatrixProduct } from "./notation.js";
import { BINARY, LOGICAL, UNARY } from "./operators.js";
import { RUNTIME } from "./runtime.js";

const isNode = (x: unknown): x is AnyNode => typeof x === "object" && x !== null && "type" in x && "start" in x;

export const childrenOf = (node: AnyNode): AnyNode[] =>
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

export const unbracketed = (node: AnyNode): AnyNode =>
  node.type === "ParenthesizedExpression" ? unbracketed(node.expression) : node;

/** The source of the key in `object.key` or `object[key]`, as a value. */
export const keyOf = ({ property, computed }: MemberExpression, text: (node: AnyNode) => string): string =>
  computed ? `(${text(property)})` : JSON.stringify(text(property));

/** Brackets around a name are as good as a dot. */
const isNamed = ({ property, computed }: MemberExpression): boolean =>
  !computed || (property.type === "Literal" && typeof property.value === "string");

/** Whether a node is of a kind that ends in a semicolon, written or not. */
function takesSemicolon(node: AnyNode, parent: AnyNode): boolean {
  if (node.type === "VariableDeclaration")
    return !parent.type.startsWith("For") || ("body" in parent && parent.body === node);
  return ["ExpressionStatement", "ReturnStatement", "ThrowStatement", "PropertyDefinition"].includes(node.type);
}

/** The children that a node writes to, and those that it calls with their object as `this`. Neither is read as a value. */
function referencesIn(node: AnyNode): [use: "write" | "call", children: readonly (AnyNode | null)[]] {
  switch (node.type) {
    case "AssignmentExpression":
    case "AssignmentPattern":
    case "ForInStatement":
    case "ForOfStatement":
      return ["write", [node.left]];
    case "ArrayPattern":
      return ["write", node.elements];
    case "ObjectPattern":
      return ["write", node.properties.map((each) => (each.type === "Property" ? each.value : null))];
    case "RestElement":
      return ["write", [node.argument]];
    case "UnaryExpression":
      return ["call", node.operator === "delete" ? [node.argument] : []];
    case "CallExpression":
      return ["call", [node.callee]];
    default:
      return ["call", node.type === "TaggedTemplateExpression" ? [node.tag] : []];
  }
}

/** The nearest link of a chain, from this one back, whose `?.` may skip it. */
function optionalLinkOf(node: AnyNode): MemberExpression | CallExpression | undefined {
  if (node.type !== "MemberExpression" && node.type !== "CallExpression") return undefined;
  return node.optional ? node : optionalLinkOf(node.type === "MemberExpression" ? node.object : node.callee);
}

/** The variable for what stands before a `?.`, once that is known to be there. */
const PRESENT = `${RUNTIME}$present`;

const lineCount = (text: string): number => text.split("\n").length;

/** Gives the rewritten source of any node in `code`. */
export function rewriterOf(code: string): (node: AnyNode) => string {
  const uses = new Map<AnyNode, "write" | "call">();
  const present = new Set<AnyNode>();

  /** A node's own text around its rewritten children. */
  function copied(node: AnyNode, inner: (child: AnyNode) => string = text): string {
    let [out, position] = ["", node.start];
    for (const child of childrenOf(node)) {
      if (child.start < position) continue; // The key of a shorthand property is its value over again.
      out += code.slice(position, child.start) + inner(child);
      // A rewritten line ends in a bracket, and so might join the next where the written one could not.
      if (takesSemicolon(child, node) && code[child.end - 1] !== ";") out += ";";
      position = child.end;
    }
    return out + code.slice(position, node.end);
  }

  const lineBreaks = (from: number, to: number): string => "\n".repeat(lineCount(code.slice(from, to)) - 1);

  /** The line breaks between two nodes, and then the second. */
  const after = (first: AnyNode, second: AnyNode): string => lineBreaks(first.end, second.start) + text(second);

  const operatorOf = ({ left, right, operator }: BinaryExpression | AssignmentExpression): string =>
    isMatrixProduct(code.slice(left.end, right.start)) ? operator.replace("%", "@") : operator;

  /** The object of a member that is written to. */
  const ownerOf = (target: MemberExpression): string =>
    isNamed(target) ? text(target.object) : ` ${RUNTIME}.writable(${text(target.object)})`;

  function subscript(node: MemberExpression): string | undefined {
    const [object, property] = [node.object, unbracketed(node.property)]; // As in NumPy, `x[(i, j)]` is `x[i, j]`.
    if (!node.computed || object.type === "Super" || uses.get(node) === "call") return undefined;
    const keys = after(object, property) + lineBreaks(property.end, node.end);
    if (uses.has(node))
      return isNamed(node) ? undefined : ` ${RUNTIME}.writable(${text(object)}, (${keys}))[${RUNTIME}.writtenKey()]`;
    const link = optionalLinkOf(node);
    if (!link || (link.type === "MemberExpression" && present.has(link.object)))
      return `${RUNTIME}.index(${text(object)}, ${keys})`;
    if (link === node || link.type === "CallExpression" || suspends(node))
      return `${RUNTIME}.indexer(${text(object)})?.(${keys})`;
    // In `a?.b[0]` a missing `a` ends the chain, and a missing `b` throws.
    const start = text(link.object);
    present.add(link.object);
    const rest = text(object);
    present.delete(link.object);
    return `${RUNTIME}.chained(${start})?.((${PRESENT}) => ${RUNTIME}.index(${rest}, ${keys}))`;
  }

  /** Private names and `super` can be written only in place, so the code itself says how to read and write. */
  function placeOf(target: AnyNode): string {
    const made = (object: string, key: string, access: string): string =>
      `${RUNTIME}.place(${object}, ${key}, ($o, $k) => ${access}, ($o, $k, $v) => ${access} = $v)`;
    if (target.type !== "MemberExpression") return made("0", "0", text(target));
    const { object, property } = target;
    if (property.type === "PrivateIdentifier") return made(text(object), "0", `$o.${text(property)}`);
    const key = keyOf(target, text);
    return object.type === "Super" ? made("0", key, "super[$k]") : made(ownerOf(target), key, "$o[$k]");
  }

  function assignment(node: AssignmentExpression): string | undefined {
    const symbol = operatorOf(node).slice(0, -1);
    const [target, right] = [unbracketed(node.left), (): string => after(node.left, node.right)];
    if (symbol in LOGICAL && !suspends(node.right)) {
      return `${placeOf(target)}.updateUnless(${RUNTIME}.logical["${symbol}"], () => (${right()}))`;
    }
    if (!(symbol in BINARY)) return undefined;
    const operator = `${RUNTIME}.binary["${symbol}"]`;
    if (target.type === "Identifier") return `${target.name} = ${operator}(${target.name}, ${right()})`;
    return `${placeOf(target)}.update(${operator}, ${right()})`;
  }

  /** `++` and `--` stay JavaScript's, once their operand is checked. */
  function counting({ operator, prefix, argument }: UpdateExpression): string {
    const target = unbracketed(argument);
    const counted = (name: string): string => (prefix ? operator + name : name + operator);
    if (target.type !== "Identifier") return `${placeOf(target)}.count("${operator}", ($v) => [${counted("$v")}, $v])`;
    return `(${RUNTIME}.checked("${operator}", ${target.name}), ${counted(target.name)})`;
  }

  function replaced(node: AnyNode): string | undefined {
    const testing = (test: AnyNode | null | undefined): string =>
      copied(node, (child) => (child === test ? ` ${RUNTIME}.truth((${text(child)}))` : text(child)));
    switch (node.type) {
      case "BinaryExpression":
        if (!(node.operator in BINARY)) return undefined;
        return `${RUNTIME}.binary["${operatorOf(node)}"](${text(node.left)}, ${after(node.left, node.right)})`;
      case "UnaryExpression":
        if (!(node.operator in UNARY) || node.argument.type === "Literal") return undefined;
        return `${RUNTIME}.unary["${node.operator}"](${text(node.argument)})`;
      case "MemberExpression":
        return subscript(node);
      case "NewExpression": // Otherwise a call within the callee would take the `new` for its own.
        return copied(node, (child) => (child === node.callee ? `(${text(child)})` : text(child)));
      case "UpdateExpression":
        return counting(node);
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
      case "SwitchCase":
        return testing(node.test);
      case "SwitchStatement":
        return testing(node.discriminant);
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
    if (present.has(node)) return PRESENT;
    const [use, children] = referencesIn(node);
    for (const child of children) {
      const reference = child && unbracketed(child);
      if (reference) uses.set(reference.type === "ChainExpression" ? reference.expression : reference, use);
    }
    const replacement = replaced(node);
    return replacement === undefined ? copied(node) : ` ${replacement}`;
  }

  return text;
}
