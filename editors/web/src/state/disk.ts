// Opening and saving, changes on disk, and the copy of unsaved edits that the browser keeps.

import { batch, computed, effect, signal } from "@preact/signals";
import { load, replace, text } from "./editor";
import { CHANGED_ON_DISK, given, isConnected, type Refusal, request } from "./server";
import {
  ask,
  complain,
  files,
  notice,
  overview,
  refresh,
  selected,
  stamps,
  traced,
  view,
  viewed,
} from "./session";

const WATCH_MS = 1000;

interface Version {
  text: string;
  version: string;
}

/** The file as it was when the text was opened or saved. A new file has no version. */
export const saved = signal<Version>({ text: "", version: "" });
/** The file as it is now, if that differs and there are unsaved edits. */
export const conflict = signal<Version | null>(null);
export const isDirty = computed(() => text.value !== saved.value.text || !saved.value.version);

const keyOf = (rules: string) => `unsaved ${given.folder} ${rules}`;

export async function open(rules: string, data: string) {
  const found = await request("open", { rules, data });
  const kept: (Version & { base: string }) | null = JSON.parse(
    localStorage.getItem(keyOf(found.rules)) ?? "null",
  );
  batch(() => {
    [view.value, viewed.value, overview.value, traced.value, selected.value, conflict.value] = [
      null,
      null,
      null,
      null,
      null,
      null,
    ];
    files.value = { rules: found.rules, data };
    saved.value = found;
    load(found.text);
    if (kept && kept.text !== found.text) {
      replace(kept.text);
      saved.value = { text: kept.base, version: kept.version };
      notice.value = "Your unsaved edits are back. Undo gives the file as it is on disk.";
    }
  });
  history.replaceState(null, "", `#${new URLSearchParams({ rules: found.rules, data })}`);
  document.title = `${found.rules} – rulelang`;
}

effect(() => {
  if (!files.value) return;
  const [key, base] = [keyOf(files.value.rules), saved.value];
  try {
    if (text.value === base.text) localStorage.removeItem(key);
    else
      localStorage.setItem(key, JSON.stringify({ text: text.value, base: base.text, version: base.version }));
  } catch {
    notice.value = "The browser has no room to keep your edits through a reload, so save them soon.";
  }
});

export async function save() {
  const own = text.peek();
  try {
    const { version } = await ask("save", { version: saved.peek().version });
    saved.value = { text: own, version };
  } catch (error) {
    if ((error as Refusal).status === CHANGED_ON_DISK) await look();
    throw error;
  }
}

/** Ends a conflict. Whichever text loses can still be had by undo, or is on disk until the next save. */
export function settle(takesDisk: boolean) {
  const disk = conflict.peek();
  if (!disk) return;
  batch(() => {
    if (takesDisk) replace(disk.text);
    [saved.value, conflict.value] = [disk, null];
  });
}

async function look() {
  const [open, base, wasConnected] = [files.peek(), saved.peek(), isConnected.peek()];
  if (!open) return;
  const found = await request("watch", {
    ...open,
    version: base.version,
  });
  if (open !== files.peek() || base !== saved.peek()) return;
  const disk = found.text === null ? null : { text: found.text, version: found.version };
  if (disk?.version !== conflict.peek()?.version) conflict.value = disk;
  if (disk && !disk.version) settle(false);
  else if (disk && [base.text, disk.text].includes(text.peek())) settle(true);
  const isNews = !wasConnected || (stamps.peek() !== "" && found.stamps !== stamps.peek());
  stamps.value = found.stamps;
  if (isNews) await refresh();
}

export async function watch() {
  await look().catch(complain);
  setTimeout(watch, WATCH_MS);
}

export function download() {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text.peek()], { type: "text/plain" }));
  link.download = files.peek()?.rules.split(/[\\/]/).at(-1) ?? "";
  link.click();
}
