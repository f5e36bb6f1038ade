// A hook for a request whose answer a component shows.

import { useEffect, useState } from "preact/hooks";
import type { Replies, Request } from "../types";
import { type Refusal, SUPERSEDED } from "./server";
import { ask } from "./session";

/** Asks again when `more` or `occasion` changes. With `more` null, it asks nothing. */
export function useAnswer<Name extends keyof Replies>(
  name: Name,
  more: Request | null,
  occasion: unknown = null,
  pause = 0,
) {
  const [state, setState] = useState<{ answer?: Replies[Name]; refusal?: Refusal }>({});
  const key = JSON.stringify(more);
  useEffect(() => {
    let isWanted = occasion !== undefined;
    const timer = setTimeout(async () => {
      const body = JSON.parse(key);
      const next = await (body ? ask(name, body) : Promise.resolve(undefined)).then(
        (answer) => ({ answer }),
        (refusal: Refusal) => (refusal.status === SUPERSEDED ? null : { refusal }),
      );
      if (isWanted && next) setState(next);
    }, pause);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [name, key, occasion, pause]);
  return more ? state : {};
}
