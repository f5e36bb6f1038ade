// The text and its undo history. Edits from the forms go through it too, so there is one history.

import { history, isolateHistory, redo, redoDepth, undo, undoDepth } from "@codemirror/commands";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { signal } from "@preact/signals";

export const text = signal("");
export const canUndo = signal(false);
export const canRedo = signal(false);

const nonce = document.querySelector<HTMLMetaElement>("meta[name=style-nonce]")?.content ?? "";
const base: Extension[] = [
  history(),
  EditorView.cspNonce.of(nonce),
  EditorView.updateListener.of(({ state, docChanged }) => {
    if (docChanged) note(state);
  }),
];

export const editor = new EditorView({ extensions: base });

function note(state: EditorState) {
  text.value = state.doc.toString();
  canUndo.value = undoDepth(state) > 0;
  canRedo.value = redoDepth(state) > 0;
}

/** Adds to the editor of every text that is loaded afterwards. */
export function extend(...extensions: Extension[]) {
  base.push(...extensions);
}

/** Starts a new history. */
export function load(doc: string) {
  editor.setState(EditorState.create({ doc, extensions: base }));
  note(editor.state);
}

/** One step of the history, which replaces only what differs. */
export function replace(next: string) {
  const old = text.peek();
  if (old === next) return;
  const most = Math.min(old.length, next.length);
  let [from, tail] = [0, 0];
  while (from < most && old[from] === next[from]) from++;
  while (tail < most - from && old.at(-1 - tail) === next.at(-1 - tail)) tail++;
  editor.dispatch({
    changes: { from, to: old.length - tail, insert: next.slice(from, next.length - tail) },
    annotations: isolateHistory.of("full"),
  });
}

export const stepBack = () => undo(editor);
export const stepForward = () => redo(editor);

/** Turns the server's offsets, which count code points, into the editor's. */
export function offsetsIn(doc: string): (offset: number) => number {
  if (!/[\ud800-\udbff]/.test(doc)) return (offset) => Math.min(offset, doc.length);
  const starts = [0];
  for (const character of doc) starts.push((starts.at(-1) ?? 0) + character.length);
  return (offset) => starts[offset] ?? doc.length;
}
