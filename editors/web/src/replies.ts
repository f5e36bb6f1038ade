// Written by editors/web/generate_types.py from the server's annotations. Do not edit.

export interface Replies {
  start: Start;
  files: Listing;
  sheets: Array<string>;
  open: Opened;
  watch: Watched;
  save: Saved;
  view: View;
  highlight: Array<[number, number, string]>;
  complete: Suggestions;
  edit: Edited;
  preview: Preview;
  evaluate: Evaluated;
  stops: Array<Stop>;
  table_stop: Stop | null;
  try_fix: Outcome;
  records: Page;
  column: ColumnCounts;
  table: Page;
  branch: Branch | null;
  explain: Explanation;
  add_test: Edited;
  tests: Array<Verdict>;
  writes: Writes;
  changes: Changes | NoComparison;
  prove: Array<Problem>;
  run: RunStatus;
  progress: RunStatus | null;
  cancel: RunStatus | null;
}

export type Filling = string | Value | Comparison | Variant | Array<Array<Filling>> | null;

export type Count = [number | null, number | null, number | null];

export type Pieces = Array<[string, Array<[string, string]> | string]>;

export interface Branch {
  size: number;
  nodes: Array<TreeNode>;
}

export interface Card {
  id: string;
  form: string;
  values: Record<string, string | Value | Comparison | Variant | Array<Array<string | Value | Comparison | Variant | Array<Array<Filling>> | null>> | null>;
  start: number;
  end: number;
  isLast: boolean;
  note: string;
  code?: string;
  condition?: Leaf | Group;
  phrase?: string;
  inner?: CardList;
}

export interface CardList {
  id: string;
  family: string;
  offers: Array<string>;
  cards: Array<Card>;
}

export interface Changes {
  read: number;
  isWhole: boolean;
  files: number;
  found: RecordChanges | Rereading;
}

export interface ColumnCounts {
  size: number;
  distinct: number;
  values: Array<[string | null, number]>;
  literals: Array<Value>;
  long: Array<[string, number]>;
}

export interface Comparison {
  operator: string;
  operands: Array<Value>;
  ignoring_case: boolean;
}

export interface Complaint {
  message: string;
  hint?: string | null;
}

export interface Construct {
  label: string;
  sentence: string;
  syntax: string;
  starts_as: Array<string>;
  needs: Array<number>;
  binds: number;
  type: string;
  group: string;
  repeats: boolean;
}

export interface Edit {
  action: "fill" | "add" | "delete" | "duplicate" | "move" | "regroup" | "ungroup";
  node: string;
  position?: "before" | "after" | "inside";
  target?: string;
  form?: string;
  values?: Record<string, unknown>;
  comparison?: Comparison | null;
  group?: "all" | "any" | "not" | null;
}

export interface Edited {
  text: string;
  selected: string | null;
  view: View;
}

export interface Evaluated {
  overview?: Overview;
  why?: Complaint;
  names: Array<Name> | null;
  columns: Array<string>;
}

export interface Explanation {
  text: string;
  path: Record<string, Count>;
}

export interface Extent {
  read: number;
  isWhole: boolean;
  files: number;
}

export interface FieldChange {
  field: string;
  count: number;
}

export interface Fix {
  purpose: string;
  line: string;
  form: string;
  values: Record<string, unknown>;
  edit: Edit;
}

export interface Flow {
  card: string;
  label: string;
  port: string;
  count: number;
  sources: number;
}

export interface Form {
  label: string;
  sentence: string;
  syntax: string;
  slots: Record<string, Slot>;
  section: number;
  help: string;
  card: string;
  is_single: boolean;
  brings: Array<string>;
}

export interface FunctionInfo {
  name: string;
  parameters: Array<string>;
  optional: Array<string>;
  repeats: boolean;
  takes: Array<string>;
  type: string;
  help: string;
}

export interface Group {
  id: string;
  group: "all" | "any" | "not";
  children: Array<Leaf | Group>;
}

export interface Language {
  forms: Record<string, Form>;
  constructs: Record<string, Construct>;
  operators: OperatorTable;
  steps: Array<[string, string]>;
  functions: Array<FunctionInfo>;
}

export interface Leaf {
  id: string;
  comparison: Comparison;
}

export interface Listing {
  rules: Array<string>;
  data: Array<string>;
  tables?: Array<string>;
  includes?: Array<string>;
}

export interface Misses {
  count: number;
  distinct: number;
  commonest: Array<[Array<[string, string]>, number]>;
  near: Array<string>;
}

export interface Move {
  from: string;
  to: string;
  count: number;
}

export interface Name {
  label: string;
  kind: "field" | "let" | "param" | "items" | "function";
  type: string;
  start: number;
  end: number | null;
  parameters: Array<string>;
  holds_amounts: boolean;
}

export interface NoComparison {
  why: string;
}

export interface Opened {
  rules: string;
  version: string;
  text: string;
}

export interface OperatorShape {
  takes: Array<"same" | "regex" | "list">;
  folds: boolean;
}

export interface OperatorTable {
  shapes: Record<string, OperatorShape>;
  byType: Record<string, Array<[string, string]>>;
}

export interface Outcome {
  why?: string;
  extent?: Extent;
  failed?: number;
  readings: Array<[string, string]>;
  rows?: Page;
}

export interface Overview {
  read: number;
  isWhole: boolean;
  files: number;
  counts: Record<string, Count>;
  splits: Record<string, Pieces>;
  flows: Array<Flow>;
  ports: Array<[string, number]>;
  totals: Array<[string, number]>;
  ensures: Record<string, Array<string>>;
  notes: Array<string>;
}

export interface Page {
  size: number;
  offset: number;
  columns: Array<string>;
  otherColumns: Array<string>;
  rows: Array<PageRow>;
  misses?: Misses | null;
}

export interface PageRow {
  number: number | null;
  cells: Array<string | null>;
  error?: string | null;
  hits?: number | null;
}

export interface Param {
  name: string;
  isRequired: boolean;
}

export interface Preview {
  misses?: Misses | null;
  read?: number;
  count?: Count | null;
  split?: Pieces | null;
}

export interface Problem {
  message: string;
  hint?: string | null;
  severity: "error" | "warning" | "info";
  start: number;
  end: number;
  line: number;
  card: string | null;
  node: string | null;
  example?: string | null;
}

export interface RecordChanges {
  changed: number;
  differs: boolean;
  text: string;
  moves: Array<Move>;
  fields: Array<FieldChange>;
}

export interface Request {
  rules?: string;
  data?: string;
  tab?: string;
  text?: string;
  before?: string | null;
  params?: Record<string, string>;
  version?: string;
  edit?: Edit | null;
  offset?: number;
  number?: number;
  table?: string | null;
  field?: string;
  card?: string;
  node?: string | null;
  onlyHits?: boolean;
  options?: Record<string, unknown>;
  output?: string;
  format?: string;
}

export interface Rereading {
  readBefore: number;
  lostColumns: Array<string>;
  newColumns: Array<string>;
  gone: number;
  added: number;
  ports: Array<[string, number, number]>;
}

export interface RunStatus {
  rules: string;
  data: string;
  output: string;
  format: string;
  state: "running" | "done" | "failed" | "cancelled";
  read: number;
  share: number | null;
  text: string;
}

export interface Saved {
  version: string;
}

export interface Slot {
  control: "field" | "selector" | "target" | "port" | "output" | "parameter" | "identifier" | "number" | "choice" | "value" | "ending" | "condition" | "text" | "literal" | "zone" | "hierarchy" | "rules" | "table" | "column" | "sheet" | "rows" | "variant";
  label: string;
  choices: Array<[string, string]>;
  optional: boolean;
  lead: string;
  before: string;
  after: string;
  default: unknown;
  columns: Array<Slot>;
  joint: string;
  implies_field: boolean;
  variants: Record<string, Form>;
  starts_as: string;
  typed_by: string;
  kinds: Array<"text" | "number" | "boolean" | "null" | "regex" | "field" | "list" | "calculation" | "function" | "formula" | "record" | "comparison" | "construct" | "name" | "key" | "to" | "discard" | "reject">;
  offers_empty: boolean;
  needs: number;
}

export interface Start {
  rules: string;
  data: string;
  folder: string;
  language: Language;
  formats: Array<string>;
  files: Listing;
}

export interface Stop {
  message: string;
  isFatal: boolean;
  fixes: Array<Fix>;
}

export interface Suggestion {
  label: string;
  type: string;
  detail: string;
  info: string | null;
}

export interface Suggestions {
  start: number;
  items: Array<Suggestion>;
}

export interface TreeNode {
  name: string;
  row: number;
  hits: number | null;
  children: number;
}

export interface Value {
  kind: "text" | "number" | "boolean" | "null" | "regex" | "field" | "list" | "calculation" | "function" | "formula" | "record" | "comparison" | "construct" | "name" | "key" | "to" | "discard" | "reject";
  text: string;
  parts: Array<Value>;
  steps: Array<string>;
  flags: string;
}

export interface Variant {
  name: string;
  values: Record<string, unknown>;
}

export interface Verdict {
  name: string;
  card: string | null;
  reasons: Array<string>;
}

export interface View {
  forms: CardList | null;
  origins: Record<string, string>;
  problems: Array<Problem>;
  names?: Array<Name>;
  ports?: Array<string>;
  params?: Array<Param>;
}

export interface Watched {
  version: string;
  text: string | null;
  stamps: string;
}

export interface Writes {
  lines: Array<string>;
  failures: Array<string>;
  params: Array<string>;
}
