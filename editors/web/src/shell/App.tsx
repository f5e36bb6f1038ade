// The page: a bar, any banners, and the three panes.

import { useEffect, useState } from "preact/hooks";
import { DataPane } from "../data/DataPane";
import { FormsPane } from "../forms/FormsPane";
import { redo, undo } from "../state/actions";
import { conflict, download, isDirty, settle } from "../state/disk";
import { canRedo, canUndo, editor } from "../state/editor";
import { isConnected } from "../state/server";
import { files, hasErrors, isCounting, notice, overview, params } from "../state/session";
import { extent } from "../words";
import { Chooser } from "./Chooser";
import { Dialog } from "./Dialog";
import { Review } from "./Review";
import { Run, RunBadge } from "./Run";
import { TextPane } from "./TextPane";

const NOTICE_MS = 8000;
const LAYOUTS = { both: "Text and data", text: "Text", data: "Data" };

export function App({ fault }: { fault: string }) {
  if (files.value) return <Editor key={JSON.stringify(files.value)} {...files.value} />;
  return (
    <main class="welcome">
      <h1>rulelang</h1>
      <p>Choose an export, and build rules for it by pointing and dragging.</p>
      <Chooser fault={fault} />
    </main>
  );
}

function Editor({ rules, data }: { rules: string; data: string }) {
  const [dialog, setDialog] = useState<"files" | "review" | "run" | null>(null);
  const [layout, setLayout] = useState("both");
  const close = () => setDialog(null);
  useEffect(() => {
    function onKeyDown(event: KeyboardEvent) {
      const key = (event.ctrlKey || event.metaKey) && event.key.toLowerCase();
      const target = event.target as HTMLElement;
      // A box that is being typed in has its own undo, and the rules stay as they are behind a dialog.
      const isTyping =
        editor.hasFocus || target.matches(".draft :is(input, textarea), .fields input, dialog input");
      const step = key === "z" && !event.shiftKey ? undo : key === "z" || key === "y" ? redo : null;
      if (key === "s") setDialog("review");
      else if (step && !isTyping && !document.querySelector("dialog")) step();
      else if (step && !isTyping) notice.value = "Close the dialog to undo or redo.";
      else return;
      event.preventDefault();
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
  return (
    <>
      <header class="bar">
        <h1>rulelang</h1>
        <button type="button" class="files" title="Open other files" onClick={() => setDialog("files")}>
          <b>{rules}</b> <span class="quiet">{data ? `on ${data}` : "with no data"}</span>
        </button>
        <span class="quiet">{isDirty.value ? "Not saved" : "Saved"}</span>
        <RunBadge open={() => setDialog("run")} />
        <Extent />
        <select
          aria-label="Beside the forms"
          value={layout}
          onChange={(event) => setLayout(event.currentTarget.value)}
        >
          {Object.entries(LAYOUTS).map(([name, label]) => (
            <option key={name} value={name}>
              {label}
            </option>
          ))}
        </select>
        <button type="button" disabled={!canUndo.value} data-repeats onClick={undo} title="Ctrl+Z">
          Undo
        </button>
        <button type="button" disabled={!canRedo.value} data-repeats onClick={redo} title="Ctrl+Shift+Z">
          Redo
        </button>
        <button type="button" disabled={!data || hasErrors.value} onClick={() => setDialog("run")}>
          Run…
        </button>
        <button type="button" class="primary" onClick={() => setDialog("review")} title="Ctrl+S">
          Review and save…
        </button>
      </header>
      <main class={`panes shows-${layout}`}>
        <Banners rules={rules} />
        <FormsPane />
        <TextPane />
        <DataPane />
      </main>
      {dialog === "review" && <Review close={close} />}
      {dialog === "run" && <Run close={close} />}
      {dialog === "files" && (
        <Dialog title="Open" close={close}>
          <Chooser close={close} />
        </Dialog>
      )}
    </>
  );
}

function Extent() {
  const found = overview.value;
  const tried = Object.entries(params.value).flatMap(([name, value]) =>
    value ? [`${name} as ${value}`] : [],
  );
  return (
    <span
      class={`extent ${(found && !found.isWhole) || tried.length ? "sample" : ""}`}
      aria-busy={isCounting.value}
    >
      {found ? `Counts are of ${extent(found)}` : isCounting.value ? "Counting…" : "No counts"}
      {tried.length > 0 && `, trying ${tried.join(", ")}`}
    </span>
  );
}

function Banners({ rules }: { rules: string }) {
  const message = notice.value;
  useEffect(() => {
    const timer = setTimeout(() => {
      if (notice.peek() === message) notice.value = null;
    }, NOTICE_MS);
    return () => clearTimeout(timer);
  }, [message]);
  return (
    <div class="banners" role="alert">
      {!isConnected.value && (
        <p class="banner">
          The server does not answer. This browser keeps your edits: start <code>rulelang ui</code> again and
          open its new address.
          <button type="button" onClick={download}>
            Download the rules
          </button>
        </p>
      )}
      {conflict.value && (
        <p class="banner">
          {rules} has changed on disk, and you have unsaved edits.
          <button type="button" onClick={() => settle(true)}>
            Load the file
          </button>
          <button type="button" onClick={() => settle(false)}>
            Keep my version
          </button>
        </p>
      )}
      {message && <p class="toast">{message}</p>}
    </div>
  );
}
