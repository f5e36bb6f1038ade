// Moving, copying and deleting a part: by dragging, from its menu and from the keyboard.

import { draggable, dropTargetForElements } from "@atlaskit/pragmatic-drag-and-drop/element/adapter";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Item } from "../shell/Menu";
import { notice } from "../state/session";
import type { Position } from "../types";
import { act, held, isWithin } from "./selection";

export interface Movable {
  id: string;
  family: string;
  /** The ids of the parts before and after it. */
  previous?: string;
  next?: string;
  /** What takes a part of a family that is dropped on its middle. */
  inside?: { id: string; family: string };
  isFixed?: boolean;
}

export const moveItem = (
  label: string,
  keys: string,
  node: string,
  target: string | undefined,
  position: Position,
): Item[] =>
  target ? [{ label, keys, section: 1, act: () => act({ action: "move", node, target, position }) }] : [];

export function movingItems({ id, family, previous, next, inside, isFixed }: Movable): Item[] {
  const other = held.value && !isWithin(id, held.value.id) ? held.value : null;
  const beside = other?.family === family ? id : undefined;
  function pickUp() {
    held.value = { id, family };
    notice.value = "Picked up. Open the menu of another part to put it there.";
  }
  return [
    ...moveItem("Move up", "Alt+↑", id, isFixed ? undefined : previous, "before"),
    ...moveItem("Move down", "Alt+↓", id, next, "after"),
    ...(isFixed ? [] : [{ label: "Pick up to move", keys: "Ctrl+X", section: 1, act: pickUp }]),
    ...moveItem("Put before this", "", other?.id ?? "", beside, "before"),
    ...moveItem("Put after this", "Ctrl+V", other?.id ?? "", beside, "after"),
    ...moveItem(
      "Put inside this",
      "",
      other?.id ?? "",
      other && other.family === inside?.family ? inside.id : undefined,
      "inside",
    ),
    ...(isFixed
      ? []
      : [
          {
            label: "Duplicate",
            keys: "Ctrl+D",
            section: 2,
            act: () => act({ action: "duplicate", node: id }),
          },
        ]),
    { label: "Delete", keys: "Delete", section: 2, act: () => act({ action: "delete", node: id }) },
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
  if (item) item.act();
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
