// A new part that is being filled in. It changes nothing until it is added.

import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAnswer } from "../state/answer";
import { type Draft, drafts, dropDraft, fillDraft, isJustStarted } from "../state/drafts";
import { parts } from "../state/parts";
import { given, type Refusal } from "../state/server";
import { viewed } from "../state/session";
import type { Comparison, Edit, Fillings, Position } from "../types";
import { counted } from "../words";
import { ComparisonEditor } from "./ComparisonEditor";
import { blankComparison, blankForm, isFilled, isWholeComparison } from "./filling";
import { PREVIEW_PAUSE_MS } from "./pending";
import { Remarks, SplitPreview, Tally } from "./Row";
import { MissesView, useDraftedTable } from "./RuleTable";
import { Sentence } from "./Sentence";
import { Scope } from "./scope";
import { handleOf, restructure } from "./selection";

export const GROUP_LABELS = { all: "All of", any: "Any of", not: "Not" };

/** Shows the drafts that belong here. */
export function DraftAt({ node, positions }: { node: string; positions: Position[] }) {
  const own = drafts.value.filter((each) => each.node === node && positions.includes(each.position));
  return own.map((each) => <DraftView key={each.key} own={each} />);
}

/** Shows the drafts whose places are no longer there. */
export function StrayDrafts() {
  const own = drafts.value.filter((each) => each.isTouched && !parts.value.has(each.node));
  return own.map((each) => <DraftView key={each.key} own={each} isStray />);
}

function DraftView({ own, isStray }: { own: Draft; isStray?: boolean }) {
  const form = given.language.forms[own.form ?? ""];
  const values = { ...(form && blankForm(form)), ...own.values };
  const comparison = own.comparison ?? blankComparison();
  const setValues = (values: Fillings) => fillDraft(own, { values });
  const setComparison = (comparison: Comparison) => fillDraft(own, { comparison });
  const [refused, setRefused] = useState<{ key: string; refusal: Refusal } | null>(null);
  const isComplete = form
    ? Object.entries(form.slots).every(([name, slot]) => isFilled(slot, values[name]))
    : isWholeComparison(comparison);
  const { node, position, group } = own;
  const edit: Edit = {
    action: "add",
    node,
    position,
    group,
    form: own.form,
    ...(form ? { values } : { comparison }),
  };
  const preview = useAnswer(
    "preview",
    isComplete && !isStray ? { edit } : null,
    viewed.value,
    PREVIEW_PAUSE_MS,
  );
  const table = useDraftedTable(values, setValues);
  const around = useContext(Scope);
  const scope = {
    ...around,
    columns: table.columns ?? around.columns,
    seesRow: !!own.form?.startsWith("where") || around.seesRow,
  };
  const element = useRef<HTMLFormElement>(null);
  useLayoutEffect(() => {
    if (!isJustStarted(own)) return;
    const controls = [...(element.current?.querySelectorAll<HTMLInputElement>("input, select") ?? [])];
    const first =
      controls.find((control) => !control.value) ?? element.current?.querySelector<HTMLElement>(".primary");
    first?.focus();
  }, [own]);

  function onSubmit(event: Event) {
    event.preventDefault();
    // An earlier press may have added it by the time that this one has its turn.
    const intent = () => (drafts.peek().some(({ key }) => key === own.key) ? edit : null);
    if (!isComplete || isStray) return;
    restructure(intent, () => dropDraft(own)).catch((refusal) =>
      setRefused({ key: JSON.stringify(edit), refusal }),
    );
  }

  function cancel() {
    dropDraft(own);
    handleOf(own.node)?.focus();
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
      {table.element}
      <MissesView misses={preview.answer?.misses} />
      <SplitPreview pieces={preview.answer?.split} />
      <Remarks refusal={refused?.key === JSON.stringify(edit) ? refused.refusal : preview.refusal} />
      {isStray && (
        <p class="remark warning">
          The place of this draft is no longer in the rules. Undo can bring it back.
        </p>
      )}
      <footer>
        <button type="submit" class="primary" aria-disabled={!isComplete || isStray}>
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
