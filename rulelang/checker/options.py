"""The `name: value` options of `split`, `case` and `spawn`."""

from collections.abc import Collection

from rulelang import limits
from rulelang.checker import messages
from rulelang.checker.context import Context
from rulelang.syntax import nodes
from rulelang.wording import joined, listed

# Every option, with the words that it takes; the first is the default. Editors read these too.
Known = dict[str, tuple[str, ...]]
SPLIT_MATCHING: Known = {
    "too few": ("error", "continue"),
    "original": ("keep", "remove"),
    "trim": ("false", "true"),
}
SPLIT = {**SPLIT_MATCHING, "too many": ("last", "list", "error")}
SPAWN = {
    "parent": ("remove", "keep"),
    "sources": ("keep", "remove"),
    "unmatched": ("discard", "keep", "error"),
    "balance": (),
}
FILE: Known = {
    **dict.fromkeys(("delimiter", "encoding", "header", "sheet", "skip", "records", "starts"), ()),
    "quotes": ("double", "backslash", "none"),
    "short rows": ("error", "pad"),
}
# How the file of a table is read.
TABLE_FILE: Known = {
    **{name: words for name, words in FILE.items() if name not in ("records", "starts")},
    "struck rows": ("error", "skip", "count"),
}
CASE_TABLE: Known = {
    **dict.fromkeys(("keys", "value", "formula", "condition", "copy"), ()),
    "match": ("all", "best", "one"),
    "where": (),
    "tests": (),
    "wildcards": ("false", "true"),
    "unmatched": ("continue", "error"),
    "decimal": (),
    **TABLE_FILE,
}
SPAWN_TABLE = {**CASE_TABLE, **SPAWN, "type": (), "operator": (), "weight": (), "steps": ()}
HIERARCHY: Known = {"node": (), "parent": (), "levels": (), **TABLE_FILE}
PORT: Known = {
    "unique": (),
    "repeats": (),
    "same input": ("repeat", "keep"),
    "files by": (),
    "write": ("true", "false"),
}


class Options:
    """The options of one block. Unknown and repeated ones are reported here."""

    def __init__(self, context: Context, body: nodes.Body | None, block: str, known: Known) -> None:
        self._context = context
        self._known = known
        self.given: dict[str, nodes.Option] = {}
        self.wheres: list[nodes.Where] = []
        for option in body.items if body else ():
            if not isinstance(option, nodes.Option | nodes.Where):
                continue
            name, span = option.name.text, option.name.span
            if isinstance(option, nodes.Where) and name in known:
                self.wheres.append(option)
            elif name in self.given:
                context.report_duplicate(span, f"`{name}`", self.given[name].span)
            elif name in known and isinstance(option, nodes.Option):
                self.given[name] = option
            elif block in ("case", "spawn") and name in (SPAWN_TABLE if block == "spawn" else CASE_TABLE):
                hint = f'it belongs to a rule table: `{block} ... using "table.csv"`'
                context.report(messages.UNKNOWN_OPTION, span, block=block, name=name, hint=hint)
            else:
                names = listed(known, "and", 20) or "none"
                context.report_unknown(messages.UNKNOWN_OPTION, span, name, known, block=block, names=names)

    def refuse(self, name: str, wanted: str) -> None:
        values = self.given[name].values
        self._context.report(
            messages.BAD_OPTION, values[0].span.to(values[-1].span), name=name, wanted=wanted
        )

    def single(self, name: str, kinds: Collection[str], wanted: str) -> nodes.Word | None:
        """The option's one plain value, if it is given and of one of these kinds."""
        if name not in self.given:
            return None
        first, *rest = self.given[name].values
        if (
            rest
            or not isinstance(first, nodes.OptionValue)
            or first.expression
            or first.alias
            or first.steps
            or first.kind not in kinds
        ):
            self.refuse(name, wanted)
            return None
        return first.word

    def several(self, name: str, kinds: Collection[str], wanted: str) -> list[nodes.OptionValue]:
        """The option's values, if it is given and all are of these kinds."""
        given = self.given[name].values if name in self.given else ()
        values = [each for each in given if isinstance(each, nodes.OptionValue) and each.kind in kinds]
        if len(values) < len(given):
            self.refuse(name, wanted)
            return []
        return values

    def word(self, name: str) -> str:
        """One of the option's words, or its default."""
        words = self._known[name]
        wanted = joined([f"`{word} FIELD`" if word == "list" else f"`{word}`" for word in words])
        word = self.single(name, ("word",), wanted)
        if word and (word.text not in words or word.text == "list"):
            self.refuse(name, wanted)
            return words[0]
        return word.text if word else words[0]

    def places(self, name: str) -> int | None:
        wanted = "a number of decimal places, such as 2"
        word = self.single(name, ("number",), wanted)
        if word and not (word.text.isdigit() and len(word.text) < 9 and int(word.text) <= limits.DIGITS):
            self.refuse(name, wanted)
            return None
        return int(word.text) if word else None
