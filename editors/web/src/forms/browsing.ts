// A hook for a closed list, in which the keys pass over other choices on their way to the wanted one.

import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";

/** The properties of a `select`. A choice by key counts on Enter or on leaving, and Esc drops it. */
export function useBrowsing(value: string, choose: (value: string) => void) {
  const [browsed, setBrowsed] = useState<string | null>(null);
  const isByKey = useRef(false);

  function finish(next: string | null) {
    setBrowsed(null);
    if (next !== null && next !== value) choose(next);
  }

  // A key changes a closed list at once. An open list changes later, when it closes.
  function noteKey() {
    isByKey.current = true;
    setTimeout(() => {
      isByKey.current = false;
    });
  }

  return {
    value: browsed ?? value,
    onChange: ({ currentTarget }) => (isByKey.current ? setBrowsed : finish)(currentTarget.value),
    onBlur: () => finish(browsed),
    onKeyPress: noteKey,
    onKeyDown(event) {
      if (!["Enter", "Tab", "Escape"].includes(event.key)) return noteKey();
      if (browsed === null) return;
      finish(event.key === "Escape" ? null : browsed);
      if (event.key === "Tab") return;
      event.preventDefault();
      event.stopPropagation();
    },
  } satisfies JSX.IntrinsicElements["select"];
}
