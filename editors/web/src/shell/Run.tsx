// A run over the whole input, with its progress.

import { useEffect, useState } from "preact/hooks";
import { Stops } from "../forms/Stops";
import { isDirty } from "../state/disk";
import { given, type Refusal } from "../state/server";
import { ask, files } from "../state/session";
import type { RunStatus } from "../types";
import { counted, sentence } from "../words";
import { Dialog } from "./Dialog";

const POLL_MS = 200;

const HEADLINES = { running: "", done: "Done.", failed: "The run failed.", cancelled: "Cancelled." };

export function Run({ close }: { close: () => void }) {
  const [output, setOutput] = useState("out");
  const [format, setFormat] = useState("");
  const [status, setStatus] = useState<RunStatus | null>(null);
  const send = (name: "run" | "progress" | "cancel") =>
    ask(name, { output, format }).then(setStatus, (refusal: Refusal) =>
      setStatus({ state: "failed", read: 0, text: sentence(refusal) }),
    );
  const isRunning = status?.state === "running";
  // A run goes on when the dialog is closed, or the page reloaded.
  useEffect(() => {
    ask("progress").then(
      (found) => found?.state === "running" && setStatus(found),
      () => null,
    );
  }, []);
  useEffect(() => {
    const timer = isRunning ? setTimeout(() => send("progress"), POLL_MS) : undefined;
    return () => clearTimeout(timer);
  });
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
      </div>
      <p class="quiet">
        Each port gets a file there, in place of any from an earlier run.
        {isDirty.value && " The rules run as they are shown, with your unsaved edits."}
      </p>
      <div role="status">
        {isRunning && (
          <p>
            <progress aria-label="Progress" value={status.share ?? undefined} />{" "}
            {counted(status.read, "record")} read
          </p>
        )}
        {status && <b class={status.state === "failed" ? "error" : ""}>{HEADLINES[status.state]}</b>}
        {status?.text && <pre>{status.text}</pre>}
      </div>
      {status?.state === "failed" && <Stops occasion={status} />}
      <footer>
        <button type="button" onClick={close}>
          Close
        </button>
        <button type="button" class="primary" onClick={() => send(isRunning ? "cancel" : "run")}>
          {isRunning ? "Cancel the run" : "Run"}
        </button>
      </footer>
    </Dialog>
  );
}
