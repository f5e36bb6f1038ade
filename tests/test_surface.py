"""The public surface, which every later release must keep. surface.txt may only grow."""

import dataclasses
import importlib.util
import inspect
from pathlib import Path

import rulelang
from rulelang.checker import options
from rulelang.cli import COMMANDS, group
from rulelang.formats import formats
from rulelang.library import FUNCTIONS, OPERATORS
from rulelang.syntax.words import RESERVED
from tests.docs.test_reference import declared_codes

PINNED = Path(__file__).with_name("surface.txt").read_text(encoding="utf-8").splitlines()
BLOCKS = [known for name, known in vars(options).items() if name.isupper() and isinstance(known, dict)]
# These hold internal types, are not documented, and may change.
FOR_EDITORS = {"Diagnostic.span", "Diagnostic.label", "Diagnostic.fix"}


def signature(function):
    """Without annotations, whose text differs between Python's versions."""
    parameters = [
        each.replace(annotation=each.empty) for each in inspect.signature(function).parameters.values()
    ]
    return str(inspect.Signature(parameters))


def api_lines(module):
    for name in module.__all__:
        thing, full = getattr(module, name), f"api {module.__name__}.{name}"
        assert thing.__doc__ and not thing.__doc__.startswith(f"{name}("), f"{name} has no docstring"
        if not inspect.isclass(thing):
            yield full + signature(thing)
            continue
        yield full
        fields = (
            [field.name for field in dataclasses.fields(thing)] if dataclasses.is_dataclass(thing) else []
        )
        for member in dict.fromkeys([*fields, *vars(thing)]):
            if not member.startswith("_") and f"{name}.{member}" not in FOR_EDITORS:
                method = vars(thing).get(member)
                yield f"{full}.{member}{signature(method) if inspect.isfunction(method) else ''}"


def command_lines():
    for name in COMMANDS:
        params = group.get_command(None, name).params
        arguments = [each for each in params if each.param_type_name == "argument"]
        yield " ".join(
            [
                "command",
                name,
                *(each.name + "?" * (not each.required) + "..." * (each.nargs < 0) for each in arguments),
            ]
        )
        for flag in params:
            if flag not in arguments:
                value = "" if flag.is_flag else " " + "|".join(getattr(flag.type, "choices", ["VALUE"]))
                yield from (f"flag {name} {spelling}{value}" for spelling in flag.opts)


def surface():
    yield from api_lines(rulelang)
    yield from command_lines()
    yield from (f"code {code}" for code in declared_codes())
    yield from (f"function {function.signature}" for function in FUNCTIONS.values())
    yield from (f"operator {spelling}" for spelling in OPERATORS)
    yield from (
        f"format {name} .{extension}" for name, each in formats().items() for extension in each.extensions
    )
    yield from (
        f"option {name}: {word}".strip()
        for block in BLOCKS
        for name, words in block.items()
        for word in words or [""]
    )
    # This line may not grow either: a new reserved word would break rules with a field of that name.
    yield "reserved " + " ".join(sorted(RESERVED))


def test_the_surface_is_the_pinned_one():
    assert sorted(set(surface())) == [line for line in PINNED if not line.startswith("api rulelang.spark.")]


def test_so_is_that_of_spark(needs):
    needs(importlib.util.find_spec("pyspark"), "the extra `spark`")
    from rulelang import spark

    assert sorted(api_lines(spark)) == [line for line in PINNED if line.startswith("api rulelang.spark.")]
