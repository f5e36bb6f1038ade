// What has been filled in and is not in the text yet. It is held by the ids of parts, apart from their forms.

import { signal } from "@preact/signals";
import type { Comparison, Complaint, Edit, Fillings, GroupKind, Position } from "../types";
import { apply } from "./actions";
import { isWithin, parts } from "./parts";
import type { Refusal } from "./server";

/** A new part. */
export interface Draft {
  key: string;
  /** The part that it goes beside or inside. */
  node: string;
  position: Position;
  /** A card has a form; a part of a condition has none. */
  form?: string;
  group?: GroupKind;
  values?: Fillings;
  comparison?: Comparison;
  /** The user has filled something in. */
  isTouched?: boolean;
}

/** New values for a part that is there. */
export interface Pending {
  value: unknown;
  /** What the part held, which they would replace. */
  base: string;
  /** Null until they are complete. */
  edit: Edit | null;
  refusal?: Complaint;
}

export const drafts = signal<Draft[]>([]);
export const pendings = signal<Record<string, Pending>>({});
export const unfolded = signal<Record<string, boolean>>({});

let justStarted = "";

/** Only a draft that has nothing filled in makes way for it. */
export function startDraft(draft: Omit<Draft, "key">) {
  justStarted = crypto.randomUUID();
  drafts.value = [...drafts.peek().filter((each) => each.isTouched), { ...draft, key: justStarted }];
}

/** True once for a draft, when it is first drawn. */
export function isJustStarted({ key }: Draft) {
  if (key !== justStarted) return false;
  justStarted = "";
  return true;
}

export function fillDraft({ key }: Draft, filled: Pick<Draft, "values" | "comparison">) {
  drafts.value = drafts
    .peek()
    .map((each) => (each.key === key ? { ...each, ...filled, isTouched: true } : each));
}

export function dropDraft({ key }: Draft) {
  drafts.value = drafts.peek().filter((each) => each.key !== key);
}

function baseOf(id: string): string {
  const { card, node } = parts.value.get(id) ?? {};
  return (
    JSON.stringify(card ? [card.form, card.values] : node && "comparison" in node && node.comparison) ?? ""
  );
}

/** Values that were meant for what a part held earlier lie by, until an undo brings that back. */
export function pendingOf(id: string): Pending | undefined {
  const own = pendings.value[id];
  return own && own.base === baseOf(id) ? own : undefined;
}

export const pendingIds = () => Object.keys(pendings.value).filter(pendingOf);

/** The part of each draft that has something filled in, and of each change that the text cannot take. */
export const unfinished = () => [
  ...drafts.value.flatMap((each) => (each.isTouched ? [each.node] : [])),
  ...pendingIds().filter((id) => !pendingOf(id)?.edit || pendingOf(id)?.refusal),
];

export const holdsUnfinished = (outer: string) => unfinished().some((id) => isWithin(id, outer));

function put(id: string, own: Pending | undefined) {
  const { [id]: _, ...others } = pendings.peek();
  pendings.value = own ? { ...others, [id]: own } : others;
}

export const hold = (id: string, value: unknown, edit: Edit | null) =>
  put(id, { value, edit, base: baseOf(id) });

export const forget = (id: string) => put(id, undefined);

/** By part: the last edit that was sent and is not answered yet. */
const sent = new Map<string, Edit>();

export const isBeingSent = (id: string) => sent.has(id);

/** Puts a part's pending values in the text, if they are complete. */
export async function commit(id: string) {
  const edit = pendingOf(id)?.edit;
  if (!edit || sent.get(id) === edit) return;
  sent.set(id, edit);
  function onDone() {
    const now = pendings.peek()[id];
    put(id, now && now.edit !== edit ? { ...now, base: baseOf(id) } : undefined);
  }
  await apply(edit, onDone).catch(({ message, hint }: Refusal) => {
    const now = pendings.peek()[id];
    if (now?.edit === edit) put(id, { ...now, refusal: { message, hint } });
  });
  if (sent.get(id) === edit) sent.delete(id);
}

export const commitAll = () => Promise.all(pendingIds().map(commit));
