// A reminder of the drafts that a save or a run leaves out.

import { reveal } from "../forms/selection";
import { unfinished } from "../state/drafts";
import { counted } from "../words";

export function Unfinished({ close }: { close: () => void }) {
  const [first, ...others] = unfinished();
  if (!first) return null;
  function show() {
    close();
    reveal(first as string);
  }
  return (
    <p class="banner">
      This leaves out {counted(others.length + 1, "unfinished draft")}.
      <button type="button" onClick={show}>
        Show
      </button>
    </p>
  );
}
