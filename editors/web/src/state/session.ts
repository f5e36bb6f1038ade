// What the server says of the text as it stands: its forms, its problems and its counts.

import { batch, computed, effect, signal } from "@preact/signals";
import type {
  Card,
  CardList,
  Complaint,
  Edit,
  Explanation,
  Name,
  Overview,
  Problem,
  Replies,
  Request,
  Verdict,
  View,
} from "../types";
import { sentence } from "../words";
import { replace, text } from "./editor";
import { type Refusal, request, SUPERSEDED } from "./server";

const PAUSE_MS = 150;

export const files = signal<{ rules: string; data: string } | null>(null);
export const params = signal<Record<string, string>>({});
/** It changes when the data does on disk, or a table or an include. */
export const stamps = signal("");

/** The last view whose text parsed, and the text of the last view. */
export const view = signal<View | null>(null);
export const viewed = signal<string | null>(null);
export const problems = signal<Problem[]>([]);
export const doesParse = signal(true);
export const names = signal<Name[]>([]);
export const columns = signal<string[]>([]);

export const overview = signal<Overview | null>(null);
export const uncounted = signal<Complaint | null>(null);
export const isCounting = signal(false);
export const verdicts = signal<Verdict[]>([]);
export const findings = signal<Problem[]>([]);
/** The record whose path is lit, with its own counts. */
export const traced = signal<({ number: number } & Explanation) | null>(null);

export const selected = signal<string | null>(null);
export const notice = signal<string | null>(null);

export const hasErrors = computed(() => problems.value.some((each) => each.severity === "error"));

/** A request about the open files and the text as it stands. */
export function ask<Key extends keyof Replies>(name: Key, more: Request = {}) {
  return request(name, { ...files.peek(), text: text.peek(), params: params.peek(), ...more });
}

export function complain(error: unknown) {
  const refusal = error as Refusal;
  if (refusal.status !== SUPERSEDED && refusal.status !== 0) notice.value = sentence(refusal);
}

export function* cardsIn(list: CardList | null | undefined): Generator<Card> {
  for (const card of list?.cards ?? []) {
    yield card;
    yield* cardsIn(card.inner);
  }
}

let round = 0;

function show(next: View, of: string) {
  batch(() => {
    if (viewed.peek() !== of) findings.value = [];
    viewed.value = of;
    problems.value = next.problems;
    doesParse.value = next.forms !== null;
    if (next.forms) [view.value, names.value] = [next, next.names ?? []];
  });
  count().catch(complain);
}

async function count() {
  const own = ++round;
  isCounting.value = true;
  const answer = await ask("evaluate");
  if (own !== round) return;
  batch(() => {
    overview.value = answer.overview ?? null;
    uncounted.value = answer.why ?? null;
    columns.value = answer.columns;
    if (answer.names) names.value = answer.names;
    isCounting.value = false;
  });
  const number = traced.peek()?.number;
  if (number) await trace(answer.overview && number <= answer.overview.read ? number : null);
  const found = hasErrors.peek() ? [] : await ask("tests");
  if (own === round) verdicts.value = found;
}

export async function trace(number: number | null) {
  traced.value = number ? { number, ...(await ask("explain", { number })) } : null;
}

export async function refresh() {
  const of = text.peek();
  const next = await ask("view");
  if (of === text.peek()) show(next, of);
}

effect(() => {
  if (!files.value || text.value === viewed.value) return;
  round++;
  const timer = setTimeout(() => refresh().catch(complain), viewed.peek() === null ? 0 : PAUSE_MS);
  return () => clearTimeout(timer);
});

let queue: Promise<unknown> = Promise.resolve();

/** Asks for a new text, after any earlier request for one. Rejects with a Refusal. */
export function rewrite(name: "edit" | "add_test", more: Request): Promise<string | null> {
  const done = queue.then(async () => {
    const before = text.peek();
    const answer = await ask(name, more);
    if (before !== text.peek()) throw new Error("the text changed meanwhile, so this was not applied");
    batch(() => {
      replace(answer.text);
      show(answer.view, answer.text);
      selected.value = answer.selected;
      notice.value = null;
    });
    return answer.selected;
  });
  queue = done.catch(() => null);
  return done;
}

export const apply = (edit: Edit) => rewrite("edit", { edit });
