// Moving, copying and deleting a part: by dragging, from its menu and from the keyboard.

import { draggable, dropTargetForElements } from "@atlaskit/pragmatic-drag-and-drop/element/adapter";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Item } from "../shell/Menu";
import { isWithin, type Part, parts } from "../state/parts";
import { notice } from "../state/session";
import type { Edit, Position } from "../types";
import { act, held } from "./selection";

export interface Movable {
  id: string;
  family: string;
  /** What takes a part of a family that is dropped on its middle. */
  inside?: { id: string; family: string };
  isFixed?: boolean;
}

function neighbour(part: Part, step: number): Part | undefined {
  const siblings = part.parent?.card ? [] : (part.parent?.children ?? []);
  return siblings[siblings.indexOf(part) + step];
}

const only = (part: Part | undefined, fits: (part: Part) => unknown) =>
  part && fits(part) ? part : undefined;

/** By its keys: each step's label, what it is made against, and where it ends. */
const STEPS: Record<string, [string, (part: Part) => Part | undefined, Position]> = {
  "Alt+↑": ["Move up", (part) => (part.card?.isLast ? undefined : neighbour(part, -1)), "before"],
  "Alt+↓": ["Move down", (part) => only(neighbour(part, 1), ({ card }) => !card?.isLast), "after"],
  "Alt+←": ["Move out of its group", (part) => only(part.parent, ({ parent }) => parent?.node), "after"],
  "Alt+→": [
    "Move into the group above",
    (part) => only(neighbour(part, -1), ({ node }) => node && "group" in node),
    "inside",
  ],
};

/** The move from where the part stands now, if it can be made. */
function step(node: string, keys: string): Edit | null {
  const [part, [, targetOf, position] = []] = [parts.peek().get(node), STEPS[keys]];
  const target = part && targetOf?.(part)?.id;
  return target ? { action: "move", node, target, position } : null;
}

/** Nothing, if an action before it in the queue has deleted the part. */
const whileThere = (edit: Edit) => () => (parts.peek().has(edit.node) ? edit : null);

export function movingItems({ id, family, inside, isFixed }: Movable): Item[] {
  const other =
    held.value && parts.peek().has(held.value.id) && !isWithin(id, held.value.id) ? held.value : null;
  function pickUp() {
    held.value = { id, family };
    notice.value = "Picked up. Open the menu of another part to put it there.";
  }
  function put(label: string, keys: string, place: Movable["inside"], position: Position): Item[] {
    if (!other || other.family !== place?.family) return [];
    const edit: Edit = { action: "move", node: other.id, target: place.id, position };
    function putDown() {
      held.value = null;
      act(edit);
    }
    return [{ label, keys, section: 1, act: putDown }];
  }
  const change = (label: string, keys: string, action: Edit["action"]): Item => ({
    label,
    keys,
    section: 2,
    act: () => act(whileThere({ action, node: id })),
  });
  return [
    ...Object.entries(STEPS)
      .filter(([keys]) => step(id, keys))
      .map(([keys, [label]]) => ({ label, keys, section: 1, act: () => act(() => step(id, keys)) })),
    ...(isFixed ? [] : [{ label: "Pick up to move", keys: "Ctrl+X", section: 1, act: pickUp }]),
    ...put("Put before this", "", { id, family }, "before"),
    ...put("Put after this", "Ctrl+V", { id, family }, "after"),
    ...put("Put inside this", "", inside, "inside"),
    ...(isFixed ? [] : [change("Duplicate", "Ctrl+D", "duplicate")]),
    change("Delete", "Delete", "delete"),
  ];
}

const ARROWS: Record<string, string> = {
  ArrowUp: "↑",
  ArrowDown: "↓",
  ArrowLeft: "←",
  ArrowRight: "→",
  Backspace: "Delete",
};

/** On a part's handle, the keys that its menu shows work without the menu, and the arrows go to other handles. */
export function onHandleKey(event: KeyboardEvent, items: () => Item[]) {
  const target = event.target as HTMLElement;
  if (!target.matches(".handle")) return;
  const key = ARROWS[event.key] ?? (event.key.length === 1 ? event.key.toUpperCase() : event.key);
  const keys = `${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${event.altKey ? "Alt+" : ""}${key}`;
  const item = items().find((each) => each.keys === keys);
  const handles = [...document.querySelectorAll<HTMLElement>(".handle")];
  if (keys in STEPS) act(() => step(target.id, keys));
  else if (item) item.act();
  else if (keys === "↑" || keys === "↓") handles[handles.indexOf(target) + (keys === "↑" ? -1 : 1)]?.focus();
  else return;
  event.preventDefault();
  event.stopPropagation();
}

/** Makes a row draggable by its handle, and a place to drop on. `edge` is where a drop would land. */
export function useDragging({ id, family, inside, isFixed }: Movable) {
  const row = useRef<HTMLDivElement>(null);
  const handle = useRef<HTMLButtonElement>(null);
  const [edge, setEdge] = useState<Position | null>(null);
  const [innerId, innerFamily] = [inside?.id, inside?.family];
  useEffect(() => {
    const [element, grip] = [row.current, handle.current];
    if (!element || !grip) return;
    function positionOf(dragged: unknown, y: number): Position {
      const box = (element as HTMLElement).getBoundingClientRect();
      const share = (y - box.top) / box.height;
      if (dragged === innerFamily && (dragged !== family || share > 0.3)) return "inside";
      return share < 0.5 || isFixed ? "before" : "after";
    }
    const undoDrag = draggable({
      element: grip,
      canDrag: () => !isFixed,
      getInitialData: () => ({ id, family }),
    });
    const undoDrop = dropTargetForElements({
      element,
      canDrop: ({ source: { data } }) =>
        [family, innerFamily].includes(data.family as string) && !isWithin(id, data.id as string),
      onDrag: ({ source, location }) =>
        setEdge(positionOf(source.data.family, location.current.input.clientY)),
      onDragLeave: () => setEdge(null),
      onDrop({ source, location }) {
        const position = positionOf(source.data.family, location.current.input.clientY);
        setEdge(null);
        act({
          action: "move",
          node: source.data.id as string,
          target: position === "inside" ? innerId : id,
          position,
        });
      },
    });
    return () => {
      undoDrag();
      undoDrop();
    };
  }, [id, family, innerId, innerFamily, isFixed]);
  return { row, handle, edge };
}
