// The values that hold others in a sentence, such as "if … then … otherwise …", and records.

import { useContext } from "preact/hooks";
import { given } from "../state/server";
import type { Construct, Value } from "../types";
import { Box, Choice, Small } from "./controls";
import { blank } from "./filling";
import type { OnChange } from "./pending";
import { localName, Scope, useNames } from "./scope";
import { ValueEditor } from "./ValueEditor";

interface Props {
  label: string;
  value: Value;
  onChange: OnChange<Value>;
}

/** Inside a loop, its item and the item's fields are in reach too. */
function useInnerScope([item, list]: Value[]) {
  const [around, names] = [useContext(Scope), useNames()];
  if (item?.kind !== "name") return around;
  const start = [`${list?.text}[*].`, `\`${list?.text}\`[*].`];
  const fields = names.flatMap(({ label, type }) => {
    const own = start.find((each) => label.startsWith(each));
    const rest = own && label.slice(own.length);
    return rest && !rest.includes("[*]") ? [localName(`${item.text}.${rest}`, type)] : [];
  });
  return { ...around, own: [...(around.own ?? []), localName(item.text), ...fields] };
}

export function ConstructEditor({ label, value, onChange }: Props) {
  const { constructs } = given.language;
  const { parts } = value;
  const own = constructs[value.text] as Construct;
  const scope = useInnerScope(parts);
  const withParts = (next: Value[], isFinal = true) => onChange({ ...value, parts: next }, isFinal);

  function part(at: number) {
    const held = parts[at] as Value;
    const change: OnChange<Value> = (next, isFinal) => withParts(parts.with(at, next), isFinal);
    if (held.kind !== "name" && held.kind !== "key")
      return <ValueEditor label={`${label} ${at + 1}`} value={held} onChange={change} />;
    return (
      <Box
        class="field"
        label={held.kind === "name" ? "the name of an item" : "the name of the field"}
        value={held.text}
        onChange={(text, isFinal) => change({ ...held, text, isBlank: !text }, isFinal)}
      />
    );
  }

  function choose(name: string) {
    const fresh = blank(name);
    const isAlike = (at: number) => own.starts_as[at] === constructs[name]?.starts_as[at];
    onChange({ ...fresh, parts: fresh.parts.map((each, at) => (isAlike(at) && parts[at]) || each) }, true);
  }

  const repeated = () => (
    <>
      {parts.map((_, at) => (
        <span class="part" key={at}>
          {at > 0 && <span class="words">{own.sentence}</span>}
          {part(at)}
          <Small
            label="Remove this value"
            onClick={() =>
              parts.length > 2 ? withParts(parts.toSpliced(at, 1)) : onChange(parts[1 - at] as Value, true)
            }
          >
            ×
          </Small>
        </span>
      ))}
      <Small label="Add a value" onClick={() => withParts([...parts, blank(own.starts_as[0] ?? "")])}>
        +
      </Small>
    </>
  );
  const sentence = () =>
    own.sentence
      .split(/\{(\d)\}/)
      .map((piece, at) =>
        at % 2 ? part(Number(piece)) : piece.trim() && <span class="words">{piece.trim()}</span>,
      );
  const group = Object.entries(constructs).filter(([, each]) => own.group && each.group === own.group);
  return (
    <Scope.Provider value={scope}>
      <span class="parts">
        {own.group && (
          <Choice
            label={label}
            value={value.text}
            choices={group.map(([name, each]) => [name, each.label])}
            onChange={choose}
          />
        )}
        {own.repeats ? repeated() : sentence()}
      </span>
    </Scope.Provider>
  );
}

export function RecordEditor({ label, value, onChange }: Props) {
  const { parts, steps: keys } = value;
  const fields = useNames().filter(({ kind }) => kind === "field");
  return (
    <span class="parts">
      {parts.map((part, at) => (
        <span class="part" key={at}>
          <Box
            class="field"
            label={`a field of ${label}`}
            hint="a field"
            value={keys[at] ?? ""}
            suggestions={fields.map((name) => name.label)}
            onChange={(key, isFinal) => onChange({ ...value, steps: keys.with(at, key) }, isFinal)}
          />
          <span class="words">is</span>
          <ValueEditor
            label="its value"
            value={part}
            valuesOf={keys[at] || undefined}
            onChange={(next, isFinal) => onChange({ ...value, parts: parts.with(at, next) }, isFinal)}
          />
          <Small
            label={`Remove from ${label}`}
            onClick={() =>
              onChange({ ...value, parts: parts.toSpliced(at, 1), steps: keys.toSpliced(at, 1) }, true)
            }
          >
            ×
          </Small>
        </span>
      ))}
      <Small
        label={`Add to ${label}`}
        onClick={() => onChange({ ...value, parts: [...parts, blank("text")], steps: [...keys, ""] }, true)}
      >
        +
      </Small>
    </span>
  );
}
