// A form's sentence, with a control for each of its slots.

import type { ComponentChildren } from "preact";
import { useContext } from "preact/hooks";
import { useAnswer } from "../state/answer";
import { columns, stamps, view } from "../state/session";
import type { Comparison, Filling, Fillings, Form, Kind, Slot, Value } from "../types";
import { ComparisonEditor } from "./ComparisonEditor";
import { Box, Choice, FieldChoice, Small } from "./controls";
import { blank, blankFor } from "./filling";
import type { OnChange } from "./pending";
import { Scope, useNames } from "./scope";
import { ValueEditor } from "./ValueEditor";

const ENDINGS = [
  ["to", "send to"],
  ["discard", "discard"],
  ["reject", "reject with"],
];

interface Props {
  form: Form;
  values: Fillings;
  onChange: OnChange<Fillings>;
  /** Stands in the place of the slot `condition`. */
  condition?: ComponentChildren;
}

export function Sentence({ form, values, onChange, condition }: Props) {
  const pieces = form.sentence.split(/\{(\w+)\}/).map((piece, at) => {
    const slot = at % 2 ? form.slots[piece] : undefined;
    if (!slot) return piece.trim() && <span class={at ? "words" : "words lead"}>{piece.trim()}</span>;
    if (slot.control === "condition" && condition) return condition;
    const change: OnChange<Filling> = (next, isFinal) => onChange({ ...values, [piece]: next }, isFinal);
    return <Optional key={piece} slot={slot} value={values[piece] ?? null} onChange={change} />;
  });
  return <span class="sentence">{pieces}</span>;
}

interface SlotProps {
  slot: Slot;
  value: Filling;
  onChange: OnChange<Filling>;
}

/** An empty optional slot is a link that brings it out. */
function Optional({ slot, value, onChange }: SlotProps) {
  if (
    slot.optional &&
    (value === null || (Array.isArray(value) && !value.length) || (slot.control === "choice" && !value))
  ) {
    return (
      <button
        type="button"
        class="plain more"
        onClick={() => onChange(blankFor(slot), slot.control === "choice")}
      >
        + {slot.control === "choice" ? slot.label : slot.lead}
      </button>
    );
  }
  return (
    <>
      {slot.lead && <span class="words">{slot.lead}</span>}
      <Control slot={slot} value={value} onChange={onChange} />
      {slot.optional && slot.control === "value" && (
        <Small label={`Remove ${slot.label}`} onClick={() => onChange(null, true)}>
          ×
        </Small>
      )}
    </>
  );
}

function Control({ slot, value, onChange }: SlotProps) {
  const scope = useContext(Scope);
  const fields = useNames().filter((name) => name.kind === "field");
  const tables = useAnswer(
    "files",
    slot.control === "table" ? {} : null,
    slot.control === "table" && stamps.value,
  ).answer?.tables;
  const own = { label: slot.label, value: typeof value === "string" ? value : "", onChange };
  const plainly = (texts: string[]) => texts.map((text) => [text, text]);
  switch (slot.control) {
    case "field":
      return <FieldChoice {...own} onlyFields />;
    case "target":
      return (
        <Box
          {...own}
          class="field"
          suggestions={[...new Set([...fields.map((name) => name.label), ...columns.value])]}
        />
      );
    case "port":
      return <Box {...own} class="port" suggestions={view.value?.ports} />;
    case "choice":
      return <Choice {...own} choices={slot.choices} />;
    case "table":
      return <Choice {...own} choices={plainly(tables ?? [])} />;
    case "column":
      return <Choice {...own} class="field" choices={plainly(scope.columns)} />;
    case "value":
      return <ValueEditor label={slot.label} value={value as Value} onChange={onChange} />;
    case "condition":
      return <ComparisonEditor value={value as Comparison} onChange={onChange} />;
    case "ending":
      return <Ending value={value as Value} onChange={onChange} />;
    case "rows":
      return <Rows slot={slot} value={value} onChange={onChange} />;
    default:
      return <Box {...own} />;
  }
}

function Ending({ value, onChange }: { value: Value; onChange: OnChange<Value> }) {
  const isPort = value.kind === "to";
  return (
    <span class="ending">
      <Choice
        label="what happens"
        value={value.kind}
        choices={ENDINGS}
        onChange={(kind) => onChange(blank(kind as Kind), true)}
      />
      {value.kind !== "discard" && (
        <Box
          class={isPort ? "port" : ""}
          label={isPort ? "the port" : "the message"}
          value={value.text}
          suggestions={isPort ? view.value?.ports : undefined}
          onChange={(text, isFinal) => onChange(blank(value.kind, text), isFinal)}
        />
      )}
    </span>
  );
}

function Rows({ slot, value, onChange }: SlotProps) {
  const rows = value as Filling[][];
  return (
    <span class="parts">
      {rows.map((row, at) => (
        <span class="part" key={at}>
          {slot.columns.map((column, place) => (
            <Optional
              key={column.label}
              slot={column}
              value={row[place] ?? null}
              onChange={(next, isFinal) => onChange(rows.with(at, row.with(place, next)), isFinal)}
            />
          ))}
          {(slot.optional || rows.length > 1) && (
            <Small label={`Remove from ${slot.label}`} onClick={() => onChange(rows.toSpliced(at, 1), true)}>
              ×
            </Small>
          )}
        </span>
      ))}
      <Small
        label={`Add to ${slot.label}`}
        onClick={() => onChange([...rows, ...(blankFor(slot) as Filling[][])], true)}
      >
        +
      </Small>
    </span>
  );
}
