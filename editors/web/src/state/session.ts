// What the server says of the text as it stands: its forms, its problems and its counts.

import { batch, computed, effect, signal } from "@preact/signals";
import type {
  Complaint,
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
import { text } from "./editor";
import { basis, isNamed, type Naming, name, withIds, withPlaces } from "./parts";
import { type Refusal, request, SUPERSEDED } from "./server";

const PAUSE_MS = 150;

/** The number of the latest count. The answers to earlier ones are dropped. */
let round = 0;

export const files = signal<{ rules: string; data: string } | null>(null);
export const params = signal<Record<string, string>>({});
/** It changes when the data does on disk, or a table or an include. */
export const stamps = signal<string | null>(null);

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

/** Forgets all that belongs to the files that were open. */
export function startSession(open: { rules: string; data: string }) {
  round++;
  for (const each of [stamps, view, viewed, overview, uncounted, traced, selected, notice]) each.value = null;
  for (const each of [problems, names, columns, verdicts, findings]) each.value = [];
  [files.value, params.value, doesParse.value] = [open, {}, true];
}

export const hasErrors = computed(() => problems.value.some((each) => each.severity === "error"));

/** A request about the open files and the text as it stands. */
export async function ask<Key extends keyof Replies>(name: Key, more: Request = {}): Promise<Replies[Key]> {
  const body = { ...files.peek(), params: params.peek(), ...withPlaces({ text: text.peek(), ...more }) };
  return withIds(name, await request(name, body), body.text ?? "");
}

export function complain(error: unknown) {
  const refusal = error as Refusal;
  if (refusal.status !== SUPERSEDED && refusal.status !== 0) notice.value = sentence(refusal);
}

/** The view's origins are in the text of `before`. */
export function show(next: View, of: string, before: Naming | null) {
  batch(() => {
    name(next, of, before);
    if (viewed.peek() !== of) findings.value = [];
    viewed.value = of;
    problems.value = next.problems;
    doesParse.value = next.forms !== null;
    if (next.forms) [view.value, names.value] = [next, next.names ?? []];
    const kept = Object.entries(params.peek()).filter(([own]) =>
      next.params?.some(({ name }) => name === own),
    );
    if (!hasErrors.peek() && kept.length < Object.keys(params.peek()).length)
      params.value = Object.fromEntries(kept);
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

/** Counts with this value for a param. With none, it has its default. */
export function tryParam(name: string, value: string) {
  params.value = { ...params.value, [name]: value };
  count().catch(complain);
}

export async function refresh() {
  const [of, open, before] = [text.peek(), files.peek(), basis()];
  const next = await ask("view", isNamed(of) ? {} : { before: before?.text });
  if (of === text.peek() && open === files.peek()) show(next, of, isNamed(of) ? null : before);
}

effect(() => {
  if (!files.value || text.value === viewed.value) return;
  round++;
  const timer = setTimeout(() => refresh().catch(complain), viewed.peek() === null ? 0 : PAUSE_MS);
  return () => clearTimeout(timer);
});
