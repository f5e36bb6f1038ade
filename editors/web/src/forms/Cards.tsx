// The cards of a list, each in its form.

import { useComputed } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useContext, useEffect, useMemo, useRef, useState } from "preact/hooks";
import { type Item, Menu } from "../shell/Menu";
import { goTo } from "../shell/TextPane";
import { drafts, holdsUnfinished, startDraft, unfolded } from "../state/drafts";
import { isWithin, ROOT } from "../state/parts";
import { given } from "../state/server";
import { findings, overview, problems, selected, traced, verdicts } from "../state/session";
import type { Card, CardList, Fillings, Form, Position } from "../types";
import { counted, figure } from "../words";
import { ConditionTree } from "./ConditionTree";
import { DraftAt } from "./DraftView";
import { EnsureFailure, EnsureVerdict } from "./Ensure";
import { isFilled } from "./filling";
import type { Movable } from "./moving";
import { usePending } from "./pending";
import { Remarks, Row, SplitPreview } from "./Row";
import { useRuleTable } from "./RuleTable";
import { Sentence } from "./Sentence";
import { Scope } from "./scope";
import { setFolded } from "./selection";

// A long list is drawn in parts, as it is scrolled.
const AT_ONCE = 30;

const ADDERS: Record<string, string> = { statement: "+ Step", "test line": "+ Line" };

const formOf = (name: string) => given.language.forms[name] as Form;

function offers(list: CardList, node: string, position: Position): Item[] {
  return list.offers.map((form) => ({
    ...formOf(form),
    act: () => startDraft({ node, position, form }),
  }));
}

export function Adder({ list, class: style, children }: { list: CardList; class: string; children: string }) {
  const items = offers(list, list.id, "inside");
  if (items.length > 3 || list.offers.some((form) => form.includes(":"))) {
    return (
      <Menu class={style} id={list.id} label={children.replace("+", "Add")} items={() => items}>
        {children}
      </Menu>
    );
  }
  return (
    <>
      {items.map((item, at) => (
        <button key={item.label} type="button" class={style} id={at ? undefined : list.id} onClick={item.act}>
          + {item.label}
        </button>
      ))}
    </>
  );
}

export function Cards({ list }: { list: CardList }) {
  const [wanted, setWanted] = useState(AT_ONCE);
  const more = useRef<HTMLButtonElement>(null);
  const isNeeded = ({ id }: Card) =>
    isWithin(selected.value, id) || traced.value?.path[id]?.slice(1).some(Boolean);
  const needed = list.cards.length > AT_ONCE ? list.cards.findLastIndex(isNeeded) + 1 : 0;
  const count = Math.max(wanted, needed);
  useEffect(() => {
    const observer = new IntersectionObserver(
      ([entry]) => entry?.isIntersecting && setWanted(count + AT_ONCE),
    );
    if (more.current) observer.observe(more.current);
    return () => observer.disconnect();
  }, [count]);
  return (
    <>
      {list.cards.slice(0, count).map((card) => (
        <CardView key={card.id} card={card} list={list} />
      ))}
      {list.cards.length > count && (
        <button type="button" class="plain add" ref={more} onClick={() => setWanted(list.cards.length)}>
          Show the other {figure(list.cards.length - count)}
        </button>
      )}
    </>
  );
}

function useForm(card: Card) {
  const form = formOf(card.form);
  const isComplete = (values: Fillings) =>
    Object.entries(form.slots).every(
      ([name, slot]) => slot.control === "condition" || isFilled(slot, values[name]),
    );
  return usePending(card.id, card.values, (values) =>
    isComplete(values) ? { action: "fill", node: card.id, values } : null,
  );
}

/** The one ending of an arm, on the arm's own line. */
function InlineEnding({ card }: { card: Card }) {
  const pending = useForm(card);
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only hears the events of the controls inside it
    <span class={pending.isDraft ? "inline draft" : "inline"} onKeyDown={pending.forget}>
      <Sentence form={formOf(card.form)} values={pending.value} onChange={pending.change} />
      <Remarks refusal={pending.refusal} />
    </span>
  );
}

function Fold({ id, isOpen, children }: { id: string; isOpen: boolean; children: ComponentChildren }) {
  const hasDraft = useComputed(() => holdsUnfinished(id)).value;
  return (
    <button type="button" class="plain fold" aria-expanded={isOpen} onClick={() => setFolded(id, isOpen)}>
      {children}
      {hasDraft && !isOpen && <i class="quiet"> (has a draft)</i>}
    </button>
  );
}

function CardView({ card, list }: { card: Card; list: CardList }) {
  const { id, inner, condition } = card;
  const pending = useForm(card);
  const table = useRuleTable(card);
  const around = useContext(Scope);
  const columns = table?.columns ?? around.columns;
  const scope = useMemo(
    () => ({ offset: card.start, columns, seesRow: card.form.startsWith("where"), table: around.table }),
    [card.start, card.form, columns, around.table],
  );
  const tableName = card.values.table ? String(card.values.table) : undefined;
  const innerScope = useMemo(
    () => ({ offset: card.end - 1, columns, seesRow: false, table: tableName }),
    [card.end, columns, tableName],
  );
  const isDrafting = useComputed(() => drafts.value.some(({ node }) => isWithin(node, `${id}/in`))).value;
  const isOpen = useComputed(() => unfolded.value[id]).value ?? isDrafting;
  const foldsList = inner?.family === "declaration" || card.form === "test";
  const [only, ...rest] = inner?.cards ?? [];
  const ending =
    list.family === "route arm" && only?.form === "ending" && !rest.length && !isDrafting ? only : null;
  const remarks = [...problems.value, ...findings.value].filter(
    (each) =>
      (each.card === id && !(each.node && isOpen && problems.value.includes(each))) ||
      (ending && each.card === ending.id) ||
      (foldsList && !isOpen && isWithin(each.card, id)),
  );
  const verdict = card.form === "test" ? verdicts.value.find((each) => each.card === id) : undefined;
  const part: Movable = {
    id,
    family: list.family,
    inside: inner,
    isFixed: card.isLast,
  };
  const items = () => [
    ...(ending && inner
      ? offers(inner, inner.id, "inside")
          .slice(0, 4)
          .map((item) => ({ ...item, label: `First: ${item.label.toLowerCase()}`, help: "", section: 0 }))
      : []),
    { label: "Show in the text", section: 0, act: () => goTo(card.start) },
  ];
  const phrase = condition && (
    <Fold id={id} isOpen={isOpen}>
      {card.phrase}
    </Fold>
  );
  return (
    <div class={`card ${list.id === ROOT ? "top" : ""} form-${card.form.replace(/\W+/g, "-")}`}>
      <Scope.Provider value={scope}>
        {card.note && <p class="note">{card.note}</p>}
        <Row
          part={part}
          name="this rule"
          items={items}
          isDraft={pending.isDraft}
          count={pending.preview?.count}
          onKeyDown={pending.forget}
        >
          <Sentence
            form={formOf(card.form)}
            values={pending.value}
            onChange={pending.change}
            condition={phrase}
          />
          {ending && <InlineEnding key={ending.id} card={ending} />}
          {card.form === "ensure" && <EnsureVerdict id={id} />}
          {card.form === "code" && <pre>{card.code}</pre>}
          {inner?.family === "declaration" && (
            <Fold id={id} isOpen={isOpen}>
              {counted(inner.cards.length, "field")}
            </Fold>
          )}
          {card.form === "test" && (
            <Fold id={id} isOpen={isOpen}>
              {verdict ? (
                <b class={verdict.reasons.length ? "error" : "good"}>
                  {verdict.reasons.length ? "fails" : "passes"}
                </b>
              ) : (
                "show"
              )}
            </Fold>
          )}
        </Row>
        <Remarks
          {...pending}
          problems={remarks}
          refusal={
            pending.refusal ?? (verdict?.reasons.length ? { message: verdict.reasons.join("; ") } : undefined)
          }
        />
        {card.form === "ensure" && <EnsureFailure id={id} />}
        {card.form.startsWith("split") && (
          <SplitPreview pieces={pending.preview?.split ?? overview.value?.splits[id]} />
        )}
        {condition && isOpen && <ConditionTree root={condition} />}
      </Scope.Provider>
      {inner && !ending && (isOpen || !foldsList) && (
        <Scope.Provider value={innerScope}>
          <div class="inner">
            <Cards list={inner} />
            <DraftAt node={inner.id} positions={["inside"]} />
            <div class="adders">
              <Adder list={inner} class="plain add">
                {ADDERS[inner.family] ?? (inner.offers.includes("share") ? "+ Share or option" : "+ Option")}
              </Adder>
            </div>
          </div>
        </Scope.Provider>
      )}
      {table?.element}
    </div>
  );
}
