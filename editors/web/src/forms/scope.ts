// What the controls of a card can offer: the names in reach, and the columns of its table.

import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { names } from "../state/session";
import type { Name } from "../types";

export const Scope = createContext({
  offset: Number.POSITIVE_INFINITY,
  columns: [] as string[],
  seesRow: false,
});

export function useNames(): Name[] {
  const { offset, columns, seesRow } = useContext(Scope);
  const own = names.value.filter((name) => name.start <= offset && offset <= (name.end ?? offset));
  const cells = (seesRow ? columns : []).map(
    (column): Name => ({ label: `row.${column}`, kind: "let", type: "any", start: 0, end: null }),
  );
  return [...new Map([...own, ...cells].map((name) => [name.label, name])).values()];
}
