"""Expressions that a table keeps: checks, defaults, filters and computed columns."""

from types import SimpleNamespace

from .errors import SqlError
from .lexer import RESERVED
from .queries import Scope, Source, column_values
from .text import fold


def _nodes(tree):
    if isinstance(tree, SimpleNamespace):
        yield tree
        tree = list(vars(tree).values())
    if isinstance(tree, (list, tuple)):
        for part in tree:
            yield from _nodes(part)


class Definition:
    def __init__(self, definition, table):
        self.tree, self._tokens = definition.tree, definition.tokens
        self.scope = Scope(sources=[Source(table.name, "", "", column_values(table.columns, ""))])
        if any(part.kind == "query" for part in _nodes(self.tree)):
            raise SqlError(1046, "Subqueries are not allowed in this context.", 15)

    @property
    def uses(self):
        """The ids of its columns, once it has been translated."""
        return sorted({value.column.id for value in self.scope.used})

    @property
    def text(self):
        """As the catalog spells it: names in brackets, numbers in parentheses, and few spaces."""
        names = {fold(value.name): value.name for value in self.scope.used}
        spellings = {}
        for part in _nodes(self.tree):
            if part.kind == "number":
                spellings[id(part.token)] = f"({part.token.text})"
            elif part.kind == "column" and fold(part.token.value) in names:
                spellings[id(part.token)] = "[" + names[fold(part.token.value)].replace("]", "]]") + "]"
        text, previous = "", None
        for token in self._tokens:
            if previous and _spaced(previous, token):
                text += " "
            word = token.key if token.key in RESERVED else token.text.lower()
            text += spellings.get(id(token)) or (word if token.kind == "word" else token.text)
            previous = token
        return f"({text})"


def _spaced(first, second):
    if first.key == "(" or second.key in (")", ","):
        return False
    both_minus = first.key == second.key == "-"
    return both_minus or first.key in RESERVED or second.key in RESERVED or "symbol" not in (first.kind, second.kind)
