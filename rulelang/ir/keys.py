"""An index on the keys of a choice, so that the cost of finding arms does not grow with their number."""

from collections.abc import Sequence
from itertools import product
from typing import Any

from rulelang.ir.statements import Choice
from rulelang.values.lookup import ConstantIndex
from rulelang.values.settings import Settings


class KeyIndex:
    """Each distinct value of a key has a number, and arms are filed under the numbers of their values."""

    def __init__(self, choice: Choice, settings: Settings) -> None:
        numbering: list[dict[tuple[type, Any], int]] = [{} for _ in choice.keys]
        # By which keys an arm names, then by its values for those: the positions of the arms.
        self.arms: dict[tuple[int, ...], dict[tuple[int, ...], list[int]]] = {}
        for position, arm in enumerate(choice.arms):
            named = tuple([key for key, values in enumerate(arm.keys) if values is not None])
            numbers = [
                {known.setdefault((type(c.value), c.value), len(known)) for c in values}
                for known, values in zip(numbering, arm.keys, strict=False)
                if values is not None
            ]
            filed = self.arms.setdefault(named, {})
            for combination in product(*numbers):
                filed.setdefault(combination, []).append(position)
        self.values = [[value for _, value in known] for known in numbering]
        self.lookups = [ConstantIndex(values, settings) for values in self.values]

    def arms_for(self, numbers: Sequence[list[int]]) -> list[int]:
        """The positions, in order, of the arms whose keys match, given the values that each key equals."""
        found: list[list[int]] = []
        for named, filed in self.arms.items():
            for combination in product(*[numbers[key] for key in named]):
                if positions := filed.get(combination):
                    found.append(positions)
        return found[0] if len(found) == 1 else sorted({position for each in found for position in each})
