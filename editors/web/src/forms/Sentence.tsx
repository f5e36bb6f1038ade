// A form's sentence, with a control for each of its slots.

import type { ComponentChildren } from "preact";
import { useContext } from "preact/hooks";
import { useAnswer } from "../state/answer";
import { columns, stamps, view } from "../state/session";
import type { Comparison, Filling, Fillings, Form, Slot, Value, Variant } from "../types";
import { ComparisonEditor } from "./ComparisonEditor";
import { Box, Choice, FieldChoice, OpenChoice, Small } from "./controls";
import { blank, blankFor, blankRow, blankVariant, literalKind } from "./filling";
import type { OnChange } from "./pending";
import { localName, Scope, useNames } from "./scope";
import { ValueEditor } from "./ValueEditor";

const ENDINGS = [
  ["to", "send to"],
  ["discard", "discard"],
  ["reject", "reject with"],
];

const plainly = (texts: string[] = []) => texts.map((text) => [text, text]);

interface Props {
  form: Form;
  values: Fillings;
  onChange: OnChange<Fillings>;
  /** Stands in the place of the slot `condition`. */
  condition?: ComponentChildren;
}

export function Sentence(props: Props) {
  const { form, values } = props;
  const around = useContext(Scope);
  const [parameters] = Object.keys(form.slots).filter(
    (name) => form.slots[name]?.columns[0]?.control === "parameter",
  );
  const rows = ((parameters && values[parameters]) || []) as [string, string | null][];
  const own = [
    ...form.brings.map((name) => localName(name)),
    ...rows.filter(([name]) => name).map(([name, type]) => localName(name, type ?? "any")),
  ];
  const table = form.slots.table ? String(values.table ?? "") : around.table;
  return (
    <Scope.Provider value={{ ...around, own, table, hidesFields: !!parameters }}>
      <Pieces {...props} leads />
    </Scope.Provider>
  );
}

function Pieces({ form, values, onChange, condition, leads }: Props & { leads?: boolean }) {
  const pieces = form.sentence.split(/\{(\w+)\}|(?<=\})\n/).map((piece, at) => {
    if (piece === undefined) return <span class="line-break" />;
    const slot = at % 2 ? form.slots[piece] : undefined;
    if (!slot)
      return piece.trim() && <span class={leads && !at ? "words lead" : "words"}>{piece.trim()}</span>;
    if (slot.control === "condition" && condition) return condition;
    const change: OnChange<Filling> = (next, isFinal) => onChange({ ...values, [piece]: next }, isFinal);
    const typed = slot.typed_by ? { ...slot, starts_as: literalKind(String(values[slot.typed_by])) } : slot;
    return <Optional key={piece} slot={typed} value={values[piece] ?? null} onChange={change} />;
  });
  return <span class="sentence">{pieces}</span>;
}

interface SlotProps {
  slot: Slot;
  value: Filling;
  onChange: OnChange<Filling>;
}

/** An empty optional slot is a link that brings it out. */
function Optional(props: SlotProps) {
  const { slot, value, onChange } = props;
  if (slot.control === "sheet") return <SheetChoice {...props} />;
  const isChoice = slot.control === "choice";
  if (slot.optional && (value === null || (Array.isArray(value) && !value.length) || (isChoice && !value))) {
    return (
      <button type="button" class="plain more" onClick={() => onChange(blankFor(slot), isChoice)}>
        + {slot.lead} {slot.choices.length === 1 && slot.choices[0]?.[1]}
      </button>
    );
  }
  return (
    <>
      {slot.lead && <span class="words">{slot.lead}</span>}
      <Control {...props} />
      {slot.optional && slot.control !== "rows" && (
        <Small label={`Remove ${slot.label}`} onClick={() => onChange(null, true)}>
          ×
        </Small>
      )}
    </>
  );
}

function Control(props: SlotProps) {
  const { slot, value, onChange } = props;
  const scope = useContext(Scope);
  const fields = useNames().filter((name) => name.kind === "field");
  const isFile = slot.control === "table" || slot.control === "rules";
  const files = useAnswer("files", isFile ? {} : null, isFile && stamps.value).answer;
  const own = { label: slot.label, value: typeof value === "string" ? value : "", onChange };
  switch (slot.control) {
    case "field":
      return <FieldChoice {...own} kinds={["field"]} />;
    case "selector":
      return <FieldChoice {...own} kinds={["field", "items"]} />;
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
    case "output":
      return <Choice {...own} class="port" choices={[...plainly(view.value?.ports), ...slot.choices]} />;
    case "choice":
      if (slot.choices.length === 1) return <span class="words">{slot.choices[0]?.[1]}</span>;
      return <Choice {...own} choices={slot.choices} />;
    case "text":
      return slot.choices.length ? <OpenChoice {...own} choices={slot.choices} /> : <Box {...own} />;
    case "zone":
      return <OpenChoice {...own} choices={zones()} />;
    case "table":
      return <Choice {...own} choices={plainly(files?.tables)} />;
    case "rules":
      return <Choice {...own} choices={plainly(files?.includes)} />;
    case "column":
      return <Choice {...own} class="field" choices={plainly(scope.columns)} />;
    case "value":
      return <ValueSlot {...props} />;
    case "hierarchy":
      return <FieldChoice {...own} kinds={["function"]} />;
    case "condition":
      return <ComparisonEditor value={value as Comparison} onChange={onChange} />;
    case "ending":
      return <Ending value={value as Value} onChange={onChange} />;
    case "rows":
      return <Rows {...props} />;
    case "variant":
      return <Variants {...props} />;
    default:
      return <Box {...own} />;
  }
}

function ValueSlot({ slot, value, onChange }: SlotProps) {
  const own = value as Value;
  return (
    <>
      <ValueEditor label={slot.label} value={own} kinds={slot.kinds} onChange={onChange} />
      {slot.offers_empty && own.kind === "text" && own.isBlank && (
        <button type="button" class="plain more" onClick={() => onChange({ ...own, isBlank: false }, true)}>
          or empty text
        </button>
      )}
    </>
  );
}

export const ownZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

const zones = () => plainly([...new Set([ownZone(), "UTC", ...Intl.supportedValuesOf("timeZone")])]);

/** Where it is optional, it appears by itself for a workbook with several sheets. */
function SheetChoice({ slot, value, onChange }: SlotProps) {
  const { table } = useContext(Scope);
  const sheets = useAnswer("sheets", table === "" ? null : { table }, stamps.value).answer ?? [];
  if (slot.optional && !value && sheets.length < 2) return null;
  const none = slot.optional ? [["", "that has the columns"]] : [];
  const own = { label: slot.label, value: String(value ?? ""), onChange };
  return (
    <>
      {slot.lead && <span class="words">{slot.lead}</span>}
      {sheets.length ? <Choice {...own} choices={[...none, ...plainly(sheets)]} /> : <Box {...own} />}
    </>
  );
}

function Ending({ value, onChange }: { value: Value; onChange: OnChange<Value> }) {
  const isPort = value.kind === "to";
  return (
    <span class="ending">
      <Choice
        label="what happens"
        value={value.kind}
        choices={ENDINGS}
        onChange={(kind) => onChange(blank(kind), true)}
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

function Variants({ slot, value, onChange }: SlotProps) {
  const { name, values } = value as Variant;
  const form = slot.variants[name] as Form;

  function choose(next: string) {
    const fresh = blankVariant(slot, next);
    const isAlike = (key: string) =>
      JSON.stringify(form.slots[key]) === JSON.stringify(slot.variants[next]?.slots[key]);
    const kept = Object.entries(values).filter(([key]) => isAlike(key));
    onChange({ ...fresh, values: { ...fresh.values, ...Object.fromEntries(kept) } }, true);
  }

  return (
    <>
      <Choice
        class="operator"
        label={slot.label}
        value={name}
        choices={Object.entries(slot.variants).map(([each, { label }]) => [each, label])}
        onChange={choose}
      />
      <Pieces
        key={name}
        form={form}
        values={values as Fillings}
        onChange={(next, isFinal) => onChange({ name, values: next }, isFinal)}
      />
    </>
  );
}

const loosely = (name: string) => name.toLowerCase().replace(/[\s_-]/g, "");

function Rows({ slot, value, onChange }: SlotProps) {
  const rows = value as Filling[][];
  const names = useNames();

  /** A column of a table is most often compared with the field of its name. */
  function changed(row: Filling[], place: number, next: Filling): Filling[] {
    const isOpen = slot.implies_field && place === 0 && (row.at(-1) as Value).isBlank;
    const twin =
      isOpen && names.find(({ kind, label }) => kind === "field" && loosely(label) === loosely(String(next)));
    return (twin ? row.with(-1, blank("field", twin.label)) : row).with(place, next);
  }

  return (
    <span class="parts">
      {rows.map((row, at) => (
        <span class="part" key={at}>
          {slot.columns.map((column, place) => (
            <Optional
              key={column.label}
              slot={column}
              value={row[place] ?? null}
              onChange={(next, isFinal) => onChange(rows.with(at, changed(row, place, next)), isFinal)}
            />
          ))}
          {(slot.optional || rows.length > 1) && (
            <Small label={`Remove from ${slot.label}`} onClick={() => onChange(rows.toSpliced(at, 1), true)}>
              ×
            </Small>
          )}
        </span>
      ))}
      <Small label={`Add to ${slot.label}`} onClick={() => onChange([...rows, blankRow(slot)], true)}>
        +
      </Small>
    </span>
  );
}
