"""An LALR parser's stacks, which take one token at a time and build the tree as they reduce."""

from collections.abc import Mapping
from typing import Any

from rulelang.syntax.builder import Builder
from rulelang.syntax.lexer import END, Token
from rulelang.syntax.parse_tables import Production, tables

_BUILDER = Builder()


class Stacks:
    """A parse in progress, from the grammar rule `start`."""

    def __init__(self, start: str) -> None:
        self._actions, self._productions = tables().actions, tables().productions
        self._last_state = tables().last_states[start]
        self.states = [tables().first_states[start]]
        self.values: list[Any] = []

    def actions(self) -> Mapping[str, int]:
        """By each symbol that may come next, and some that LALR cannot tell from those."""
        return self._actions[self.states[-1]]

    def feed(self, token: Token) -> bool:
        """Whether the token may come here. After END, the one value is the tree."""
        actions, states, values = self._actions, self.states, self.values
        while (action := actions[states[-1]].get(token.type)) is not None:
            if action >= 0:
                states.append(action)
                values.append(token)
                return True
            production = self._productions[~action]
            kept = len(values) - production.length
            values[kept:] = [_reduced(production, values[kept:])]
            states[kept + 1 :] = [actions[states[kept]][production.rule]]
            if token.type == END and states[-1] == self._last_state:
                return True
        return False

    def takes(self, terminal: str) -> bool:
        """As `feed`, but it changes nothing."""
        states = list(self.states)
        while (action := self._actions[states[-1]].get(terminal)) is not None:
            if action >= 0:
                return True
            production = self._productions[~action]
            del states[len(states) - production.length :]
            states.append(self._actions[states[-1]][production.rule])
            if states[-1] == self._last_state:
                return terminal == END
        return False


def _reduced(production: Production, symbols: list[Any]) -> Any:
    parts = symbols
    if production.parts is not None:
        parts = []
        for part in production.parts:
            if part is None or not part[1]:
                parts.append(part and symbols[part[0]])
            elif parts:
                parts += symbols[part[0]]
            else:  # not a copy, or a long list would take quadratic time
                parts = symbols[part[0]]
    if production.method is None:
        return parts
    if production.passes_lone_part and len(parts) == 1:
        return parts[0]
    return getattr(_BUILDER, production.method)(parts)
