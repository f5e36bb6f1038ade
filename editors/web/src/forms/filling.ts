// Empty values for slots, and whether a form is complete.

import { given } from "../state/server";
import type { Comparison, Filling, Fillings, Form, Kind, Name, Slot, Value } from "../types";

export function blank(kind: Kind, text = ""): Value {
  const value = { kind, text, parts: [], steps: [], flags: "" };
  if (kind === "calculation") return { ...value, parts: [blank("field"), blank("number")], steps: ["*"] };
  if (kind === "boolean") return { ...value, text: text || "true" };
  return { ...value, isBlank: !text && !["null", "list", "discard"].includes(kind) };
}

export const literalKind = (type: string): Kind =>
  type === "number" || type === "boolean" || type === "regex" ? type : "text";

export function typeOf(value: Value | undefined, names: Name[]): string {
  if (value?.kind === "field") return names.findLast((name) => name.label === value.text)?.type ?? "any";
  if (value?.kind === "function")
    return given.language.functions.find(({ name }) => name === value.text)?.type ?? "any";
  if (value?.kind === "calculation")
    return value.steps.some((step) => step.includes(" ")) ? "moment" : "number";
  return value && value.kind in given.language.operators.byType ? value.kind : "any";
}

export const operatorsFor = (type: string) =>
  given.language.operators.byType[type] ?? given.language.operators.byType.any ?? [];

/** The comparison with this subject and operator. It keeps what still fits of the old one. */
export function reshaped(old: Comparison, subject: Value, wanted: string, names: Name[]): Comparison {
  const type = typeOf(subject, names);
  const fitting = operatorsFor(type).map(([spelling]) => spelling);
  const operator = fitting.includes(wanted) ? wanted : (fitting[0] ?? wanted);
  const isAlike = type === "any" || literalKind(type) === literalKind(typeOf(old.operands[0], names));
  const [before, shape] = [
    given.language.operators.shapes[old.operator],
    given.language.operators.shapes[operator],
  ];
  const others = (shape?.takes ?? []).map((takes, at) => {
    const kept = isAlike ? old.operands[at + 1] : undefined;
    if (kept && before?.takes[at] === takes) return kept;
    if (takes === "regex") return blank("regex");
    const single =
      (kept?.kind === "list" ? kept.parts[0] : kept?.kind === "regex" ? undefined : kept) ??
      blank(literalKind(type));
    return takes === "list" ? { ...blank("list"), parts: [single] } : single;
  });
  return { operator, operands: [subject, ...others], ignoring_case: old.ignoring_case && !!shape?.folds };
}

export const blankComparison = (): Comparison => ({
  operator: "==",
  operands: [blank("field"), blank("text")],
  ignoring_case: false,
});

export function comparing(field: string, value: string | null, names: Name[]): Comparison {
  const subject = blank("field", field);
  if (value === null) return { ...blankComparison(), operator: "is null", operands: [subject] };
  return { ...blankComparison(), operands: [subject, blank(literalKind(typeOf(subject, names)), value)] };
}

export function blankFor(slot: Slot): Filling {
  if (slot.control === "rows")
    return [slot.columns.map((column) => (column.optional ? null : blankFor(column)))];
  if (slot.control === "value") return blank(slot.starts_as);
  if (slot.control === "ending") return blank("to");
  if (slot.control === "condition") return blankComparison();
  return slot.control === "choice" ? (slot.choices[slot.optional ? 1 : 0]?.[0] ?? "") : "";
}

export const blankForm = (form: Form): Fillings =>
  Object.fromEntries(
    Object.entries(form.slots).map(([name, slot]) => [name, slot.optional ? null : blankFor(slot)]),
  );

const isWhole = (value: Value): boolean => !value.isBlank && value.parts.every(isWhole);

export const isWholeComparison = (comparison: Comparison) => comparison.operands.every(isWhole);

export function isFilled(slot: Slot, filling: Filling | undefined): boolean {
  if (slot.control === "choice") return true;
  if (!filling || (Array.isArray(filling) && !filling.length)) return slot.optional;
  if (Array.isArray(filling))
    return filling.every((row) => slot.columns.every((column, at) => isFilled(column, row[at])));
  return (
    typeof filling === "string" || ("operands" in filling ? isWholeComparison(filling) : isWhole(filling))
  );
}
