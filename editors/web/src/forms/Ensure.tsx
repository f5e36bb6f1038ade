// The verdict of an `ensure` on the records that were counted.

import { overview } from "../state/session";
import { extent } from "../words";

export function EnsureVerdict({ id }: { id: string }) {
  const found = overview.value;
  const reasons = found?.ensures[id];
  if (!found || !reasons) return null;
  return (
    <b class={reasons.length ? "error" : "good"}>
      {reasons.length ? "fails" : "holds"}
      {!found.isWhole && ` on ${extent(found)}`}
    </b>
  );
}

export function EnsureFailure({ id }: { id: string }) {
  const reasons = overview.value?.ensures[id];
  return reasons?.length ? <pre class="remark error">{reasons.join("\n")}</pre> : null;
}
