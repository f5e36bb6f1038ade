// A run over the whole input, with its progress.

import { useEffect, useState } from "preact/hooks";
import { Stops } from "../forms/Stops";
import { isDirty } from "../state/disk";
import { commitAll } from "../state/drafts";
import { cancelRun, isAsking, isRunning, lookAtRun, run, startRun } from "../state/run";
import { given, type Refusal } from "../state/server";
import { files, params, view } from "../state/session";
import { counted, sentence } from "../words";
import { Dialog } from "./Dialog";
import { Unfinished } from "./Unfinished";

const HEADLINES = { running: "", done: "Done.", failed: "The run failed.", cancelled: "Cancelled." };
const BADGES = { running: "Running", done: "Run done", failed: "Run failed", cancelled: "Run cancelled" };

/** The state of the run, for the bar. */
export function RunBadge({ open }: { open: () => void }) {
  const status = run.value;
  if (!status) return null;
  return (
    <button type="button" class={`plain link ${status.state === "failed" ? "error" : ""}`} onClick={open}>
      {BADGES[status.state]} {status.share ? `${Math.floor(100 * status.share)}%` : ""}
    </button>
  );
}

export function Run({ close }: { close: () => void }) {
  const status = run.value;
  const [output, setOutput] = useState(status?.output ?? "out");
  const [format, setFormat] = useState(status?.format ?? "");
  const [typed, setTyped] = useState<Record<string, string>>({});
  const [refusal, setRefusal] = useState<Refusal | null>(null);
  useEffect(() => {
    commitAll();
    lookAtRun();
  }, []);
  // A value that is only being tried starts its box where there is no default to run with.
  const own = (view.value?.params ?? []).map(({ name, isRequired }) => ({
    name,
    hint: isRequired ? "needed" : "its default",
    value: typed[name] ?? ((isRequired && params.value[name]) || ""),
  }));
  const canRun = !isRunning.value && !isAsking.value;

  function start() {
    const values = Object.fromEntries(own.map(({ name, value }) => [name, value]));
    if (canRun) startRun({ output, format, params: values }).then(setRefusal);
  }

  return (
    <Dialog title={`Run on all of ${files.value?.data}`} close={close}>
      <div class="fields">
        <label>
          Output folder <input value={output} onInput={(event) => setOutput(event.currentTarget.value)} />
        </label>
        <label>
          Format
          <select value={format} onChange={(event) => setFormat(event.currentTarget.value)}>
            <option value="">as the input</option>
            {given.formats.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </label>
        {own.map(({ name, hint, value }) => (
          <label key={name}>
            Run with {name} as
            <input
              placeholder={hint}
              value={value}
              onInput={(event) => setTyped({ ...typed, [name]: event.currentTarget.value })}
            />
          </label>
        ))}
      </div>
      <p class="quiet">
        Each port gets a file there, in place of any from an earlier run.
        {isDirty.value && " The rules run as they are shown, with your unsaved edits."}
      </p>
      <Unfinished close={close} />
      <footer>
        <button
          type="button"
          disabled={!isRunning.value || isAsking.value}
          onClick={() => cancelRun().then(setRefusal)}
        >
          Cancel the run
        </button>
        <button type="button" onClick={close}>
          Close
        </button>
        <button type="button" class="primary" aria-disabled={!canRun} onClick={start}>
          Run
        </button>
      </footer>
      <div role="status">
        {refusal && <p class="error">The run did not start: {sentence(refusal)}</p>}
        {status?.state === "running" && (
          <p>
            <progress aria-label="Progress" value={status.share ?? undefined} />{" "}
            {counted(status.read, "record")} of {status.data} read
          </p>
        )}
        {status && !refusal && (
          <b class={status.state === "failed" ? "error" : ""}>{HEADLINES[status.state]}</b>
        )}
        {status?.text && !refusal && <pre>{status.text}</pre>}
      </div>
      {(refusal || status?.state === "failed") && <Stops occasion={refusal ?? status} />}
    </Dialog>
  );
}
