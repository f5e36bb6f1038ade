// Before saving: what the change moves, which tests fail, and what can be proved.

import { useEffect, useState } from "preact/hooks";
import { reveal } from "../forms/selection";
import { useAnswer } from "../state/answer";
import { isDirty, save, saved } from "../state/disk";
import { text } from "../state/editor";
import { complain, files, findings, hasErrors, notice } from "../state/session";
import type { Problem, Replies } from "../types";
import { counted, extent, figure, sentence } from "../words";
import { Dialog } from "./Dialog";

const isDecided = (finding: Problem) => finding.severity !== "info";

export function Review({ close }: { close: () => void }) {
  const [isSaving, setSaving] = useState(false);
  const body = hasErrors.value ? null : {};
  const changes = useAnswer("changes", body);
  const tests = useAnswer("tests", body);
  const proof = useAnswer("prove", body);
  useEffect(() => {
    if (proof.answer) findings.value = proof.answer.filter(isDecided);
  }, [proof.answer]);

  async function onSave() {
    setSaving(true);
    await save({ text: text.peek(), version: saved.peek().version }).then(() => {
      notice.value = `Saved ${files.peek()?.rules}.`;
    }, complain);
    close();
  }

  function Link({ card, children }: { card: string | null; children: string }) {
    function onClick() {
      close();
      if (card) reveal(card);
    }
    return (
      <button type="button" class="plain link" onClick={onClick}>
        {children}
      </button>
    );
  }

  const waiting = (state: { refusal?: Error }) => (
    <p class="quiet">{state.refusal ? sentence(state.refusal) : "Working…"}</p>
  );
  const finding = (each: Problem) => (
    <p key={`${each.start} ${each.message}`}>
      <Link card={each.card}>{`Line ${each.line}`}</Link>: {sentence(each)}
      {each.example && <code> for example {each.example}</code>}
    </p>
  );
  const decided = proof.answer?.filter(isDecided) ?? [];
  const undecided = proof.answer?.filter((each) => !isDecided(each)) ?? [];
  const failing = tests.answer?.filter((each) => each.reasons.length) ?? [];
  return (
    <Dialog title="Review the change" close={close}>
      {body ? (
        <div class="review">
          <h3>What it moves</h3>
          {changes.answer ? <Moves changes={changes.answer} /> : waiting(changes)}
          <h3>Tests</h3>
          {tests.answer ? (
            <p class={failing.length ? "error" : ""}>
              {tests.answer.length
                ? `${figure(tests.answer.length - failing.length)} of ${counted(tests.answer.length, "test")} passed.`
                : "There are none yet. Click a record in the data to make one."}
            </p>
          ) : (
            waiting(tests)
          )}
          {failing.map((each) => (
            <p key={each.name}>
              <Link card={each.card}>{each.name}</Link>: {each.reasons.join("; ")}
            </p>
          ))}
          <h3>Dead arms, gaps and overlaps</h3>
          {proof.answer ? decided.length === 0 && <p>None were found.</p> : waiting(proof)}
          {decided.map(finding)}
          {undecided.length > 0 && (
            <details>
              <summary>{counted(undecided.length, "question")} could not be decided</summary>
              {undecided.map(finding)}
            </details>
          )}
        </div>
      ) : (
        <p class="error">The rules have errors, so they cannot run. You can still save them.</p>
      )}
      <footer>
        <button type="button" onClick={close}>
          Keep editing
        </button>
        <button type="button" class="primary" disabled={isSaving || !isDirty.value} onClick={onSave}>
          Save
        </button>
      </footer>
    </Dialog>
  );
}

function Moves({ changes }: { changes: Replies["changes"] }) {
  if ("why" in changes) return <p>{changes.why}</p>;
  return (
    <>
      <p>
        Against the saved file, {counted(changes.changed, "record")} would change, of {extent(changes)}.
      </p>
      <ul>
        {changes.moves.map(({ from, to, count }) => (
          <li key={`${from} ${to}`}>
            {counted(count, "record")} from <b>{from}</b> to <b>{to}</b>
          </li>
        ))}
        {changes.fields.map(({ field, count }) => (
          <li key={field}>
            <b>{field}</b> changes in {counted(count, "record")}
          </li>
        ))}
      </ul>
      {changes.differs && (
        <details>
          <summary>Details and examples</summary>
          <pre>{changes.text}</pre>
        </details>
      )}
    </>
  );
}
