// What the server sends. The page knows the language only through these.

export type Kind =
  | "text"
  | "number"
  | "boolean"
  | "null"
  | "regex"
  | "field"
  | "list"
  | "calculation"
  | "function"
  | "formula"
  | "to"
  | "discard"
  | "reject";

export interface Value {
  kind: Kind;
  text: string;
  parts: Value[];
  steps: string[];
  flags: string;
  /** Still to be filled in, unlike a text that the rules have as "". */
  isBlank?: boolean;
}

export interface Comparison {
  operator: string;
  operands: Value[];
  ignoring_case: boolean;
}

export type Filling = string | Value | Comparison | Filling[][] | null;
export type Fillings = Record<string, Filling>;

export interface Slot {
  control:
    | "field"
    | "target"
    | "port"
    | "identifier"
    | "text"
    | "number"
    | "choice"
    | "value"
    | "ending"
    | "condition"
    | "table"
    | "column"
    | "rows";
  label: string;
  choices: [string, string][];
  optional: boolean;
  lead: string;
  columns: Slot[];
  starts_as: Kind;
}

export interface Form {
  label: string;
  sentence: string;
  slots: Record<string, Slot>;
  section: number;
  help: string;
}

export interface FunctionInfo {
  name: string;
  parameters: string[];
  optional: string[];
  repeats: boolean;
  takes: string[];
  type: string;
  help: string;
}

export interface Language {
  forms: Record<string, Form>;
  operators: {
    shapes: Record<string, { takes: ("same" | "regex" | "list")[]; folds: boolean }>;
    byType: Record<string, [string, string][]>;
  };
  steps: [string, string][];
  functions: FunctionInfo[];
}

export type GroupKind = "all" | "any" | "not";
export type Condition =
  { id: string; comparison: Comparison } | { id: string; group: GroupKind; children: Condition[] };

export interface Card {
  id: string;
  form: string;
  values: Fillings;
  start: number;
  end: number;
  isLast: boolean;
  note: string;
  code?: string;
  condition?: Condition;
  phrase?: string;
  inner?: CardList;
}

export interface CardList {
  id: string;
  family: string;
  offers: string[];
  cards: Card[];
}

export interface Name {
  label: string;
  kind: "field" | "let" | "param";
  type: string;
  start: number;
  end: number | null;
}

export interface Complaint {
  message: string;
  hint?: string | null;
}

export interface Problem extends Complaint {
  severity: "error" | "warning" | "info";
  start: number;
  end: number;
  line: number;
  card: string | null;
  node: string | null;
  example?: string | null;
}

export interface View {
  forms: CardList | null;
  problems: Problem[];
  names?: Name[];
  ports?: string[];
  params?: { name: string; isRequired: boolean }[];
}

export type Position = "before" | "after" | "inside";

export interface Edit {
  action: "fill" | "add" | "delete" | "duplicate" | "move" | "regroup" | "ungroup";
  node: string;
  position?: Position;
  target?: string;
  form?: string;
  values?: Fillings;
  comparison?: Comparison;
  group?: GroupKind;
}

export interface Edited {
  text: string;
  selected: string | null;
  view: View;
}

/** How often it was reached, was true and failed. */
export type Count = [number | null, number | null, number | null];
export type Pieces = [string, [string, string][] | string][];

export interface Overview {
  read: number;
  isWhole: boolean;
  files: number;
  counts: Record<string, Count>;
  splits: Record<string, Pieces>;
  flows: { card: string; label: string; port: string; count: number }[];
  ports: [string, number][];
  totals: [string, number][];
  notes: string[];
}

export interface Preview {
  read?: number;
  count?: Count | null;
  split?: Pieces | null;
}

export interface Page {
  size: number;
  columns: string[];
  rows: { number: number | null; cells: (string | null)[]; error?: string | null; hits?: number | null }[];
}

export interface ColumnCounts {
  size: number;
  distinct: number;
  values: [string | null, number][];
}

export interface Verdict {
  name: string;
  card: string | null;
  reasons: string[];
}

export interface Listing {
  rules: string[];
  data: string[];
  tables?: string[];
}

export interface Start {
  rules: string;
  data: string;
  folder: string;
  language: Language;
  formats: string[];
  files: Listing;
}
