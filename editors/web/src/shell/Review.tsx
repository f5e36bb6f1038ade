// Before saving: what the change moves, which tests fail, and what can be proved.

import { useEffect, useRef, useState } from "preact/hooks";
import { reveal } from "../forms/selection";
import { isSettled } from "../state/actions";
import { useAnswer } from "../state/answer";
import { isDirty, save, saved, type Version } from "../state/disk";
import { commitAll } from "../state/drafts";
import { text } from "../state/editor";
import { isConnected } from "../state/server";
import {
  complain,
  doesParse,
  files,
  findings,
  hasErrors,
  notice,
  params,
  problems,
  stamps,
} from "../state/session";
import type { Problem } from "../types";
import { counted, figure, sentence } from "../words";
import { Dialog } from "./Dialog";
import { Moves } from "./Moves";
import { Unfinished } from "./Unfinished";

const isDecided = (finding: Problem) => finding.severity !== "info";

/** Save writes a text only once its review is shown. Whatever changes behind the dialog starts that again. */
export function Review({ close }: { close: () => void }) {
  const current: Version = { text: text.value, version: saved.value.version };
  const key = JSON.stringify([current, stamps.value, hasErrors.value]);
  const [reviewed, setReviewed] = useState("");
  const isSaving = useRef(false);
  const canSave = isSettled.value && reviewed === key && doesParse.value && isDirty.value;
  useEffect(() => void commitAll(), []);

  async function onSave() {
    if (!canSave || isSaving.current) return;
    isSaving.current = true;
    await save(current).then(() => {
      notice.value = `Saved ${files.peek()?.rules}.`;
    }, complain);
    close();
  }

  const fault = problems.value.findLast((each) => each.severity === "error");
  return (
    <Dialog title="Review the change" close={close}>
      <Unfinished close={close} />
      {!isSettled.value && !isSaving.current ? (
        <p class="quiet">{isConnected.value ? "Working…" : "The server does not answer."}</p>
      ) : doesParse.value ? (
        <Findings key={key} text={current.text} close={close} onShown={() => setReviewed(key)} />
      ) : (
        <p class="error">
          The text cannot be read, so it cannot be saved. Line {fault?.line}: {fault && sentence(fault)}. The
          file stays as it is, and this browser keeps your edits.
        </p>
      )}
      <footer>
        <button type="button" onClick={close}>
          Keep editing
        </button>
        <button type="button" class="primary" aria-disabled={!canSave} onClick={onSave}>
          Save
        </button>
      </footer>
    </Dialog>
  );
}

function Findings({ text, close, onShown }: { text: string; close: () => void; onShown: () => void }) {
  const body = hasErrors.value ? null : { text };
  const writes = useAnswer("writes", { text });
  const changes = useAnswer("changes", body);
  const tests = useAnswer("tests", body);
  const proof = useAnswer("prove", body);
  useEffect(() => {
    if (proof.answer) findings.value = proof.answer.filter(isDecided);
  }, [proof.answer]);
  // The proof can take many seconds, so Save does not wait for it.
  const isShown = (body ? [writes, changes, tests] : [writes]).every((each) => each.answer ?? each.refusal);
  useEffect(() => {
    if (isShown) onShown();
  }, [isShown, onShown]);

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
  const needed = writes.answer?.params ?? [];
  const unused = Object.keys(params.value).filter((name) => params.value[name] && !needed.includes(name));
  return (
    <div class="review">
      {needed.map((name) => (
        <p key={name} class="warning">
          {name} has no default, so it is reviewed as {params.value[name]}, the value that you are trying.
        </p>
      ))}
      {unused.length > 0 && (
        <p class="quiet">
          The review leaves out what you are trying for {unused.join(", ")}, which is not saved.
        </p>
      )}
      {body ? (
        <>
          <h3>What it moves</h3>
          {changes.answer ? <Moves changes={changes.answer} /> : waiting(changes)}
          {writes.answer?.failures.map((failure) => (
            <p key={failure} class="error">
              {failure}
            </p>
          ))}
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
        </>
      ) : (
        <>
          <p class="error">The rules have errors, so they cannot run. You can still save them.</p>
          {problems.value.filter((each) => each.severity === "error").map(finding)}
        </>
      )}
      <h3>What Save writes</h3>
      {writes.answer ? <Lines lines={writes.answer.lines} /> : waiting(writes)}
    </div>
  );
}

function Lines({ lines }: { lines: string[] }) {
  if (!lines.length) return <p>The text is that of the saved file.</p>;
  return (
    <pre class="lines">
      {lines.map((line, at) => (
        <div key={at} class={{ "+": "added", "-": "removed" }[line[0] ?? ""] ?? "quiet"}>
          {line}
        </div>
      ))}
    </pre>
  );
}
