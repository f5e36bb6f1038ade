// The rows of a rule table, with how often each held.

import { useState } from "preact/hooks";
import { Grid } from "../data/Grid";
import { useAnswer } from "../state/answer";
import { overview, uncounted } from "../state/session";
import type { Card, Fillings } from "../types";
import { figure } from "../words";
import { Remarks } from "./Row";

/** The table of a draft, read with the sheet and the encoding that the draft has so far. */
export function useDraftedTable({ table, sheet, encoding }: Fillings) {
  const options = Object.fromEntries(Object.entries({ sheet, encoding }).filter(([, value]) => value));
  return useAnswer(
    "table",
    table ? { table: String(table), options: options as Record<string, string> } : null,
  );
}

/** Null for a card that uses no table. */
export function useRuleTable({ id, values: { table } }: Card) {
  const [offset, setOffset] = useState(0);
  const [onlyHits, setOnlyHits] = useState(false);
  const occasion = table ? (overview.value ?? uncounted.value) : null;
  const { answer, refusal } = useAnswer(
    "table",
    occasion && { table: String(table), card: id, offset, onlyHits },
    occasion,
  );
  if (!table) return null;
  const element = (
    <div class="rule-table">
      <Remarks refusal={refusal} />
      {answer && (
        <Grid
          label={`The rows of ${table}`}
          page={answer}
          offset={offset}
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
  return { columns: answer?.columns, element };
}
