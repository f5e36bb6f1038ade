// A value: a literal, a field, a list, a calculation, a function's result or a formula.

import { Menu } from "../shell/Menu";
import { given } from "../state/server";
import type { Kind, Value } from "../types";
import { figure } from "../words";
import { Box, Choice, FieldChoice, Small } from "./controls";
import { blank, literalKind } from "./filling";
import type { OnChange } from "./pending";

const MOST_ITEMS = 40;

const KINDS: [Kind, string, string][] = [
  ["text", "Text or a date", "abc"],
  ["number", "A number", "123"],
  ["boolean", "True or false", "y/n"],
  ["null", "No value", "∅"],
  ["field", "A field, a parameter or now", "▤"],
  ["calculation", "A calculation", "±"],
  ["function", "A function", "fx"],
  ["list", "A list", "[ ]"],
  ["regex", "A regex", ".*"],
  ["formula", "A formula, typed", "="],
];
const HINTS: Record<string, string> = { date: "2026-03-05", moment: "2026-03-05T09:00:00Z" };

interface Props {
  label: string;
  value: Value;
  onChange: OnChange<Value>;
  /** Of what it is compared with. */
  type?: string;
  valuesOf?: string;
}

function converted(value: Value, kind: Kind): Value {
  const fresh = blank(
    kind,
    [value.kind, kind].every((each) => each === "text" || each === "number") ? value.text : "",
  );
  if (kind === "list") return { ...fresh, parts: [value] };
  if (kind === "calculation" && value.kind !== "text") return { ...fresh, parts: [value, blank("number")] };
  return kind === "function" && value.kind === "field" ? { ...fresh, parts: [value] } : fresh;
}

export function ValueEditor(props: Props) {
  const { label, value, onChange } = props;
  const items = () =>
    KINDS.map(([kind, name, keys]) => ({
      label: name,
      keys,
      act: () => kind !== value.kind && onChange(converted(value, kind), true),
    }));
  return (
    <span class={`value is-${value.kind}`}>
      <Menu class="kind" label={`Kind of ${label}`} items={items}>
        <span data-glyph={KINDS.find(([kind]) => kind === value.kind)?.[2]} />
      </Menu>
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
    case "list":
    case "calculation":
    case "function":
      return <Parts {...props} />;
    default:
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

function Parts({ label, value, onChange, type, valuesOf }: Props) {
  const { parts, steps, kind } = value;
  const { functions } = given.language;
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
