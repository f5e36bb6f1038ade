// A button with a menu, for the mouse and the keyboard.

import type { ComponentChildren, Ref } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

export interface Item {
  label: string;
  help?: string;
  keys?: string;
  /** A line stands between items of different sections. */
  section?: number;
  act: () => void;
}

interface Props {
  label: string;
  class: string;
  items: () => Item[];
  children: ComponentChildren;
  buttonRef?: Ref<HTMLButtonElement>;
  id?: string;
}

export function Menu({ label, items, children, buttonRef, ...rest }: Props) {
  const [opener, setOpener] = useState<HTMLElement | null>(null);
  return (
    <>
      <button
        {...rest}
        type="button"
        ref={buttonRef}
        aria-label={label}
        title={label}
        aria-haspopup="menu"
        aria-expanded={opener !== null}
        onClick={(event) => setOpener(opener ? null : event.currentTarget)}
      >
        {children}
      </button>
      {opener && <Popup opener={opener} label={label} items={items()} close={() => setOpener(null)} />}
    </>
  );
}

function Popup({
  opener,
  label,
  items,
  close,
}: {
  opener: HTMLElement;
  label: string;
  items: Item[];
  close: () => void;
}) {
  const popup = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const own = popup.current;
    if (!own) return;
    const [at, size] = [opener.getBoundingClientRect(), own.getBoundingClientRect()];
    own.style.left = `${Math.max(4, Math.min(at.left, innerWidth - size.width - 8))}px`;
    own.style.top = `${Math.max(4, Math.min(at.bottom + 2, innerHeight - size.height - 8))}px`;
    own.querySelector("button")?.focus();
  }, [opener]);

  function leave() {
    opener.focus();
    close();
  }

  function onKeyDown(event: KeyboardEvent) {
    const buttons = [...(popup.current?.querySelectorAll("button") ?? [])];
    const at = buttons.indexOf(event.target as HTMLButtonElement);
    const initial = (item: Item) => item.label[0]?.toLowerCase() === event.key;
    const lettered = [items.findIndex((item, n) => n > at && initial(item)), items.findIndex(initial)].find(
      (n) => n >= 0,
    );
    const next =
      { ArrowDown: (at + 1) % buttons.length, ArrowUp: at - 1, Home: 0, End: -1 }[event.key] ?? lettered;
    event.stopPropagation();
    if (next !== undefined) buttons.at(next)?.focus();
    else if (event.key === "Escape" || event.key === "Tab") leave();
    else return;
    event.preventDefault();
  }

  function onFocusOut(event: FocusEvent) {
    const next = event.relatedTarget as Node | null;
    if (next !== opener && !popup.current?.contains(next)) close();
  }

  return (
    <div
      class="menu"
      role="menu"
      tabIndex={-1}
      aria-label={label}
      ref={popup}
      onKeyDown={onKeyDown}
      onFocusOut={onFocusOut}
    >
      {items.map((item, at) => (
        <button
          key={item.label}
          type="button"
          role="menuitem"
          class={at && item.section !== items[at - 1]?.section ? "apart" : ""}
          onClick={() => {
            leave();
            item.act();
          }}
        >
          <span>{item.label}</span>
          {item.keys && <kbd>{item.keys}</kbd>}
          {item.help && <small>{item.help}</small>}
        </button>
      ))}
    </div>
  );
}
