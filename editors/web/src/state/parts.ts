// The identities of the parts of the rules.
//
// The server names a part by its place, such as "file/1/in/0", which an edit can give to another part.
// In the page a part has an id that lasts for as long as it does. Only requests and replies hold places.

import { signal } from "@preact/signals";
import type { Card, CardList, Condition, Problem, Replies, Request, View } from "../types";
import { Refusal } from "./server";

const KEPT_TEXTS = 100;
export const ROOT = "file";

/** A card, a list of cards, or a node of a condition. */
export interface Part {
  id: string;
  place: string;
  parent?: Part;
  card?: Card;
  node?: Condition;
  children: Part[];
}

/** The ids of the parts of a text, by their places. */
export interface Naming {
  text: string;
  ids: Record<string, string>;
}

/** Of the last text that parsed. */
export const naming = signal<Naming | null>(null);
export const parts = signal(new Map<string, Part>());

/** So that an undo gives back the very parts that were there. */
const namings = new Map<string, Naming>();
const prefix = Math.random().toString(36).slice(2, 8);
let made = 0;
let lastFilled: Naming | null = null;

export const isNamed = (text: string) => namings.has(text);

/** What to match the next text against. A file is empty for a moment while some programs save it. */
export const basis = () => lastFilled;

export function startNaming(kept: Naming | null) {
  namings.clear();
  if (kept) namings.set(kept.text, kept);
  [lastFilled, naming.value, parts.value] = [kept, null, new Map()];
}

/** Puts ids in the place of a view's places. With no `before`, the text has been named already. */
export function name(view: View, text: string, before: Naming | null) {
  const known = before ? undefined : namings.get(text);
  const [ids, found]: [Naming["ids"], Map<string, Part>] = [{}, new Map()];
  function add(own: { id: string }, parent?: Part, more: Partial<Part> = {}, given?: string) {
    const place = own.id;
    own.id = given ?? known?.ids[place] ?? before?.ids[view.origins[place] ?? ""] ?? `${prefix}-${++made}`;
    const part: Part = { id: own.id, place, parent, children: [], ...more };
    ids[place] = own.id;
    found.set(own.id, part);
    parent?.children.push(part);
    return part;
  }
  function addNode(node: Condition, parent: Part) {
    const part = add(node, parent, { node });
    if ("group" in node) for (const child of node.children) addNode(child, part);
  }
  function addList(list: CardList, owner?: Part) {
    const holder = add(list, owner, {}, owner ? `${owner.id}/in` : ROOT);
    if (list.family === owner?.place) list.family = owner.id;
    for (const card of list.cards) {
      const part = add(card, holder, { card });
      if (card.condition) addNode(card.condition, part);
      if (card.inner) addList(card.inner, part);
    }
  }
  if (!view.forms) return;
  addList(view.forms);
  view.problems = view.problems.map((each) => problemWith(each, (place) => ids[place] ?? ""));
  [naming.value, parts.value] = [{ text, ids }, found];
  if (view.forms.cards.length) lastFilled = { text, ids };
  namings.delete(text);
  namings.set(text, { text, ids });
  for (const old of [...namings.keys()].slice(0, -KEPT_TEXTS)) namings.delete(old);
}

/** The part and those that hold it, from the inside out. */
export function lineage(id: string | null | undefined): Part[] {
  const found = [];
  for (let part = parts.peek().get(id ?? ""); part; part = part.parent) found.push(part);
  return found;
}

export const isWithin = (id: string | null | undefined, outer: string) =>
  lineage(id).some((part) => part.id === outer);

function placeOf(id: string): string {
  const part = parts.peek().get(id);
  if (!part) throw new Refusal(404, { message: "that part of the rules is no longer there" });
  return part.place;
}

/** The request as the server takes it. One that names parts is about the text that has them. */
export function withPlaces({ edit, card, ...rest }: Request): Request {
  if (!edit && !card) return rest;
  return {
    ...rest,
    text: naming.peek()?.text,
    card: card && placeOf(card),
    edit: edit && { ...edit, node: placeOf(edit.node), target: edit.target && placeOf(edit.target) },
  };
}

type IdOf = (place: string) => string;

const rekeyed = <Item>(items: Record<string, Item>, idOf: IdOf) =>
  Object.fromEntries(Object.entries(items).map(([place, item]) => [idOf(place), item]));

const problemWith = (problem: Problem, idOf: IdOf): Problem => ({
  ...problem,
  card: problem.card && idOf(problem.card),
  node: problem.node && idOf(problem.node),
});

/** The replies that hold places, besides a view. */
const WITH_IDS: { [Name in keyof Replies]?: (reply: Replies[Name], idOf: IdOf) => Replies[Name] } = {
  evaluate: ({ overview, ...rest }, idOf) => ({
    ...rest,
    overview: overview && {
      ...overview,
      counts: rekeyed(overview.counts, idOf),
      splits: rekeyed(overview.splits, idOf),
      ensures: rekeyed(overview.ensures, idOf),
      flows: overview.flows.map((flow) => ({ ...flow, card: idOf(flow.card) })),
    },
  }),
  explain: (reply, idOf) => ({ ...reply, path: rekeyed(reply.path, idOf) }),
  stops: (reply, idOf) =>
    reply.map((stop) => ({
      ...stop,
      fixes: stop.fixes.map((fix) => ({ ...fix, edit: { ...fix.edit, node: idOf(fix.edit.node) } })),
    })),
  tests: (reply, idOf) => reply.map((each) => ({ ...each, card: each.card && idOf(each.card) })),
  prove: (reply, idOf) => reply.map((each) => problemWith(each, idOf)),
};

/** A reply about a text, as the page takes it. */
export function withIds<Name extends keyof Replies>(request: Name, reply: Replies[Name], text: string) {
  const ids = namings.get(text)?.ids;
  return WITH_IDS[request]?.(reply, (place) => ids?.[place] ?? "") ?? reply;
}
