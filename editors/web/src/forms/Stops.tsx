// What stops a run or fails its records, with each line that would settle it as a button and a preview.

import { useState } from "preact/hooks";
import { apply } from "../state/actions";
import { useAnswer } from "../state/answer";
import { given } from "../state/server";
import { complain, overview, uncounted } from "../state/session";
import type { Edit, Fillings, Fix, Form, Outcome, Page, Stop } from "../types";
import { extent, figure, sentence } from "../words";
import { ownZone, Sentence } from "./Sentence";

/** `occasion` is anything else upon which to look again, such as the end of a run. */
export function Stops({ occasion }: { occasion?: unknown }) {
  const counted = overview.value ?? uncounted.value;
  const stops = useAnswer("stops", counted && {}, occasion ?? counted).answer;
  if (!stops?.length) return null;
  return (
    <section class="stops" aria-label="What the data needs">
      {stops.map((stop) => (
        <StopView key={stop.message} stop={stop} />
      ))}
    </section>
  );
}

/** Where only some records fail, the fixes are folded away: the cell itself may be what is wrong. */
function StopView({ stop }: { stop: Stop }) {
  const { read = 0, ports = [] } = overview.value ?? {};
  const failed = ports.find(([port]) => port === "errors")?.[1] ?? 0;
  const [chosen, setOpen] = useState<boolean | null>(null);
  const isOpen = chosen ?? (stop.isFatal || failed * 2 > read);
  return (
    <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary class={stop.isFatal ? "error" : "warning"}>{stop.message}</summary>
      {isOpen && stop.fixes.map((fix) => <FixView key={JSON.stringify(fix)} fix={fix} />)}
    </details>
  );
}

/** The first option of a file brings its block along. */
function withValues(edit: Edit, values: Fillings): Edit {
  const option = edit.values?.option as object | undefined;
  return { ...edit, values: option ? { option: { ...option, values } } : values };
}

function FixView({ fix }: { fix: Fix }) {
  const form = given.language.forms[fix.form] as Form;
  // A message can only give an example of a zone.
  const [values, setValues] = useState(
    form.slots.value?.control === "zone" ? { value: ownZone() } : (fix.values as Fillings),
  );
  const edit = withValues(fix.edit, values);
  const { answer, refusal } = useAnswer("try_fix", { edit }, overview.value ?? uncounted.value);
  const [isSent, setSent] = useState(false);

  function add() {
    if (isSent) return;
    setSent(true);
    apply(edit)
      .catch(complain)
      .finally(() => setSent(false));
  }

  return (
    <fieldset class="fix" aria-label={fix.line}>
      {fix.purpose && <p class="quiet purpose">{fix.purpose}:</p>}
      <div class="content">
        <Sentence form={form} values={values} onChange={setValues} />
        <button type="button" class="primary" onClick={add}>
          Add to the rules
        </button>
      </div>
      {refusal && <p class="error">{sentence(refusal)}</p>}
      {answer && <OutcomeView outcome={answer} />}
    </fieldset>
  );
}

function OutcomeView({ outcome }: { outcome: Outcome }) {
  const { why, failed, readings, rows } = outcome;
  return (
    <>
      <p class="quiet">
        {why && `Then this is next: ${why}`}
        {outcome.extent &&
          `Tried on ${extent(outcome.extent)}: ${failed ? figure(failed) : "none"} would fail.`}
      </p>
      {readings.length > 0 && (
        <ul class="pieces" aria-label="How cells would be read">
          {readings.map(([cell, value]) => (
            <li key={cell}>
              {cell} → <span class="piece">{value}</span>
            </li>
          ))}
        </ul>
      )}
      {rows && <SomeRows label="The rows as they would be read" page={rows} />}
    </>
  );
}

export function SomeRows({ label, page }: { label: string; page: Page }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <section class="grid some-rows" tabIndex={0} aria-label={label}>
      <table>
        <thead>
          <tr>
            <th>Row</th>
            {page.columns.map((name) => (
              <th key={name}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {page.rows.map((row) => (
            <tr key={row.number}>
              <td class="quiet">{row.number}</td>
              {row.cells.map((cell, at) => (
                <td key={page.columns[at]}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
