// The queue of what the user has asked for. Each action starts from the text that the one before it left.

import { batch, computed, signal } from "@preact/signals";
import type { Edit, Request } from "../types";
import { replace, stepBack, stepForward, text } from "./editor";
import { naming } from "./parts";
import { Refusal } from "./server";
import { ask, doesParse, notice, refresh, show, viewed } from "./session";

const waiting = signal(0);
let queue: Promise<unknown> = Promise.resolve();

/** No action waits, and the forms show the text as it stands. */
export const isSettled = computed(() => !waiting.value && viewed.value === text.value);

export function enqueue<Result>(action: () => Result | Promise<Result>): Promise<Result> {
  waiting.value++;
  const done = queue.then(action).finally(() => waiting.value--);
  queue = done.catch(() => null);
  return done;
}

export const undo = () => enqueue(stepBack);
export const redo = () => enqueue(stepForward);

/**
 * Asks for a new text, and gives the part that was written or moved. Rejects with a Refusal.
 * `requestOf` is called in its turn, and may find nothing to do. `onDone` runs before the page is drawn.
 */
export function rewrite(name: "edit" | "add_test", requestOf: () => Request | null, onDone?: () => void) {
  return enqueue(async () => {
    // Typing or a change on disk can overtake it, and then it is done again on the new text.
    for (;;) {
      while (viewed.peek() !== text.peek()) await refresh();
      if (!doesParse.peek()) throw new Refusal(422, { message: "the forms wait until the text can be read" });
      const [before, more] = [naming.peek(), requestOf()];
      if (!more) return null;
      const answer = await ask(name, more);
      if (before?.text !== text.peek()) continue;
      batch(() => {
        replace(answer.text);
        show(answer.view, answer.text, before);
        notice.value = null;
        onDone?.();
      });
      return naming.peek()?.ids[answer.selected ?? ""] ?? null;
    }
  });
}

/** An edit that depends on where a part stands is a function, which is called in its turn. */
export type Intent = Edit | (() => Edit | null);

export function apply(intent: Intent, onDone?: () => void) {
  function requestOf() {
    const edit = typeof intent === "function" ? intent() : intent;
    return edit && { edit };
  }
  return rewrite("edit", requestOf, onDone);
}
