// The copy of unsaved work that the browser keeps. Each tab has its own, and holds a lock on it while it lives.

import type { Draft, Pending } from "./drafts";
import type { Naming } from "./parts";
import { given, token } from "./server";

/** In this tab's session: the keys that it has left, by a reload or for other files. */
const LEFT = "left";

export interface Work {
  text: string;
  /** The text and the version of the file that it started from. */
  base: string;
  version: string;
  data?: string;
  time?: number;
  naming?: Naming | null;
  drafts?: Draft[];
  pendings?: Record<string, Pending>;
  unfolded?: Record<string, boolean>;
}

let own: { key: string; release?: () => void } | null = null;

const left = (): string[] => JSON.parse(sessionStorage.getItem(LEFT) ?? "[]");

// A tab of a server that has ended can save nothing, so its lock does not count.
// A token may start with a hyphen, which the name of a lock may not.
const lockOf = (key: string) => `tab ${token} ${key}`;

function noteLeft() {
  if (own) sessionStorage.setItem(LEFT, JSON.stringify([own.key, ...left().slice(0, 50)]));
}

addEventListener("pagehide", noteLeft);

/**
 * Finds the work that was left on these files: this tab's own, or else the latest of a tab that is gone.
 * `take` makes it this tab's. `hasOthers` says that there is more, in another tab or left by one.
 */
export async function findWork(rules: string, data: string) {
  const name = `unsaved ${given.folder} ${rules}`;
  const held = (await navigator.locks.query()).held?.map((lock) => lock.name) ?? [];
  const mine = [own?.key, ...left()];
  const all = Object.keys(localStorage)
    .filter((key) => key.split("\n")[0] === name)
    .map((key) => ({ key, work: JSON.parse(localStorage.getItem(key) ?? "{}") as Work }))
    // Rules that were never saved belong to the data that they were started on.
    .filter(({ work }) => work.version || (work.data ?? data) === data)
    .sort((a, b) => (b.work.time ?? 0) - (a.work.time ?? 0));
  const found =
    all.find(({ key }) => mine.includes(key)) ?? all.find(({ key }) => !held.includes(lockOf(key)));
  function take() {
    noteLeft();
    own?.release?.();
    const next: NonNullable<typeof own> = { key: `${name}\n${crypto.randomUUID()}` };
    own = next;
    navigator.locks.request(lockOf(next.key), () =>
      own === next ? new Promise<void>((release) => Object.assign(next, { release })) : undefined,
    );
    if (found) localStorage.removeItem(found.key);
  }
  return { work: found?.work, hasOthers: all.length > (found ? 1 : 0), take };
}

/** Throws if the browser has no room. */
export function keep(work: Work | null) {
  if (!own) return;
  if (work) localStorage.setItem(own.key, JSON.stringify({ ...work, time: Date.now() }));
  else localStorage.removeItem(own.key);
}
