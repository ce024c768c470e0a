"""Resolves names and translates SELECT."""

import itertools
from dataclasses import dataclass, replace

from . import casts
from .casts import IMPLICIT, Value, convert, sortable
from .catalog import Table
from .datatypes import BIGINT
from .errors import SqlError
from .expressions import Expressions
from .text import fold


@dataclass
class Source:
    """A table or a query in FROM."""

    name: str
    sql: str
    alias: str
    values: dict  # by folded name
    table: Table | None = None


def column_values(columns, prefix):
    return {
        fold(column.name): Value(prefix + column.stored, column.type, IMPLICIT, column.name, column)
        for column in columns
    }


class Scope:
    def __init__(self, outer=None, sources=()):
        self.outer, self.sources = outer, []
        self.used = []
        for source in sources:
            self.add(source)

    def add(self, source):
        if self.named(source.name):
            raise SqlError(1011, f"The correlation name '{source.name}' is specified multiple times in a FROM clause.")
        self.sources.append(source)

    def named(self, name):
        return [source for source in self.sources if fold(source.name) == fold(name)]

    def resolve(self, path):
        name = fold(path[-1])
        sources = self.named(path[-2]) if len(path) > 1 else self.sources
        found = [source.values[name] for source in sources if name in source.values]
        if len(found) > 1:
            raise SqlError(209, f"Ambiguous column name '{path[-1]}'.")
        if found:
            self.used.append(found[0])
            return found[0]
        if self.outer and not (len(path) > 1 and sources):
            return self.outer.resolve(path)
        if len(path) > 1 and not sources:
            raise SqlError(4104, f'The multi-part identifier "{".".join(path)}" could not be bound.')
        raise SqlError(207, f"Invalid column name '{path[-1]}'.")


def lock_for(hints):
    if "TABLOCKX" in hints or {"TABLOCK", "UPDLOCK"} <= hints:
        return "EXCLUSIVE"
    if "UPDLOCK" in hints:
        return "SHARE ROW EXCLUSIVE"
    return "SHARE" if hints & {"HOLDLOCK", "SERIALIZABLE"} else "ACCESS SHARE"


def select_list(values):
    return ", ".join(f"{value.sql} AS c{number}" for number, value in enumerate(values, 1))


def outputs(values, alias):
    """A query's columns as seen from outside it."""
    return [replace(value, sql=f"{alias}.c{number}", constant=None) for number, value in enumerate(values, 1)]


class Queries(Expressions):
    def __init__(self, session):
        super().__init__(session)
        self._aliases = (f"a{number}" for number in itertools.count(1))

    def source(self, tree, outer, lock=None):
        alias = next(self._aliases)
        if tree.kind == "derived":
            return self._derived(tree, outer, alias)
        if len(tree.path) > 1 and fold(tree.path[-2]) == "sys":
            table, (sql, columns) = None, self.catalog.view(tree.path[-1])
        else:
            table = self.catalog.table(tree.path, lock or lock_for(tree.hints))
            sql, columns = table.stored, table.columns
        values = column_values(columns, f"{alias}.")
        return Source(tree.alias or tree.path[-1], f"{sql} AS {alias}", alias, values, table)

    def _derived(self, tree, outer, alias):
        if tree.query.kind == "values":
            columns = [casts.unify([self.value(item, Scope(outer)) for item in items], "UNION ALL")
                       for items in zip(*tree.query.rows)]
            rows = ", ".join(f"({', '.join(value.sql for value in row)})" for row in zip(*columns))
            sql, values = f"VALUES {rows}", [column[0] for column in columns]
        else:
            sql, values = self.query(tree.query, outer, nested=True)
        names = tree.names or [value.name for value in values]
        if len(names) != len(values) or not all(names):
            raise SqlError(8155, f"No column name was specified for a column of '{tree.alias}'.")
        found = {
            fold(name): Value(value.sql, value.type, min(value.firmness, IMPLICIT), name)
            for name, value in zip(names, outputs(values, alias))
        }
        if len(found) < len(names):
            raise SqlError(8156, f"A column was specified multiple times for '{tree.alias}'.")
        stored = ", ".join(f"c{number + 1}" for number in range(len(names)))
        return Source(tree.alias, f"({sql}) AS {alias} ({stored})", alias, found)

    def from_clause(self, sources, scope):
        sql = " FROM" if sources else ""
        for join, tree, condition in sources:
            source = self.source(tree, scope.outer)
            scope.add(source)
            sql += f" {join} {source.sql}" + (f" ON {self.filter(condition, scope)}" if condition else "")
        return sql

    def where_clause(self, condition, scope):
        return f" WHERE {self.filter(condition, scope)}" if condition else ""

    def order_by(self, keys):
        items = [f"{sortable(value)} {'DESC NULLS LAST' if down else 'NULLS FIRST'}" for value, down in keys]
        return " ORDER BY " + ", ".join(items) if items else ""

    def items(self, trees, scope):
        values = []
        for tree in trees:
            if tree.kind == "item":
                value = self.value(tree.value, scope)
                values.append(replace(value, name=tree.alias) if tree.alias else value)
                continue
            sources = scope.named(tree.path[-1]) if tree.path else scope.sources
            if not sources:
                raise SqlError(107, "The * does not match with a table name or alias name used in the query.", 15)
            values += [value for source in sources for value in source.values.values()]
        return values

    def _sort_key(self, tree, values, scope):
        if tree.kind == "number":
            if not (tree.token.text.isdecimal() and 1 <= int(tree.token.text) <= len(values)):
                raise SqlError(108, f"The ORDER BY position number {tree.token.text} is out of range.")
            return replace(values[int(tree.token.text) - 1], sql=tree.token.text)
        if tree.kind == "column" and len(tree.path) == 1:
            for number, value in enumerate(values, 1):
                if fold(value.name) == fold(tree.path[0]):
                    return replace(value, sql=str(number))
        return self.value(tree, scope)

    def _select(self, tree, outer, order):
        scope = Scope(outer)
        clauses = self.from_clause(tree.sources, scope) + self.where_clause(tree.where, scope)
        values = self.items(tree.items, scope)
        if tree.groups:
            clauses += " GROUP BY " + ", ".join(sortable(self.value(key, scope)) for key in tree.groups)
        if tree.having:
            clauses += f" HAVING {self.condition(tree.having, scope)}"
        clauses += self.order_by([(self._sort_key(key, values, scope), down) for key, down in order])
        if tree.top:
            clauses += f" LIMIT {convert(self.value(tree.top, Scope()), BIGINT).sql}"
        return f"SELECT {'DISTINCT ' * tree.distinct}{select_list(values)}{clauses}", values

    def query(self, tree, outer=None, nested=False):
        """Returns the SQL, whose columns are c1, c2 and so on, and a value that describes each column."""
        if nested and tree.order and (tree.operators or not tree.selects[0].top):
            raise SqlError(1033, "The ORDER BY clause is invalid in derived tables and subqueries, unless TOP is "
                                 "also specified.", 15)
        if not tree.operators:
            return self._select(tree.selects[0], outer, tree.order)
        parts = [self._select(select, outer, []) for select in tree.selects]
        if len({len(values) for _, values in parts}) > 1:
            raise SqlError(205, "All combined queries must have an equal number of expressions in their target lists.")
        columns = [casts.unify(column, "UNION") for column in zip(*(outputs(values, "q") for _, values in parts))]
        sql = " ".join(
            f"{operator} SELECT {select_list(row)} FROM ({part}) AS q"
            for operator, (part, _), row in zip(["", *tree.operators], parts, zip(*columns))
        )
        values = [replace(column[0], name=first.name) for column, first in zip(columns, parts[0][1])]
        return sql + self.order_by([(self._sort_key(key, values, Scope()), down) for key, down in tree.order]), values
