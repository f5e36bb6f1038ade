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

/** The same place in the nearest line of the next text that reads as the caret's does. */
function followed(caret: number, next: string): number | undefined {
  const line = editor.state.doc.lineAt(caret);
  let [start, best]: [number, number?] = [0];
  for (const own of next.split("\n")) {
    const at = start + caret - line.from;
    if (own === line.text && (best === undefined || Math.abs(at - caret) < Math.abs(best - caret))) best = at;
    start += own.length + 1;
  }
  return best;
}

/** One step of the history, which replaces only what differs. */
export function replace(next: string) {
  const old = text.peek();
  if (old === next) return;
  const most = Math.min(old.length, next.length);
  let [from, tail] = [0, 0];
  while (from < most && old[from] === next[from]) from++;
  while (tail < most - from && old.at(-1 - tail) === next.at(-1 - tail)) tail++;
  const { head } = editor.state.selection.main;
  const anchor = from <= head && head < old.length - tail ? followed(head, next) : undefined;
  editor.dispatch({
    changes: { from, to: old.length - tail, insert: next.slice(from, next.length - tail) },
    selection: anchor === undefined ? undefined : { anchor },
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
