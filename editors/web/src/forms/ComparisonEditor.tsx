// A comparison: a subject, an operator that fits its type, and what that takes.

import { given } from "../state/server";
import type { Comparison } from "../types";
import { Choice } from "./controls";
import { blank, operatorsFor, reshaped, typeOf } from "./filling";
import type { OnChange } from "./pending";
import { useNames } from "./scope";
import { CaseToggle, ValueEditor } from "./ValueEditor";

export function ComparisonEditor({ value, onChange }: { value: Comparison; onChange: OnChange<Comparison> }) {
  const names = useNames();
  const [subject = blank("field"), ...others] = value.operands;
  const type = typeOf(subject, names);
  const fitting = operatorsFor(type);
  const own = operatorsFor("any").filter(
    ([each]) => each === value.operator && !fitting.some(([other]) => other === each),
  );
  const folds =
    given.language.operators.shapes[value.operator]?.folds && ["text", "any", "list"].includes(type);
  return (
    <span class="comparison">
      <ValueEditor
        label="field"
        value={subject}
        onChange={(next, isFinal) => onChange(reshaped(value, next, value.operator, names), isFinal)}
      />
      <Choice
        class="operator"
        label="operator"
        value={value.operator}
        choices={[...own, ...fitting]}
        onChange={(operator) => onChange(reshaped(value, subject, operator, names), true)}
      />
      {others.map((operand, at) => (
        <>
          {at > 0 && "and"}
          <ValueEditor
            label={at ? "upper value" : "value"}
            value={operand}
            type={type}
            valuesOf={subject.kind === "field" ? subject.text : undefined}
            onChange={(next, isFinal) =>
              onChange({ ...value, operands: value.operands.with(at + 1, next) }, isFinal)
            }
          />
        </>
      ))}
      {folds && !others[0]?.flags.includes("i") && (
        <CaseToggle
          isOn={value.ignoring_case}
          onChange={() => onChange({ ...value, ignoring_case: !value.ignoring_case }, true)}
        />
      )}
    </span>
  );
}
