// What is selected, unfolded or picked up in the forms, and where the focus goes.

import { effect, signal } from "@preact/signals";
import { apply, type Intent } from "../state/actions";
import { startDraft, unfolded } from "../state/drafts";
import { lineage, parts } from "../state/parts";
import { given } from "../state/server";
import { complain, names, selected, traced, view } from "../state/session";
import type { Count, Value } from "../types";
import { comparing } from "./filling";

export const held = signal<{ id: string; family: string } | null>(null);

export function setFolded(id: string, isFolded: boolean) {
  unfolded.value = { ...unfolded.value, [id]: !isFolded };
}

function unfold(id: string) {
  unfolded.value = { ...unfolded.value, ...Object.fromEntries(lineage(id).map((part) => [part.id, true])) };
}

/** After the page is drawn, and before the next key is heard. */
const afterDrawing = (act: () => void) => queueMicrotask(() => queueMicrotask(act));

/** An ending that stands on its arm's line has no handle of its own. */
export const handleOf = (id: string | null | undefined) =>
  lineage(id)
    .map((part) => document.getElementById(part.id))
    .find(Boolean);

/** Unfolds a part and what holds it, and moves the focus there. */
export function reveal(id: string, unfolds = id) {
  selected.value = id;
  unfold(unfolds);
  afterDrawing(() => handleOf(id)?.focus());
}

/** Scrolls to where the way of the traced record ends, and leaves the focus where it is. */
export function showEndOfPath() {
  const path = traced.peek()?.path ?? {};
  const isOnPath = ([reached, held, failed]: Count) => failed || (held ?? reached);
  const cards = [...parts.peek().values()].filter(({ id, card }) => card && path[id] && isOnPath(path[id]));
  const last = cards.at(-1)?.id;
  if (!last) return;
  selected.value = last;
  afterDrawing(() => handleOf(last)?.scrollIntoView({ block: "center" }));
}

const isFocusLost = () => document.activeElement === document.body;

// A control loses the focus when its part moves in the page, and has none to give if it was drawn anew.
effect(() => {
  const [all, element] = [parts.value, document.activeElement];
  const id = element?.closest<HTMLElement>("[data-id]")?.dataset.id ?? "";
  if (!(element instanceof HTMLElement) || !all.has(id)) return;
  afterDrawing(() => isFocusLost() && (element.isConnected ? element : handleOf(id))?.focus());
});

/** An edit that adds, moves or removes a part. Rejects with a Refusal. */
export async function restructure(intent: Intent, onDone?: () => void) {
  const from = document.activeElement;
  let [around, isMove]: [string?, boolean?] = [];
  const id = await apply(() => {
    const edit = typeof intent === "function" ? intent() : intent;
    [around, isMove] = [lineage(edit?.node)[1]?.id, edit?.action === "move"];
    return edit;
  }, onDone);
  // The user may have gone on to another part meanwhile.
  if (document.activeElement !== from && !isFocusLost()) return;
  if (id) reveal(id, isMove ? lineage(id)[1]?.id : id);
  else handleOf(around)?.focus();
}

export const act = (intent: Intent) => restructure(intent).catch(complain);

/** Starts a comparison with a value: at the selected node, or else as a new arm of the last route. */
export function startCondition(field: string, value: Value) {
  const comparison = comparing(field, value, names.peek());
  const [part, list] = [parts.peek().get(selected.peek() ?? ""), view.peek()?.forms];
  if (part?.node) {
    unfold(part.id);
    startDraft({ node: part.id, position: "inside", comparison });
    return;
  }
  const cards = list?.cards.filter((card) => card.inner?.family === "route arm") ?? [];
  const target = cards.at(-1)?.inner ?? list;
  const form = target?.offers.find((name) => given.language.forms[name]?.slots.condition);
  if (target && form)
    startDraft({ node: target.id, position: "inside", form, values: { condition: comparison } });
}
