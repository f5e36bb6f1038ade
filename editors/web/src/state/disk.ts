// Opening and saving, changes on disk, and the copy of unsaved edits that the browser keeps.

import { batch, computed, effect, signal } from "@preact/signals";
import { enqueue } from "./actions";
import { commitAll, drafts, pendingIds, pendings, unfolded } from "./drafts";
import { load, replace, text } from "./editor";
import { findWork, keep } from "./kept";
import { basis, naming, startNaming } from "./parts";
import { CHANGED_ON_DISK, isConnected, type Refusal, request } from "./server";
import { ask, complain, files, notice, refresh, stamps, startSession } from "./session";

const WATCH_MS = 1000;

export interface Version {
  text: string;
  version: string;
}

/** The file as it was when the text was opened or saved. A new file has no version. */
export const saved = signal<Version>({ text: "", version: "" });
/** The file as it is now, if that differs and there are unsaved edits. */
export const conflict = signal<Version | null>(null);
export const isDirty = computed(() => text.value !== saved.value.text || !saved.value.version);

/** The file was there, and is not any more. */
const isGone = signal(false);

export const open = (rules: string, data: string) =>
  enqueue(async () => {
    const found = await request("open", { rules, data });
    const { work, hasOthers, take } = await findWork(found.rules, data);
    batch(() => {
      take();
      startSession({ rules: found.rules, data });
      startNaming(work?.naming ?? null);
      [saved.value, conflict.value, isGone.value] = [found, null, false];
      [drafts.value, pendings.value, unfolded.value] = [
        work?.drafts ?? [],
        work?.pendings ?? {},
        work?.unfolded ?? {},
      ];
      load(found.text);
      if (hasOthers) notice.value = "Another tab has unsaved edits to these rules too.";
      if (work && work.text !== found.text && (work.text !== work.base || !found.version)) {
        replace(work.text);
        saved.value = { text: work.base, version: work.version };
        notice.value = `Your unsaved edits are back. Undo gives the file as it is on disk. ${notice.value ?? ""}`;
      }
    });
    history.replaceState(null, "", `#${new URLSearchParams({ rules: found.rules, data })}`);
    document.title = `${found.rules} – rulelang`;
    // A reload leaves the box that was being typed in.
    if (work?.pendings) refresh().then(commitAll, complain);
  });

effect(() => {
  if (!files.value) return;
  const base = saved.value;
  const touched = drafts.value.filter((each) => each.isTouched);
  // Until the first view has come, there is no telling which changes still have their parts.
  const changed = naming.value ? pendingIds() : Object.keys(pendings.value);
  const hasDrafts = touched.length + changed.length > 0;
  const work = { text: text.value, base: base.text, version: base.version, data: files.value.data };
  try {
    if (hasDrafts)
      keep({ ...work, naming: basis(), drafts: touched, pendings: pendings.value, unfolded: unfolded.value });
    else keep(work.text !== work.base || isGone.value ? work : null);
  } catch {
    notice.value = "The browser has no room to keep your edits through a reload, so save them soon.";
  }
});

/** Writes the text that was reviewed, against the version that it was reviewed against. */
export const save = (reviewed: Version) =>
  enqueue(async () => {
    try {
      const { version } = await ask("save", reviewed);
      [saved.value, isGone.value] = [{ text: reviewed.text, version }, false];
    } catch (error) {
      if ((error as Refusal).status === CHANGED_ON_DISK) await look();
      throw error;
    }
  });

/** Ends a conflict. Whichever text loses can still be had by undo, or is on disk until the next save. */
export function settle(takesDisk: boolean) {
  const disk = conflict.peek();
  if (!disk) return;
  batch(() => {
    if (takesDisk) replace(disk.text);
    [saved.value, conflict.value, isGone.value] = [disk, null, false];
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
  batch(() => {
    if (disk && !disk.version) {
      // Some programs move a file away while they save it, so its text stays the base of the edits.
      [saved.value, conflict.value, isGone.value] = [{ text: base.text, version: "" }, null, true];
      return;
    }
    if (disk?.version !== conflict.peek()?.version) conflict.value = disk;
    if (disk && [base.text, disk.text].includes(text.peek())) settle(true);
    else if (disk?.text === base.text) settle(false);
  });
  const isNews = !wasConnected || found.stamps !== stamps.peek();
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
