// A hook for a request whose answer a component shows.

import { useEffect, useState } from "preact/hooks";
import { type Refusal, SUPERSEDED } from "./server";
import { ask } from "./session";

/** Asks again when `more` or `occasion` changes. With `more` null, it asks nothing. */
export function useAnswer<Answer>(name: string, more: object | null, occasion: unknown = null, pause = 0) {
  const [state, setState] = useState<{ answer?: Answer; refusal?: Refusal }>({});
  const key = JSON.stringify(more);
  useEffect(() => {
    let isWanted = occasion !== undefined;
    const timer = setTimeout(async () => {
      const body = JSON.parse(key);
      const next = await (body ? ask<Answer>(name, body) : Promise.resolve(undefined)).then(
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
