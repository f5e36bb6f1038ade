// What is selected, unfolded, picked up or being drafted in the forms.

import { signal } from "@preact/signals";
import { given } from "../state/server";
import { apply, cardsIn, complain, names, selected, view } from "../state/session";
import type { Comparison, Edit, Fillings, GroupKind, Position } from "../types";
import { comparing } from "./filling";

export interface Draft {
  /** The part that it goes beside or inside. */
  node: string;
  position: Position;
  /** A card has a form; a part of a condition has none. */
  form?: string;
  group?: GroupKind;
  values?: Fillings;
  comparison?: Comparison;
}

export const draft = signal<Draft | null>(null);
export const unfolded = signal<Record<string, boolean>>({});
export const held = signal<{ id: string; family: string } | null>(null);

export const isWithin = (id: string | null | undefined, outer: string) =>
  id === outer || ["/", "?", "."].some((joint) => id?.startsWith(outer + joint));

export function setFolded(id: string, isFolded: boolean) {
  unfolded.value = { ...unfolded.value, [id]: !isFolded };
}

/** Unfolds what holds a part, and moves the focus there. */
export function reveal(id: string) {
  selected.value = id;
  const around = [...cardsIn(view.peek()?.forms)].filter((card) => isWithin(id, card.id));
  unfolded.value = { ...unfolded.value, ...Object.fromEntries(around.map((card) => [card.id, true])) };
  requestAnimationFrame(() => document.getElementById(id)?.focus());
}

/** An edit that adds, moves or removes a part. Rejects with a Refusal. */
export async function restructure(edit: Edit) {
  const id = await apply(edit);
  [draft.value, held.value] = [null, null];
  // An id is a position, so those of other cards may now be others'. What held a deleted card stays.
  const stays = (card: string) => !id && edit.node.startsWith(`${card}/`);
  if (!edit.node.includes("?"))
    unfolded.value = Object.fromEntries(Object.entries(unfolded.value).filter(([card]) => stays(card)));
  if (id) reveal(id);
  else requestAnimationFrame(() => document.getElementById(edit.node.replace(/\/\d+$/, ""))?.focus());
}

export const act = (edit: Edit) => restructure(edit).catch(complain);

/** Starts a comparison with a value: at the selected node, or else as a new arm of the last route. */
export function startCondition(field: string, value: string | null) {
  const comparison = comparing(field, value, names.peek());
  const [id, list] = [selected.peek(), view.peek()?.forms];
  if (id?.includes("?")) {
    draft.value = { node: id, position: "inside", comparison };
    reveal(id);
    return;
  }
  const cards = list?.cards.filter((card) => card.inner?.family === "route arm") ?? [];
  const target = cards.at(-1)?.inner ?? list;
  const form = target?.offers.find((name) => given.language.forms[name]?.slots.condition);
  if (target && form)
    draft.value = { node: target.id, position: "inside", form, values: { condition: comparison } };
}
