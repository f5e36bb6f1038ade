// What the controls of a card can offer: the names in reach, and its table with the columns.

import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { names } from "../state/session";
import type { Name } from "../types";

export interface Reach {
  offset: number;
  columns: string[];
  seesRow: boolean;
  table?: string;
  /** Names that only this part of the form has, such as the item of a loop. */
  own?: Name[];
  hidesFields?: boolean;
}

export const Scope = createContext<Reach>({ offset: Number.POSITIVE_INFINITY, columns: [], seesRow: false });

export const localName = (label: string, type = "any"): Name => ({
  label,
  kind: "let",
  type,
  start: 0,
  end: null,
  parameters: [],
  holds_amounts: false,
});

export function useNames(): Name[] {
  const { offset, columns, seesRow, own = [], hidesFields } = useContext(Scope);
  const inReach = names.value.filter(
    ({ start, end, kind }) =>
      start <= offset && offset <= (end ?? offset) && !(hidesFields && (kind === "field" || kind === "let")),
  );
  const cells = (seesRow ? columns : []).map((column) => localName(`row.${column}`));
  const keyed = [...inReach, ...cells, ...own].map((name): [string, Name] => [
    name.kind === "function" ? `${name.label}()` : name.label,
    name,
  ]);
  return [...new Map(keyed).values()];
}
