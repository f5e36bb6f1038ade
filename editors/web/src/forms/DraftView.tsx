// A new part that is being filled in. It changes nothing until it is added.

import { useComputed } from "@preact/signals";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAnswer } from "../state/answer";
import { given, type Refusal } from "../state/server";
import type { Edit, Position } from "../types";
import { counted } from "../words";
import { ComparisonEditor } from "./ComparisonEditor";
import { blankComparison, blankForm, isFilled, isWholeComparison } from "./filling";
import { PREVIEW_PAUSE_MS } from "./pending";
import { Remarks, SplitPreview, Tally } from "./Row";
import { useDraftedTable } from "./RuleTable";
import { Sentence } from "./Sentence";
import { Scope } from "./scope";
import { type Draft, draft, restructure } from "./selection";

export const GROUP_LABELS = { all: "All of", any: "Any of", not: "Not" };

/** Shows the draft, if it belongs here. */
export function DraftAt({ node, positions }: { node: string; positions: Position[] }) {
  const own = useComputed(() => (draft.value?.node === node ? draft.value : null)).value;
  return own && positions.includes(own.position) ? <DraftView key={JSON.stringify(own)} own={own} /> : null;
}

function DraftView({ own }: { own: Draft }) {
  const form = given.language.forms[own.form ?? ""];
  const [values, setValues] = useState({ ...(form && blankForm(form)), ...own.values });
  const [comparison, setComparison] = useState(own.comparison ?? blankComparison());
  const [refused, setRefused] = useState<{ key: string; refusal: Refusal } | null>(null);
  const isComplete = form
    ? Object.entries(form.slots).every(([name, slot]) => isFilled(slot, values[name]))
    : isWholeComparison(comparison);
  const edit: Edit = { ...own, action: "add", ...(form ? { values } : { comparison }) };
  const preview = useAnswer("preview", isComplete ? { edit } : null, null, PREVIEW_PAUSE_MS);
  const table = useDraftedTable(values);
  const around = useContext(Scope);
  const scope = {
    ...around,
    columns: table.answer?.columns ?? around.columns,
    seesRow: !!own.form?.startsWith("where") || around.seesRow,
  };
  const element = useRef<HTMLFormElement>(null);
  useLayoutEffect(() => {
    const controls = [...(element.current?.querySelectorAll<HTMLInputElement>("input, select") ?? [])];
    const first =
      controls.find((control) => !control.value) ?? element.current?.querySelector<HTMLElement>(".primary");
    requestAnimationFrame(() => first?.focus());
  }, []);

  function onSubmit(event: Event) {
    event.preventDefault();
    if (isComplete) restructure(edit).catch((refusal) => setRefused({ key: JSON.stringify(edit), refusal }));
  }

  function cancel() {
    draft.value = null;
    document.getElementById(own.node)?.focus();
  }

  return (
    <form
      class="new draft"
      aria-label="Draft"
      ref={element}
      onSubmit={onSubmit}
      onKeyDown={(event) => event.key === "Escape" && cancel()}
    >
      <Scope.Provider value={scope}>
        <div class="content">
          {own.group && <span class="words lead">{GROUP_LABELS[own.group]}</span>}
          {form ? (
            <Sentence form={form} values={values} onChange={setValues} />
          ) : (
            <ComparisonEditor value={comparison} onChange={setComparison} />
          )}
        </div>
      </Scope.Provider>
      <SplitPreview pieces={preview.answer?.split} />
      <Remarks
        refusal={refused?.key === JSON.stringify(edit) ? refused.refusal : (preview.refusal ?? table.refusal)}
      />
      <footer>
        <button type="submit" class="primary" aria-disabled={!isComplete}>
          Add
        </button>
        <button type="button" onClick={cancel}>
          Cancel
        </button>
        <span class="quiet">
          {preview.answer?.count
            ? `Tried on the first ${counted(preview.answer.read ?? 0, "record")}:`
            : form?.help}
        </span>
        <Tally count={preview.answer?.count} />
      </footer>
    </form>
  );
}
