"""The questions that can be put to a text, and which answers follow from others.

Z3's theory of strings knows neither Unicode's composition nor its case folding, and it is slow. So each
question is a variable of its own, and what ties them together is stated here.
"""

import re
from typing import Literal, NamedTuple, assert_never

from rulelang.library.operators import like
from rulelang.values.errors import EvalError
from rulelang.values.patterns import Pattern
from rulelang.values.text import casefold, nfc

# Only in lower case do these compose with some accents: "W" and a ring stay two, but "w" and a ring are "ẘ".
_COMPOSE_WHEN_LOWERED = tuple("HJTWY")
# The characters that are the composed form of an ASCII one: the Kelvin sign and two Greek marks.
_TWINS = {"K": "\u212a", ";": "\u037e", "`": "\u1fef"}
_MOST_TWINS = 4


class TextTest(NamedTuple):
    """A predicate on text.

    `part` is as the comparison sees it: composed, or folded. "is" asks for the whole text in that form.
    """

    name: Literal["is", "starts", "ends", "contains", "like", "matches"]
    ignoring_case: bool = False
    part: str = ""
    pattern: Pattern | None = None

    def on(self, text: str) -> bool | str:
        return self.on_form(casefold(text) if self.ignoring_case else nfc(text))

    def on_form(self, form: str) -> bool | str:
        """The answer for a text that is already composed, or folded."""
        match self.name:
            case "is":
                return str.__str__(form)
            case "starts":
                return form.startswith(self.part)
            case "ends":
                return form.endswith(self.part)
            case "contains":
                return self.part in form
            case "like":
                return bool(like(str, form, self.part))
            case "matches":
                assert self.pattern is not None
                try:
                    return self.pattern.search(form) is not None
                except EvalError:  # a time-out, which ends the record's path whatever is said here
                    return False
            case _:
                assert_never(self.name)

    def consequences(self) -> list["TextTest"]:
        """The plainer tests that a text passes if it is `like` this pattern."""
        if self.name != "like":
            return []
        pieces = re.split("[%_]", self.part)
        ends = [self._replace(name="starts", part=pieces[0]), self._replace(name="ends", part=pieces[-1])]
        inner = [self._replace(name="contains", part=piece) for piece in pieces[1:-1]]
        return [test for test in (*ends, *inner) if test.part]

    def settles(self, other: "TextTest") -> bool | None:
        """The other test's answer for every text that passes this one, if they all have the same."""
        part = self.part
        if self.name not in ("starts", "ends", "contains") or self.ignoring_case > other.ignoring_case:
            return None
        if other.ignoring_case and not self.ignoring_case:
            if not part.isascii():
                return None
            accent_may_follow = self.name != "ends" and part.endswith(_COMPOSE_WHEN_LOWERED)
            part = (part[:-1] if accent_may_follow else part).lower()
        if other.name == "contains":
            return other.part in part or None
        if other.name != self.name:
            return None
        has = str.startswith if self.name == "starts" else str.endswith
        return True if has(part, other.part) else None if has(other.part, part) else False


WHOLE = {False: TextTest("is"), True: TextTest("is", ignoring_case=True)}


def spellings(form: str) -> list[str]:
    """Every text whose composed form this is; or none, where they are not easily listed."""
    if not form.isascii() or sum(map(form.count, _TWINS)) > _MOST_TWINS:
        return []
    found = [form]
    for at in [at for at, character in enumerate(form) if character in _TWINS]:
        found += [text[:at] + _TWINS[form[at]] + text[at + 1 :] for text in found]
    return found
