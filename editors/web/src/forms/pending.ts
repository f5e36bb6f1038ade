// A hook for what a form holds until it is complete and the server has taken it.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAnswer } from "../state/answer";
import type { Refusal } from "../state/server";
import { apply } from "../state/session";
import type { Edit } from "../types";

export const PREVIEW_PAUSE_MS = 200;

/** `isFinal` is false while a box is still being typed in. */
export type OnChange<Held> = (value: Held, isFinal: boolean) => void;

/** `editOf` gives null for a value that is not complete. */
export function usePending<Held>(saved: Held, editOf: (value: Held) => Edit | null) {
  const [pending, setPending] = useState<{ value: Held; refusal?: Refusal } | null>(null);
  const sending = useRef(0);
  const key = JSON.stringify(saved);
  useLayoutEffect(() => {
    if (key && !sending.current) setPending(null);
  }, [key]);
  const edit = pending && editOf(pending.value);
  const preview = useAnswer("preview", edit && { edit }, null, PREVIEW_PAUSE_MS);

  const change: OnChange<Held> = async (value, isFinal) => {
    setPending(JSON.stringify(value) === key && !sending.current ? null : { value });
    const own = isFinal && editOf(value);
    if (!own) return;
    sending.current++;
    const refusal = await apply(own).then(
      () => undefined,
      (error: Refusal) => error,
    );
    setPending((now) => (now?.value !== value ? now : refusal ? { value, refusal } : null));
    requestAnimationFrame(() => sending.current--);
  };

  return {
    value: pending?.value ?? saved,
    change,
    isDraft: pending !== null,
    isIncomplete: pending !== null && !edit,
    refusal: pending?.refusal ?? preview.refusal,
    preview: preview.answer,
    forget: (event: KeyboardEvent) => event.key === "Escape" && setPending(null),
  };
}
