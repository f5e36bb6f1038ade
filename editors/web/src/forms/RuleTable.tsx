// The rows of a rule table, with how often each held.

import { useState } from "preact/hooks";
import { Grid } from "../data/Grid";
import { useAnswer } from "../state/answer";
import { given } from "../state/server";
import { overview, stamps, uncounted } from "../state/session";
import type { Card, Filling, Fillings, Misses } from "../types";
import { counted, figure } from "../words";
import { Remarks } from "./Row";
import { SomeRows } from "./Stops";
import { useTree } from "./Tree";

const FIRST_ROWS = 3;

function inWords(form: string, value: unknown) {
  const choice = given.language.forms[form]?.slots.value?.choices.find(([text]) => text === value);
  return choice && `as ${choice[1]}`;
}

/** The table of a draft, read with the sheet, the encoding and the headings that the draft has so far. */
export function useDraftedTable(values: Fillings, onChange: (values: Fillings) => void) {
  const { table, sheet, encoding, header } = values;
  const request = table ? { table: String(table), options: { sheet, encoding, header } } : null;
  const { answer, refusal } = useAnswer("table", request, stamps.value);
  const stop = useAnswer("table_stop", refusal ? request : null, refusal).answer;
  const fixes = stop?.fixes.filter(({ form }) => form.slice(0, -1) in values) ?? [];
  const element = (
    <>
      <Remarks refusal={fixes.length && stop ? stop : refusal} />
      {fixes.map(({ form, line, values: { value } }) => (
        <button
          key={line}
          type="button"
          class="remark"
          onClick={() => onChange({ ...values, [form.slice(0, -1)]: value as Filling })}
        >
          Read it {inWords(form, value) ?? `with ${line}`}
        </button>
      ))}
      {answer && (
        <SomeRows
          label={`The first rows of ${table}`}
          page={{ ...answer, rows: answer.rows.slice(0, FIRST_ROWS) }}
        />
      )}
    </>
  );
  return { columns: answer && [...answer.columns, ...answer.otherColumns], element };
}

export function MissesView({ misses }: { misses?: Misses | null }) {
  if (!misses) return null;
  const { count, distinct, commonest, near } = misses;
  return (
    <section class="misses" aria-label="What found no row">
      <b class="warning">Found no row, {count === 1 ? "once" : counted(count, "time")}:</b>
      <ul>
        {commonest.map(([values, times]) => (
          <li key={values.join()} class="piece">
            {values.map(([name, value]) => (
              <>
                <small>{name}</small> {value || <i>no value</i>}{" "}
              </>
            ))}
            <small>× {figure(times)}</small>
          </li>
        ))}
        {distinct > commonest.length && <li>and {figure(distinct - commonest.length)} more</li>}
      </ul>
      {near.map((text) => (
        <p key={text}>{text}</p>
      ))}
    </section>
  );
}

/** Null for a card that uses no table. */
export function useRuleTable({ id, form, values: { table, name } }: Card) {
  const [offset, setOffset] = useState(0);
  const [onlyHits, setOnlyHits] = useState(false);
  const occasion = table ? (overview.value ?? uncounted.value) : null;
  const { answer, refusal } = useAnswer(
    "table",
    occasion && { table: String(table), card: id, offset, onlyHits },
    occasion,
  );
  const tree = useTree(String(name), form === "hierarchy" ? occasion : null);
  if (!table) return null;
  const element = (
    <div class="rule-table">
      <Remarks refusal={refusal} />
      <MissesView misses={answer?.misses} />
      {tree}
      {answer && !tree && (
        <Grid
          label={`The rows of ${table}`}
          page={answer}
          turn={setOffset}
          extra={{
            heading: "Hits",
            of: ({ hits }) => (hits == null ? "" : <b class={hits ? "" : "none"}>{figure(hits)}</b>),
          }}
        >
          <label>
            <input
              type="checkbox"
              checked={onlyHits}
              onChange={() => {
                setOnlyHits(!onlyHits);
                setOffset(0);
              }}
            />
            Only rows with hits
          </label>
          <span class="quiet">Edit it in your spreadsheet; it reloads when saved.</span>
        </Grid>
      )}
    </div>
  );
  return { columns: answer && [...answer.columns, ...answer.otherColumns], element };
}
