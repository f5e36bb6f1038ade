// Empty values for slots, and whether a form is complete.

import { given } from "../state/server";
import type { Comparison, Filling, Fillings, Form, Kind, Name, Slot, Value, Variant } from "../types";

/** `start` is a kind, or the name of a construct. */
export function blank(start: string, text = ""): Value {
  const kind = start as Kind;
  const value = { kind, text, parts: [], steps: [], flags: "" };
  const construct = given.language.constructs[start];
  if (construct)
    return {
      ...value,
      kind: "construct",
      text: start,
      parts: construct.starts_as.map((each) => blank(each)),
    };
  if (kind === "calculation") return { ...value, parts: [blank("field"), blank("number")], steps: ["*"] };
  if (kind === "comparison") return asValue(blankComparison());
  if (kind === "record") return { ...value, parts: [blank("text")], steps: [""] };
  if (kind === "boolean") return { ...value, text: text || "true" };
  if (kind === "name") return { ...value, text: text || "item" };
  return { ...value, isBlank: !text && !["null", "list", "discard"].includes(kind) };
}

export const asValue = ({ operator, operands, ignoring_case }: Comparison): Value => ({
  kind: "comparison",
  text: operator,
  parts: operands,
  steps: [],
  flags: ignoring_case ? "i" : "",
});

export const asComparison = ({ text, parts, flags }: Value): Comparison => ({
  operator: text,
  operands: parts,
  ignoring_case: flags.includes("i"),
});

export const literalKind = (type: string): Kind =>
  type === "number" || type === "boolean" || type === "regex" ? type : "text";

export function typeOf(value: Value | undefined, names: Name[]): string {
  const named = (isFunction: boolean) =>
    names.findLast((name) => name.label === value?.text && (name.kind === "function") === isFunction)?.type;
  if (value?.kind === "field") return named(false) ?? "any";
  if (value?.kind === "function")
    return named(true) ?? given.language.functions.find(({ name }) => name === value.text)?.type ?? "any";
  if (value?.kind === "construct") return given.language.constructs[value.text]?.type ?? "any";
  if (value?.kind === "comparison") return "boolean";
  if (value?.kind === "calculation")
    return value.steps.some((step) => step.includes(" ")) ? "moment" : "number";
  return value && value.kind in given.language.operators.byType ? value.kind : "any";
}

/** The kind of value to compare it with. As text, 1500 would not be 1500.00. */
export function literalFor(subject: Value | undefined, names: Name[]): Kind {
  const holdsAmounts = names.some((name) => name.holds_amounts && name.label === subject?.text);
  return subject?.kind === "field" && holdsAmounts ? "number" : literalKind(typeOf(subject, names));
}

export const operatorsFor = (type: string) =>
  given.language.operators.byType[type] ?? given.language.operators.byType.any ?? [];

/** The comparison with this subject and operator. It keeps what still fits of the old one. */
export function reshaped(old: Comparison, subject: Value, wanted: string, names: Name[]): Comparison {
  const type = typeOf(subject, names);
  const fitting = operatorsFor(type).map(([spelling]) => spelling);
  const isCondition =
    type === "boolean" && subject.kind === "construct" && old.operands[0]?.kind !== "construct";
  const operator = fitting.includes(wanted) && !isCondition ? wanted : (fitting[0] ?? wanted);
  const literal = literalFor(subject, names);
  const isAlike = literal === literalFor(old.operands[0], names) || (type === "any" && literal === "text");
  const [before, shape] = [
    given.language.operators.shapes[old.operator],
    given.language.operators.shapes[operator],
  ];
  const others = (shape?.takes ?? []).map((takes, at) => {
    const kept = isAlike ? old.operands[at + 1] : undefined;
    if (kept && before?.takes[at] === takes) return kept;
    if (takes === "regex") return blank("regex");
    const single =
      (kept?.kind === "list" ? kept.parts[0] : kept?.kind === "regex" ? undefined : kept) ?? blank(literal);
    return takes === "list" ? { ...blank("list"), parts: [single] } : single;
  });
  return { operator, operands: [subject, ...others], ignoring_case: old.ignoring_case && !!shape?.folds };
}

export const blankComparison = (): Comparison => ({
  operator: "==",
  operands: [blank("field"), blank("text")],
  ignoring_case: false,
});

/** `literal` is a value of the field in the data. */
export function comparing(field: string, literal: Value, names: Name[]): Comparison {
  const subject = blank("field", field);
  if (literal.kind === "null") return { ...blankComparison(), operator: "is null", operands: [subject] };
  const isNumber = literalFor(subject, names) === "number" && /^-?\d+(\.\d+)?$/.test(literal.text);
  return { ...blankComparison(), operands: [subject, isNumber ? blank("number", literal.text) : literal] };
}

export const blankRow = (slot: Slot): Filling[] => slot.columns.map(atFirst);

export const blankVariant = (slot: Slot, name: string): Variant => ({
  name,
  values: blankForm(slot.variants[name] as Form),
});

/** What a slot holds once it is shown. */
export function blankFor(slot: Slot): Filling {
  if (slot.default !== null) return slot.default as Filling;
  if (slot.control === "rows") return [blankRow(slot)];
  if (slot.control === "variant") return blankVariant(slot, Object.keys(slot.variants)[0] ?? "");
  if (slot.control === "value") return blank(slot.starts_as);
  if (slot.control === "ending") return blank("to");
  if (slot.control === "condition") return blankComparison();
  return slot.control === "choice" ? (slot.choices[0]?.[0] ?? "") : "";
}

const atFirst = (slot: Slot) => (slot.optional && slot.default === null ? null : blankFor(slot));

export const blankForm = (form: Form): Fillings =>
  Object.fromEntries(Object.entries(form.slots).map(([name, slot]) => [name, atFirst(slot)]));

const isWhole = (value: Value): boolean =>
  !value.isBlank && value.parts.every(isWhole) && !value.steps.includes("");

export const isWholeComparison = (comparison: Comparison) => comparison.operands.every(isWhole);

export function isFilled(slot: Slot, filling: Filling | undefined): boolean {
  if (slot.control === "choice") return true;
  if (!filling || (Array.isArray(filling) && !filling.length)) return slot.optional;
  if (typeof filling === "string") return true;
  if (Array.isArray(filling))
    return filling.every((row) => slot.columns.every((column, at) => isFilled(column, row[at])));
  if ("name" in filling)
    return Object.entries(slot.variants[filling.name]?.slots ?? {}).every(([name, inner]) =>
      isFilled(inner, filling.values[name] as Filling),
    );
  return "operands" in filling ? isWholeComparison(filling) : isWhole(filling);
}
