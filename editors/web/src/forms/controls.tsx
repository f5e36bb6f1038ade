// The plain controls: a box to type in, and lists to choose from.

import { useId, useState } from "preact/hooks";
import { useAnswer } from "../state/answer";
import type { Name } from "../types";
import { counted } from "../words";
import { useBrowsing } from "./browsing";
import type { OnChange } from "./pending";
import { useNames } from "./scope";

interface Control {
  label: string;
  value: string;
  onChange: OnChange<string>;
}

/** `valuesOf` is a field whose commonest values it suggests. */
export function Box(
  props: Control & { class?: string; hint?: string; suggestions?: string[]; valuesOf?: string },
) {
  const { label, value, onChange, valuesOf } = props;
  const [isActive, setActive] = useState(false);
  const id = useId();
  const counts = useAnswer("column", isActive && valuesOf ? { field: valuesOf } : null).answer;
  const common = counts?.values.flatMap(([, count], at) => {
    const text = counts.literals[at]?.text;
    return text ? [[text, counted(count, "record")]] : [];
  });
  const options = isActive ? (common ?? props.suggestions?.map((text) => [text]) ?? []) : [];
  const hint = props.hint ?? label;
  return (
    <>
      <input
        class={props.class}
        aria-label={label}
        placeholder={hint}
        value={value}
        size={Math.min(Math.max((value || hint).length, 3), 40)}
        list={options.length ? id : undefined}
        autocomplete="off"
        spellcheck={false}
        onFocus={() => setActive(true)}
        onBlur={() => setActive(false)}
        onInput={(event) => onChange(event.currentTarget.value, false)}
        onChange={(event) => onChange(event.currentTarget.value, true)}
      />
      {options.length > 0 && (
        <datalist id={id}>
          {options.map(([text, note]) => (
            <option key={`${text} ${note}`} value={text} label={note} />
          ))}
        </datalist>
      )}
    </>
  );
}

/** Each choice is a value, its label and perhaps its group. A value that is none of them is shown too. */
export function Choice({
  label,
  value,
  onChange,
  choices,
  ...rest
}: Control & { class?: string; title?: string; choices: string[][] }) {
  const browsing = useBrowsing(value, (next) => onChange(next, true));
  const groups = [...new Set(choices.map((choice) => choice[2]))];
  const options = (group?: string) =>
    choices
      .filter((choice) => choice[2] === group)
      .map(([text, shown]) => (
        <option key={text} value={text}>
          {shown}
        </option>
      ));
  return (
    <select {...rest} {...browsing} aria-label={label}>
      {!choices.some(([text]) => text === value) && <option value={value}>{value || `${label}…`}</option>}
      {groups.map((group) =>
        group ? (
          <optgroup key={group} label={group}>
            {options(group)}
          </optgroup>
        ) : (
          options()
        ),
      )}
    </select>
  );
}

const ANOTHER = "\u0000another";

/** A list of the usual texts, whose last entry brings out a box for any other. */
export function OpenChoice({ choices, ...own }: Control & { choices: string[][] }) {
  const [isTyped, setTyped] = useState(false);
  if (isTyped) return <Box {...own} />;
  return (
    <Choice
      {...own}
      choices={[...choices, [ANOTHER, "another…"]]}
      onChange={(text, isFinal) => (text === ANOTHER ? setTyped(true) : own.onChange(text, isFinal))}
    />
  );
}

const GROUPS = {
  field: "Fields",
  let: "Named values",
  param: "Parameters",
  items: "In every item of a list",
  function: "Functions",
};

export function FieldChoice({
  kinds = ["field", "let", "param"],
  ...props
}: Control & { kinds?: Name["kind"][] }) {
  const names = useNames().filter((name) => kinds.includes(name.kind));
  const choices = names.map((name) => [name.label, name.label, GROUPS[name.kind]]);
  return (
    <Choice
      class="field"
      label={props.label}
      value={props.value}
      onChange={props.onChange}
      choices={choices}
    />
  );
}

export function Small({
  label,
  onClick,
  children,
}: {
  label: string;
  onClick: () => void;
  children: string;
}) {
  return (
    <button type="button" class="small" aria-label={label} title={label} onClick={onClick}>
      {children}
    </button>
  );
}
