// A hook for what a form holds until it is complete and the server has taken it.

import { useComputed } from "@preact/signals";
import { useAnswer } from "../state/answer";
import { commit, forget, hold, isBeingSent, pendingOf } from "../state/drafts";
import { viewed } from "../state/session";
import type { Edit } from "../types";

export const PREVIEW_PAUSE_MS = 200;

/** `isFinal` is false while a box is still being typed in. */
export type OnChange<Held> = (value: Held, isFinal: boolean) => void;

/** `editOf` gives null for a value that is not complete. The component must be keyed by `id`. */
export function usePending<Held>(id: string, saved: Held, editOf: (value: Held) => Edit | null) {
  const pending = useComputed(() => pendingOf(id)).value;
  const edit = pending?.edit;
  const preview = useAnswer("preview", edit ? { edit } : null, edit ? viewed.value : null, PREVIEW_PAUSE_MS);

  const change: OnChange<Held> = (value, isFinal) => {
    if (JSON.stringify(value) === JSON.stringify(saved) && !isBeingSent(id)) return forget(id);
    hold(id, value, editOf(value));
    if (isFinal) commit(id);
  };

  return {
    value: pending ? (pending.value as Held) : saved,
    change,
    isDraft: !!pending,
    isIncomplete: !!pending && !edit,
    refusal: pending?.refusal ?? preview.refusal,
    preview: preview.answer,
    forget: (event: KeyboardEvent) => event.key === "Escape" && forget(id),
  };
}
