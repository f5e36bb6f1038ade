// What the server sends, and names for its parts. The page knows the language only through these.

import type { Edit, Filling, Group, Leaf, Value } from "./replies";

export type * from "./replies";

declare module "./replies" {
  interface Value {
    /** Still to be filled in, unlike a text that the rules have as "". */
    isBlank?: boolean;
  }
}

export type Kind = Value["kind"];
export type Fillings = Record<string, Filling>;
export type Condition = Leaf | Group;
export type GroupKind = Group["group"];
export type Position = NonNullable<Edit["position"]>;
