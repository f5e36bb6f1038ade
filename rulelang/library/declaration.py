"""The declaration of a function or an operator: signature, doc, examples and body in one place."""

from collections.abc import Callable, Mapping
from types import MethodType
from typing import Any, Literal

from rulelang.values.settings import Settings
from rulelang.values.text import casefold, nfc
from rulelang.values.types import Type

# One type means "read the argument as this". Several mean "take any of these as it is".
Takes = Type | tuple[Type, ...]
Body = Callable[..., Any]
# The most decimal places that a result has, which size its column in Parquet: so many, as many as the widest
# argument has, as all the arguments have together, or as the second one says.
Scale = int | Literal["widest", "summed", "given"]

_VARIADIC = 0x04  # the code flag of `*arguments`
_SUPPLIED = ("settings", "fold", "now")


class Function:
    """A function or an operator.

    A body's leading parameters `settings` and `fold` (how text compares) are supplied by the engine,
    and a last one `now` by the checker, as an argument, where it may be needed.
    A null argument gives `on_null` without a call, unless the function `takes_null`.
    """

    def __init__(
        self,
        body: Body,
        name: str,
        takes: tuple[Takes, ...],
        returns: Type,
        examples: Mapping[str, str],
        takes_null: bool = False,
        on_null: bool | None = None,
        gathers: bool = False,
        opposite: str | None = None,
        checks: Mapping[int, Callable[[Any], object]] | None = None,
        scale: Scale | None = None,
        makes_literal: bool = False,
        local: bool = False,
    ) -> None:
        code = body.__code__
        names = code.co_varnames[: code.co_argcount + bool(code.co_flags & _VARIADIC)]
        self.body = body
        self.name = name
        self.takes = takes
        self.returns = returns
        self.examples = examples
        self.takes_null = takes_null
        self.on_null = on_null
        self.gathers = gathers  # takes several numbers, or one list of them
        self.opposite = opposite
        self.checks = checks or {}  # by position: raises EvalError for a literal that can never work
        self.scale = scale
        self.makes_literal = makes_literal  # a call with only literals is worked out by the checker
        self.local = local  # of a time, it reads only the day and the time of day in `timezone`
        self.doc = " ".join((body.__doc__ or "").split())
        self.group = body.__module__.rpartition(".")[2]
        self.parameters = [name for name in names if name not in _SUPPLIED]
        self.variadic = bool(code.co_flags & _VARIADIC)
        self.takes_now = "now" in names
        self.required = len(takes) + self.takes_now - len(body.__defaults__ or ())
        self.folds = "fold" in names
        self._needs_settings = "settings" in names

    def __repr__(self) -> str:
        return self.name

    @property
    def signature(self) -> str:
        """As the docs write it: `round(number, places?)`."""
        names = [name if i < self.required else f"{name}?" for i, name in enumerate(self.parameters)]
        return f"{self.name}({', '.join(names)}{', ...' if self.variadic or self.gathers else ''})"

    def bound(self, settings: Settings, ignoring_case: bool = False) -> Body:
        body = MethodType(self.body, settings) if self._needs_settings else self.body
        return MethodType(body, casefold if ignoring_case else nfc) if self.folds else body


FUNCTIONS: dict[str, Function] = {}
# By spelling. An operator also stands under the spelling of its opposite, which is its exact negation.
OPERATORS: dict[str, Function] = {}
# The operators of order as they are before `alphabetically`, likewise.
ALPHABETICAL: dict[str, Function] = {}
# What the checker lowers other things to. Rules cannot call these.
INTRINSICS: dict[str, Function] = {}


def function(
    *takes: Takes, returns: Type, examples: Mapping[str, str], **traits: Any
) -> Callable[[Body], Body]:
    """Declare a function, named as its body is (without a trailing underscore)."""

    def declare(body: Body) -> Body:
        name = body.__name__.rstrip("_")
        FUNCTIONS[name] = Function(body, name, takes, returns, examples, **traits)
        return body

    return declare


def intrinsic(*takes: Takes, returns: Type, **traits: Any) -> Callable[[Body], Body]:
    def declare(body: Body) -> Body:
        INTRINSICS[body.__name__] = Function(body, body.__name__, takes, returns, {}, **traits)
        return body

    return declare


def operator(
    spelling: str, *takes: Takes, returns: Type, examples: Mapping[str, str], **traits: Any
) -> Callable[[Body], Body]:
    def declare(body: Body) -> Body:
        declared = OPERATORS[spelling] = Function(body, spelling, takes, returns, examples, **traits)
        if declared.opposite:
            OPERATORS[declared.opposite] = declared
        return body

    return declare
