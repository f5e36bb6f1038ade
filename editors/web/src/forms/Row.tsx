// The line of a card or of a node: its handle, its controls and its counts. And what is said below it.

import { useComputed } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { type Item, Menu } from "../shell/Menu";
import { parts } from "../state/parts";
import { overview, selected, traced } from "../state/session";
import type { Complaint, Count, Pieces, Problem } from "../types";
import { figure, sentence } from "../words";
import { type Movable, movingItems, onHandleKey, useDragging } from "./moving";

interface Props {
  part: Movable;
  name: string;
  items?: () => Item[];
  isDraft?: boolean;
  onKeyDown?: (event: KeyboardEvent) => void;
  /** In place of its own, while it is a draft. */
  count?: Count | null;
  children: ComponentChildren;
}

function pathClass(id: string): string {
  const [reached, held, failed] = traced.value?.path[id] ?? [];
  if (failed) return "path-failed";
  if (held) return "path-taken";
  return reached ? (held === null ? "path-passed" : "path-false") : "";
}

export function Row({ part, name, items, isDraft, onKeyDown, count, children }: Props) {
  const { row, handle, edge } = useDragging(part);
  const all = () =>
    [...(items?.() ?? []), ...movingItems(part)].toSorted((a, b) => (a.section ?? 0) - (b.section ?? 0));
  const isSelected = useComputed(() => selected.value === part.id).value;
  const place = useComputed(() => parts.value.get(part.id)?.place).value;
  const classes = [
    "row",
    pathClass(part.id),
    isSelected && "selected",
    isDraft && "draft",
    edge && `drop-${edge}`,
  ];
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only hears the events of the controls inside it
    <div
      class={classes.filter(Boolean).join(" ")}
      ref={row}
      data-id={part.id}
      data-part={place}
      onFocusIn={() => {
        selected.value = part.id;
      }}
      onKeyDown={(event) => {
        onHandleKey(event, all);
        onKeyDown?.(event);
      }}
    >
      <Menu class="handle" id={part.id} label={`Move or change ${name}`} items={all} buttonRef={handle}>
        ⠿
      </Menu>
      <div class="content">{children}</div>
      <Tally count={isDraft ? count : overview.value?.counts[part.id]} />
    </div>
  );
}

export function Tally({ count }: { count?: Count | null }) {
  const [reached = null, held = null, failed] = count ?? [];
  const title = [
    reached !== null && `${figure(reached)} reached this`,
    held !== null && `${figure(held)} ${reached === null ? "took this arm" : "true"}`,
    failed && `${figure(failed)} failed`,
  ];
  return (
    <span class="tally" title={title.filter(Boolean).join(", ")}>
      {!!failed && <span class="failed">{figure(failed)} failed</span>}
      {held !== null && <b class={held ? "" : "none"}>{figure(held)}</b>}
      {reached !== null && <span>{held === null ? `${figure(reached)} in` : `of ${figure(reached)}`}</span>}
    </span>
  );
}

export function Remarks({
  refusal,
  isIncomplete,
  problems = [],
}: {
  refusal?: Complaint;
  isIncomplete?: boolean;
  problems?: Problem[];
}) {
  return (
    <>
      {isIncomplete && (
        <p class="remark quiet">A draft: the rules change once it is complete. Esc drops it.</p>
      )}
      {refusal && (
        <p class="remark error" role="alert">
          {sentence(refusal)}
        </p>
      )}
      {problems.map((each) => (
        <p key={`${each.start} ${each.message}`} class={`remark ${each.severity}`}>
          {sentence(each)}
          {each.example && <code> for example {each.example}</code>}
        </p>
      ))}
    </>
  );
}

export function SplitPreview({ pieces }: { pieces?: Pieces | null }) {
  if (!pieces?.length) return null;
  return (
    <ul class="pieces" aria-label="The pieces">
      {pieces.map(([text, own]) => (
        <li key={text}>
          <code title={text}>{text}</code> →
          {typeof own === "string" ? (
            <span class="error">{own}</span>
          ) : (
            own.map(([name, piece]) => (
              <span key={name} class="piece">
                <small>{name}</small> {piece}
              </span>
            ))
          )}
        </li>
      ))}
    </ul>
  );
}
