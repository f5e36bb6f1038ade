// The rules as forms, in their order.

import { goTo } from "../shell/TextPane";
import { doesParse, problems, traced, view } from "../state/session";
import { sentence } from "../words";
import { Adder, Cards } from "./Cards";
import { DraftAt, StrayDrafts } from "./DraftView";
import { Stops } from "./Stops";

export function FormsPane() {
  const forms = view.value?.forms;
  const fault = doesParse.value ? undefined : problems.value.at(-1);
  const isFresh =
    forms?.cards.every((card) => ["input", "file", "ending"].includes(card.form) || !card.inner) &&
    forms.cards.length < 5;
  return (
    <section class={`pane forms-pane ${traced.value ? "tracing" : ""}`} aria-label="Forms">
      {fault && (
        <p class="banner" role="status">
          The forms wait until the text can be read. Line {fault.line}: {sentence(fault)}
          <button type="button" onClick={() => goTo(fault.start)}>
            Go there
          </button>
        </p>
      )}
      {forms && (
        <div class="forms" inert={!doesParse.value}>
          <div class="tools">
            <h2>Rules</h2>
            <span class="quiet">
              {isFresh
                ? "Add a rule, or click a column of the input to start from its values."
                : "Each record goes through them from the top."}
            </span>
            <Adder list={forms} class="primary">
              + Rule
            </Adder>
          </div>
          <div class="scroller">
            <Stops />
            <StrayDrafts />
            <DraftAt node={forms.id} positions={["inside"]} />
            <Cards list={forms} />
          </div>
        </div>
      )}
    </section>
  );
}
