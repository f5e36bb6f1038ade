// The records of a port, the counts of a column, and the way of one record.

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { reveal, showEndOfPath, startCondition } from "../forms/selection";
import { rewrite } from "../state/actions";
import { useAnswer } from "../state/answer";
import { complain, overview, trace, traced } from "../state/session";
import type { Page, Value } from "../types";
import { counted, figure } from "../words";
import { portLabel } from "./Flow";
import { Grid } from "./Grid";

export function Records({ table }: { table: string }) {
  const [offset, setOffset] = useState(0);
  const [field, setField] = useState<string | null>(null);
  const page = useAnswer("records", { table, offset }, overview.value).answer;
  const why = {
    heading: "Why",
    of: ({ error }: Page["rows"][number]) => (
      <span class="error" title={error ?? ""}>
        {error}
      </span>
    ),
  };
  return (
    <div class="records">
      {page && (
        <Grid
          label={`The records of ${portLabel(table)}`}
          page={page}
          turn={setOffset}
          extra={table === "errors" ? why : undefined}
          chosen={traced.value?.number}
          onColumn={setField}
          onRow={(number) => {
            setField(null);
            trace(number).then(showEndOfPath, complain);
          }}
        >
          <span class="quiet">Click a record for its path, or a heading for its values.</span>
        </Grid>
      )}
      {field !== null ? <Values table={table} field={field} close={() => setField(null)} /> : <Way />}
    </div>
  );
}

function Detail({
  title,
  close,
  tools,
  children,
}: {
  title: string;
  close: () => void;
  tools: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class="detail" aria-label={title}>
      <header>
        <h3>{title}</h3>
        {tools}
        <button type="button" class="small" aria-label={`Close ${title}`} onClick={close}>
          ×
        </button>
      </header>
      {children}
    </section>
  );
}

function Values({ table, field, close }: { table: string; field: string; close: () => void }) {
  const counts = useAnswer("column", { table, field }, overview.value).answer;
  const others = counts ? counts.distinct - counts.values.length - counts.long.length : 0;
  const most = counts?.values[0]?.[1] ?? 1;
  const tools = (
    <span class="quiet">
      {counts && `${counted(counts.distinct, "value")}. Click one to start a condition.`}
    </span>
  );
  return (
    <Detail title={field} close={close} tools={tools}>
      <ul class="scroller values">
        {counts?.values.map(([value, count], at) => (
          <li key={value}>
            <button
              type="button"
              class="plain"
              style={{ "--share": `${(100 * count) / most}%` }}
              onClick={() => startCondition(field, counts.literals[at] as Value)}
            >
              <span>{value ?? <i>no value</i>}</span> <b>{figure(count)}</b>
            </button>
          </li>
        ))}
        {counts?.long.map(([start, count], at) => (
          <li key={at} class="long" title="It is too long to start a condition from.">
            <span>{start}</span> <b>{figure(count)}</b>
          </li>
        ))}
        {others > 0 && <li class="quiet">and {counted(others, "other value")}, none of them more common</li>}
      </ul>
    </Detail>
  );
}

function Way() {
  if (!traced.value) return null;
  const { number, text } = traced.value;
  const tools = (
    <button
      type="button"
      onClick={() => rewrite("add_test", () => ({ number })).then((id) => id && reveal(id), complain)}
    >
      Make it a test
    </button>
  );
  return (
    <Detail title={`Record ${figure(number)}`} close={() => trace(null)} tools={tools}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <pre class="scroller" tabIndex={0}>
        {text}
      </pre>
    </Detail>
  );
}
