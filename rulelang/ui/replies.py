"""What the server sends to the page. `editors/web/generate_types.py` turns these into the page's types.

A reply that names parts of the rules also needs a line in `WITH_IDS` of `editors/web/src/state/parts.ts`.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, NotRequired, TypedDict

from rulelang.ide.forms.conditions import Comparison, GroupKind, OperatorTable
from rulelang.ide.forms.constructs import Construct
from rulelang.ide.forms.names import Name
from rulelang.ide.forms.remedies import Fix
from rulelang.ide.forms.slots import Form, Variant
from rulelang.ide.forms.values import Value

Filling = str | Value | Comparison | Variant | list[list["Filling"]] | None  # what a slot holds
Count = tuple[int | None, int | None, int | None]  # how often it was reached, was true and failed
Pieces = list[tuple[str, list[tuple[str, str]] | str]]  # texts, each with its pieces or with why it fails
RunState = Literal["running", "done", "failed", "cancelled"]


class Complaint(TypedDict):
    """Why something was refused, and what to do about it."""

    message: str
    hint: NotRequired[str | None]


class FunctionInfo(TypedDict):
    name: str
    parameters: Sequence[str]
    optional: Sequence[str]
    repeats: bool
    takes: Sequence[str]
    type: str
    help: str


class Language(TypedDict):
    forms: Mapping[str, Form]
    constructs: Mapping[str, Construct]
    operators: OperatorTable
    steps: list[tuple[str, str]]
    functions: list[FunctionInfo]


class Listing(TypedDict):
    rules: list[str]
    data: list[str]
    tables: NotRequired[list[str]]
    includes: NotRequired[list[str]]


class Start(TypedDict):
    """What never changes while the server runs."""

    rules: str
    data: str
    folder: str
    language: Language
    formats: list[str]
    files: Listing


class Opened(TypedDict):
    rules: str
    version: str
    text: str


class Watched(TypedDict):
    """`text` is None while the file has the version that the page knows."""

    version: str
    text: str | None
    stamps: str


class Saved(TypedDict):
    version: str


class Leaf(TypedDict):
    id: str
    comparison: Comparison


class Group(TypedDict):
    id: str
    group: GroupKind
    children: "list[Leaf | Group]"


class Card(TypedDict):
    id: str
    form: str
    values: Mapping[str, Filling]
    start: int
    end: int
    isLast: bool
    note: str
    code: NotRequired[str]
    condition: NotRequired[Leaf | Group]
    phrase: NotRequired[str]
    inner: NotRequired["CardList"]


class CardList(TypedDict):
    id: str
    family: str
    offers: Sequence[str]
    cards: list[Card]


class Problem(Complaint):
    severity: Literal["error", "warning", "info"]
    start: int
    end: int
    line: int
    card: str | None
    node: str | None
    example: NotRequired[str | None]


class Param(TypedDict):
    name: str
    isRequired: bool


class View(TypedDict):
    """`forms` is None while the text does not parse. `origins` has each part's id in the text before."""

    forms: CardList | None
    origins: dict[str, str]
    problems: list[Problem]
    names: NotRequired[list[Name]]
    ports: NotRequired[list[str]]
    params: NotRequired[list[Param]]


class Edited(TypedDict):
    text: str
    selected: str | None
    view: View


class Suggestion(TypedDict):
    label: str
    type: str
    detail: str
    info: str | None


class Suggestions(TypedDict):
    start: int
    items: list[Suggestion]


class Misses(TypedDict):
    """What found no row in a rule table. `commonest` has values by their names, and how often they came."""

    count: int
    distinct: int
    commonest: list[tuple[list[tuple[str, str]], int]]
    near: list[str]


class Preview(TypedDict):
    misses: NotRequired[Misses | None]
    read: NotRequired[int]
    count: NotRequired[Count | None]
    split: NotRequired[Pieces | None]


class Extent(TypedDict):
    """How much of the data some counts are of."""

    read: int
    isWhole: bool
    files: int


class Flow(TypedDict):
    card: str
    label: str
    port: str
    count: int
    sources: int  # the records of the input that these came from


class Overview(Extent):
    counts: dict[str, Count]
    splits: dict[str, Pieces]
    flows: list[Flow]
    ports: list[tuple[str, int]]
    totals: list[tuple[str, int]]
    ensures: dict[str, list[str]]  # by card: why it fails; nothing if it holds
    notes: list[str]


class Evaluated(TypedDict):
    """`why` says why nothing was counted."""

    overview: NotRequired[Overview]
    why: NotRequired[Complaint]
    names: list[Name] | None
    columns: list[str]


class PageRow(TypedDict):
    number: int | None
    cells: list[str | None]
    error: NotRequired[str | None]
    hits: NotRequired[int | None]


class Page(TypedDict):
    size: int
    offset: int
    columns: Sequence[str]
    otherColumns: Sequence[str]  # which have no cells here
    rows: list[PageRow]
    misses: NotRequired[Misses | None]


class TreeNode(TypedDict):
    """`hits` are the records that were looked up at it or below it, and `children` how many it has."""

    name: str
    row: int
    hits: int | None
    children: int


class Branch(TypedDict):
    """Some of the `size` nodes that stand just below one node of a hierarchy, or at its top."""

    size: int
    nodes: list[TreeNode]


class Stop(TypedDict):
    """What one more line in the rules would settle. Unless it `isFatal`, a run can still end."""

    message: str
    isFatal: bool
    fixes: list[Fix]


class Outcome(TypedDict):
    """What the rules would do with a fix. `readings` are cells, each with the value that it then has."""

    why: NotRequired[str]  # they would still not run
    extent: NotRequired[Extent]
    failed: NotRequired[int]
    readings: list[tuple[str, str]]
    rows: NotRequired[Page]


class ColumnCounts(TypedDict):
    size: int
    distinct: int
    values: list[tuple[str | None, int]]
    literals: list[Value]  # each of the values, as a condition would have it
    long: list[tuple[str, int]]  # the starts of values that are too long to send


class Explanation(TypedDict):
    """What `explain` says of a record, and its own counts, which mark its path."""

    text: str
    path: dict[str, Count]


class Verdict(TypedDict):
    name: str
    card: str | None
    reasons: list[str]


Move = TypedDict("Move", {"from": str, "to": str, "count": int})


class FieldChange(TypedDict):
    field: str
    count: int


class RecordChanges(TypedDict):
    """The difference between two rules that read the same records."""

    changed: int
    differs: bool
    text: str
    moves: list[Move]
    fields: list[FieldChange]


class Rereading(TypedDict):
    """The difference between two that do not. `ports` are those whose sizes change, before and after."""

    readBefore: int
    lostColumns: list[str]
    newColumns: list[str]
    gone: int
    added: int
    ports: list[tuple[str, int, int]]


class Changes(Extent):
    found: RecordChanges | Rereading


class Writes(TypedDict):
    """What a save would write, as a unified diff, and why a run of that would fail on the sample."""

    lines: list[str]
    failures: list[str]
    params: list[str]  # those with no default, which the review takes from what is being tried


class NoComparison(TypedDict):
    why: str


class RunSettings(TypedDict):
    rules: str
    data: str
    output: str
    format: str


class RunStatus(RunSettings):
    state: RunState
    read: int
    share: float | None
    text: str
