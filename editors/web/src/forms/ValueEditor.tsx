// A value: a literal, a field, a list, a calculation, a function's result, a construct or a formula.

import { type Item, Menu } from "../shell/Menu";
import { given } from "../state/server";
import type { FunctionInfo, Kind, Value } from "../types";
import { figure } from "../words";
import { ComparisonEditor } from "./ComparisonEditor";
import { ConstructEditor, RecordEditor } from "./ConstructEditor";
import { Box, Choice, FieldChoice, Small } from "./controls";
import { asComparison, asValue, blank, literalKind } from "./filling";
import type { OnChange } from "./pending";
import { useNames } from "./scope";

const MOST_ITEMS = 40;

const KINDS: [Kind, string, string][] = [
  ["text", "Text or a date", "abc"],
  ["number", "A number", "123"],
  ["boolean", "True or false", "y/n"],
  ["null", "No value", "∅"],
  ["field", "A field, a parameter or now", "▤"],
  ["calculation", "A calculation", "±"],
  ["function", "A function", "fx"],
  ["comparison", "A condition", "?"],
  ["list", "A list", "[ ]"],
  ["record", "A record", "{ }"],
  ["regex", "A regex", ".*"],
  ["formula", "A formula, typed", "="],
];
// An empty box is one that is still to be filled in, and no box takes a tab or a line break.
const UNTYPABLE = new Map([
  ["", "empty text"],
  ["\t", "a tab"],
  ["\n", "a line break"],
]);
const HINTS: Record<string, string> = { date: "2026-03-05", moment: "2026-03-05T09:00:00Z" };

interface Props {
  label: string;
  value: Value;
  onChange: OnChange<Value>;
  /** Of what it is compared with. */
  type?: string;
  valuesOf?: string;
  /** The only ones that it can have, if there are any. */
  kinds?: Kind[];
}

function converted(value: Value, kind: Kind): Value {
  const fresh = blank(
    kind,
    [value.kind, kind].every((each) => each === "text" || each === "number") ? value.text : "",
  );
  if (kind === "comparison" && value.kind === "field") return { ...fresh, parts: fresh.parts.with(0, value) };
  if (kind === "list") return { ...fresh, parts: [value] };
  if (kind === "calculation" && value.kind !== "text") return { ...fresh, parts: [value, blank("number")] };
  return kind === "function" && value.kind === "field" ? { ...fresh, parts: [value] } : fresh;
}

/** A group of constructs has one entry, which starts as the first of them. */
function constructItems(value: Value, change: (next: Value) => void): Item[] {
  const items = new Map<string, Item>();
  for (const [name, { label, group }] of Object.entries(given.language.constructs)) {
    const fresh = blank(name);
    const at = fresh.parts.findIndex((part) => part.kind === value.kind);
    const act = () => change(at < 0 ? fresh : { ...fresh, parts: fresh.parts.with(at, value) });
    if (!items.has(group || label)) items.set(group || label, { label: group || label, section: 2, act });
  }
  return [...items.values()];
}

export function ValueEditor(props: Props) {
  const { label, value, onChange, kinds = [] } = props;
  const change = (next: Value) => onChange(next, true);
  const allows = (kind: Kind) => !kinds.length || kinds.includes(kind);
  const isUntypable = value.kind === "text" && !value.isBlank && UNTYPABLE.has(value.text);
  const items = (): Item[] => [
    ...KINDS.filter(([kind]) => allows(kind)).map(([kind, name, keys]) => ({
      label: name,
      keys,
      section: 0,
      act: () => (isUntypable ? change(blank(kind)) : kind !== value.kind && change(converted(value, kind))),
    })),
    ...[...(allows("text") ? UNTYPABLE : [])].map(([text, name]) => ({
      label: name.replace(/^./, (first) => first.toUpperCase()),
      section: 1,
      act: () => change({ ...blank("text", text), isBlank: false }),
    })),
    ...(allows("construct") ? constructItems(value, change) : []),
  ];
  const isFixed = kinds.length === 1 && kinds[0] === value.kind && !allows("text");
  return (
    <span class={`value is-${value.kind}`}>
      {!isFixed && (
        <Menu class="kind" label={`Kind of ${label}`} items={items}>
          <span data-glyph={KINDS.find(([kind]) => kind === value.kind)?.[2] ?? "…"} />
        </Menu>
      )}
      <Content {...props} />
    </span>
  );
}

function Content(props: Props) {
  const { label, value, onChange, type, valuesOf } = props;
  const own = {
    label,
    value: value.text,
    onChange: (text: string, isFinal: boolean) => onChange({ ...value, text, isBlank: !text }, isFinal),
  };
  switch (value.kind) {
    case "field":
      return <FieldChoice {...own} />;
    case "boolean":
      return (
        <Choice
          {...own}
          choices={[
            ["true", "true"],
            ["false", "false"],
          ]}
        />
      );
    case "null":
      return <i>no value</i>;
    case "formula":
      return (
        <textarea
          aria-label={label}
          rows={1}
          spellcheck={false}
          value={value.text}
          onInput={(event) => own.onChange(event.currentTarget.value, false)}
          onChange={(event) => own.onChange(event.currentTarget.value, true)}
        />
      );
    case "regex": {
      const folds = value.flags.includes("i");
      const flags = folds ? value.flags.replace("i", "") : `${value.flags}i`;
      return (
        <>
          <Box {...own} class="code" />
          {folds && <CaseToggle isOn onChange={() => onChange({ ...value, flags }, true)} />}
        </>
      );
    }
    case "comparison":
      return (
        <span class="parts">
          <ComparisonEditor
            value={asComparison(value)}
            onChange={(next, isFinal) => onChange(asValue(next), isFinal)}
          />
        </span>
      );
    case "construct":
      return <ConstructEditor {...props} />;
    case "record":
      return <RecordEditor {...props} />;
    case "list":
    case "calculation":
    case "function":
      return <Parts {...props} />;
    default:
      if (value.kind === "text" && !value.isBlank && UNTYPABLE.has(value.text))
        return <i>{UNTYPABLE.get(value.text)}</i>;
      return <Box {...own} hint={HINTS[type ?? ""]} valuesOf={valuesOf} />;
  }
}

export function CaseToggle({ isOn, onChange }: { isOn: boolean; onChange: () => void }) {
  return (
    <button
      type="button"
      class="small toggle"
      aria-pressed={isOn}
      aria-label="Ignoring case"
      title="Ignoring case"
      onClick={onChange}
    >
      Aa
    </button>
  );
}

/** Those of the rules' own come first, as they hide a built-in one of the same name. */
function useFunctions(): FunctionInfo[] {
  const own = useNames()
    .filter(({ kind }) => kind === "function")
    .map(({ label, parameters, type }) => ({
      name: label,
      parameters,
      type,
      optional: [],
      repeats: false,
      takes: [],
      help: "",
    }));
  return [...own, ...given.language.functions.filter(({ name }) => !own.some((each) => each.name === name))];
}

function Parts({ label, value, onChange, type, valuesOf }: Props) {
  const { parts, steps, kind } = value;
  const functions = useFunctions();
  const info = kind === "function" ? functions.find(({ name }) => name === value.text) : undefined;
  const argumentAt = (takes: string[], at: number) =>
    at ? blank(literalKind(takes[at] ?? takes.at(-1) ?? "")) : blank("field");
  const parameters = info ? [...info.parameters, ...info.optional] : [];
  const least = kind === "calculation" ? 1 : (info?.parameters.length ?? 0);
  const canGrow =
    kind !== "function" || (info ? info.repeats || parts.length < parameters.length : !!value.text);

  function choose(name: string) {
    const next = functions.find((each) => each.name === name);
    const own = next?.parameters.map((_, at) => (at === 0 && parts[0]) || argumentAt(next.takes, at)) ?? [];
    onChange({ ...value, text: name, isBlank: false, parts: own }, true);
  }

  function grow() {
    const last = parts.at(-1)?.kind ?? literalKind(type ?? "");
    const part = info ? argumentAt(info.takes, parts.length) : blank(kind === "list" ? last : "number");
    onChange(
      { ...value, parts: [...parts, part], steps: kind === "calculation" ? [...steps, "+"] : [] },
      true,
    );
  }

  function remove(at: number) {
    const next = { ...value, parts: parts.toSpliced(at, 1), steps: steps.toSpliced(Math.max(at - 1, 0), 1) };
    onChange(kind === "calculation" && next.parts.length === 1 ? (next.parts[0] as Value) : next, true);
  }

  return (
    <span class="parts">
      {kind === "function" && (
        <Choice
          label="function"
          title={info?.help}
          value={value.text}
          choices={functions.map(({ name }) => [name, name])}
          onChange={choose}
        />
      )}
      {parts.slice(0, MOST_ITEMS).map((part, at) => (
        <span class="part" key={at}>
          {kind === "calculation" && at > 0 && (
            <Choice
              label="operation"
              value={steps[at - 1] ?? ""}
              choices={given.language.steps}
              onChange={(step) => onChange({ ...value, steps: steps.with(at - 1, step) }, true)}
            />
          )}
          <ValueEditor
            label={parameters[at] ?? `${label} ${at + 1}`}
            value={part}
            type={kind === "list" ? type : undefined}
            valuesOf={kind === "list" ? valuesOf : undefined}
            onChange={(next, isFinal) => onChange({ ...value, parts: parts.with(at, next) }, isFinal)}
          />
          {at >= least && (
            <Small label="Remove this value" onClick={() => remove(at)}>
              ×
            </Small>
          )}
        </span>
      ))}
      {parts.length > MOST_ITEMS && <i>and {figure(parts.length - MOST_ITEMS)} more, in the text</i>}
      {canGrow && parts.length < MOST_ITEMS && (
        <Small label="Add a value" onClick={grow}>
          +
        </Small>
      )}
    </span>
  );
}
