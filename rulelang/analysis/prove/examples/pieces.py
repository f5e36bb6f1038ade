"""Generates texts that a `split` would cut into the pieces that a formula needs."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from string import ascii_lowercase

from rulelang.analysis.prove.examples.samples import samples
from rulelang.analysis.prove.model.unknowns import Unknown
from rulelang.analysis.prove.model.values import Valuation
from rulelang.analysis.prove.solver import Model
from rulelang.ir.statements import Split
from rulelang.values.patterns import Pattern

_MOST_TRIED = 24  # for one piece


def joined(
    split: Split, pieces: Mapping[int, Unknown], guesses: Callable[[Unknown], Iterable[str]], model: Model
) -> Iterator[str]:
    """`pieces` are those that matter, by position. Each gets the guess that best agrees with the model."""
    wanted: dict[int, str] = {}
    for position, piece in pieces.items():
        best = None
        for guess in islice(dict.fromkeys(islice(guesses(piece), 4 * _MOST_TRIED)), _MOST_TRIED):
            whole = next(_wholes(split, wanted | {position: guess}))
            if Valuation({piece.operands[0]: whole}).value(piece) == guess:
                misses = _disagreements(Valuation({piece: guess}), model)
                best = (misses, guess) if best is None or misses < best[0] else best
                if not misses:
                    break
        if best:
            wanted[position] = best[1]
    return _wholes(split, wanted)


def _disagreements(valuation: Valuation, model: Model) -> int:
    """Only what is true or false counts, and the texts that the model names: a number may well be another."""
    definite = (variable for variable, modelled in model.items() if isinstance(modelled, bool | str))
    return sum(valuation.answer(variable) not in (None, model[variable]) for variable in definite)


def _wholes(split: Split, wanted: Mapping[int, str]) -> Iterator[str]:
    separator, count = split.separator, len(split.targets)
    if isinstance(separator, Pattern) and split.by_groups:
        yield from samples(separator, {separator.group_names[at]: text for at, text in wanted.items()})
        return
    pieces = [wanted.get(at, ascii_lowercase[at % len(ascii_lowercase)]) for at in range(count + 1)]
    for mark in samples(separator) if isinstance(separator, Pattern) else [separator]:
        yield from (mark.join(pieces[:size]) for size in (count, count + 1, *range(count - 1, 0, -1)))
