// The text of the rules. Its colours, suggestions and problems all come from the server.

import {
  acceptCompletion,
  autocompletion,
  type CompletionContext,
  completionKeymap,
} from "@codemirror/autocomplete";
import { defaultKeymap, historyKeymap } from "@codemirror/commands";
import { setDiagnostics } from "@codemirror/lint";
import { EditorState, StateEffect, StateField } from "@codemirror/state";
import {
  Decoration,
  type DecorationSet,
  drawSelection,
  EditorView,
  keymap,
  lineNumbers,
} from "@codemirror/view";
import { effect } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { editor, extend, offsetsIn, text } from "../state/editor";
import { lineage } from "../state/parts";
import { ask, findings, problems, selected, viewed } from "../state/session";
import { sentence } from "../words";

/** Decorations that follow the typing until new ones are set. */
function layer() {
  const set = StateEffect.define<DecorationSet>();
  extend(
    StateField.define<DecorationSet>({
      create: () => Decoration.none,
      update: (old, change) => change.effects.find((each) => each.is(set))?.value ?? old.map(change.changes),
      provide: (field) => EditorView.decorations.from(field),
    }),
  );
  return set;
}

const [colours, marked] = [layer(), layer()];

async function suggest({ state, pos, explicit }: CompletionContext) {
  const before = state.sliceDoc(0, pos);
  if (!explicit && !/[\p{L}_`.]$/u.test(before)) return null;
  const doc = state.doc.toString();
  const found = await ask("complete", {
    text: doc,
    offset: [...before].length,
  }).catch(() => null);
  if (!found) return null;
  const options = found.items.map((item) => ({ ...item, info: item.info ?? undefined }));
  return { from: offsetsIn(doc)(found.start), options, validFor: /^[\p{L}\p{N}_]*$/u };
}

extend(
  lineNumbers(),
  drawSelection(),
  EditorView.lineWrapping,
  EditorState.tabSize.of(2),
  EditorView.contentAttributes.of({ "aria-label": "The text of the rules", tabindex: "0" }),
  autocompletion({ override: [suggest], defaultKeymap: false, icons: false }),
  // Enter always makes a new line, and Tab takes a suggestion.
  keymap.of([
    { key: "Tab", run: acceptCompletion },
    ...completionKeymap.filter(({ key }) => key !== "Enter"),
    ...defaultKeymap,
    ...historyKeymap,
  ]),
);

/** The editor takes no change while it is making one. */
function whileCurrent(doc: string | null, act: (at: (offset: number) => number) => void) {
  queueMicrotask(() => doc === text.peek() && act(offsetsIn(doc)));
}

effect(() => {
  const doc = viewed.value;
  if (doc === null) return;
  ask("highlight", { text: doc }).then(
    (tokens) =>
      whileCurrent(doc, (at) => {
        const ranges = tokens.map(([start, end, role]) =>
          Decoration.mark({ class: `t-${role}` }).range(at(start), at(end)),
        );
        editor.dispatch({ effects: colours.of(Decoration.set(ranges)) });
      }),
    () => null,
  );
});

effect(() => {
  const all = [...problems.value, ...findings.value];
  whileCurrent(viewed.value, (at) => {
    const marks = all.map((each) => ({
      from: at(each.start),
      to: at(each.end),
      severity: each.severity,
      message: sentence(each),
    }));
    editor.dispatch(setDiagnostics(editor.state, marks));
  });
});

effect(() => {
  const card = lineage(selected.value).find((part) => part.card)?.card;
  whileCurrent(viewed.value, (at) => {
    const isShown = card && at(card.start) < at(card.end) && !editor.hasFocus;
    const ranges = isShown
      ? [Decoration.mark({ class: "t-selected" }).range(at(card.start), at(card.end))]
      : [];
    const scrolls = isShown ? [EditorView.scrollIntoView(at(card.start), { y: "nearest", yMargin: 60 })] : [];
    editor.dispatch({ effects: [marked.of(Decoration.set(ranges)), ...scrolls] });
  });
});

/** Puts the cursor at an offset of the server's. */
export function goTo(offset: number) {
  editor.dispatch({ selection: { anchor: offsetsIn(text.peek())(offset) }, scrollIntoView: true });
  editor.focus();
}

export function TextPane() {
  const holder = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => holder.current?.append(editor.dom), []);
  return (
    <section class="pane text-pane" aria-label="Text">
      <div class="editor" ref={holder} />
      {problems.value.length > 0 && (
        <ul class="problems" aria-label="Problems">
          {problems.value.map((each) => (
            <li key={`${each.start} ${each.message}`}>
              <button type="button" class={`plain ${each.severity}`} onClick={() => goTo(each.start)}>
                Line {each.line}: {sentence(each)}
              </button>
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}
