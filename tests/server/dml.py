"""Translates INSERT, UPDATE, DELETE and MERGE."""

from dataclasses import dataclass, field, replace

from . import refusals
from .casts import convert
from .catalog import Table
from .errors import SqlError, unsupported
from .lexer import node
from .queries import Queries, Scope, lock_for, outputs, select_list
from .text import fold

NEXT_ROW_VERSION = "int8send(nextval('sys.row_versions'))"


@dataclass
class Plan:
    sql: str
    values: list = field(default_factory=list)  # the columns of its result, if it has one
    fills: Table | None = None  # the table that it inserts into


class Translator(Queries):
    def plan(self, statement):
        return getattr(self, f"plan_{statement.kind}")(statement)

    def plan_query(self, statement):
        return Plan(*self.query(statement))

    def _target(self, tree):
        lock = "ROW EXCLUSIVE" if lock_for(tree.hints) == "ACCESS SHARE" and "TABLOCK" not in tree.hints else None
        return self._writable(self.source(tree, None, lock or "EXCLUSIVE"))

    def _writable(self, source):
        if not source.table:
            raise unsupported("writing to anything but a table")
        refusals.check_options_for_writing(source.table, self.options)
        return source

    def assigned(self, value, column):
        return convert(value, column.type, cut="ANSI_WARNINGS" not in self.options).sql

    def _cell(self, tree, column, scope):
        return "DEFAULT" if tree.kind == "default" else self.assigned(self.value(tree, scope), column)

    def _inserted_columns(self, target, names, count):
        table = target.table
        if names:
            columns = [Scope(sources=[target]).resolve([name]).column for name in names]
        else:
            columns = [column for column in table.columns if not column.identity and not column.computed]
        if len(columns) != count:
            raise SqlError(213, "Column name or number of supplied values does not match table definition.")
        refusals.check_inserted(table, columns, named=bool(names), keeping=self.session.identity_insert == table.id)
        return columns, f"({', '.join(column.stored for column in columns)})"

    def _returning(self, plan, items, target, name):
        if not items:
            return plan
        values = self.items(items, Scope(sources=[replace(target, name=name)]))
        return replace(plan, sql=f"{plan.sql} RETURNING {select_list(values)}", values=values)

    def plan_insert(self, statement):
        target, rows = self._target(statement.target), statement.rows
        if rows.kind == "values":
            columns, names = self._inserted_columns(target, statement.names, len(rows.rows[0]))
            cells = ([self._cell(tree, column, Scope()) for tree, column in zip(row, columns)] for row in rows.rows)
            sql = "VALUES " + ", ".join(f"({', '.join(row)})" for row in cells)
        else:
            query, values = self.query(rows)
            columns, names = self._inserted_columns(target, statement.names, len(values))
            sql = f"SELECT {', '.join(map(self.assigned, outputs(values, 'q'), columns))} FROM ({query}) AS q"
        plan = Plan(f"INSERT INTO {target.sql} {names} {sql}", fills=target.table)
        return self._returning(plan, statement.output, target, "inserted")

    def _assignments(self, assignments, target, scope):
        columns = [Scope(sources=[target]).resolve(path).column for path, _ in assignments]
        refusals.check_updated(columns)
        cells = {column.stored: self._cell(tree, column, scope) for column, (_, tree) in zip(columns, assignments)}
        versions = [column.stored for column in target.table.columns if column.type.name == "timestamp"]
        return cells | dict.fromkeys(versions, NEXT_ROW_VERSION)

    def _rows_to_change(self, statement):
        """Returns the target, the scope, and a FROM clause if more than the target is in it."""
        tree, sources = statement.target, statement.sources
        name = fold(tree.path[-1])
        trees = [source for _, source, _ in sources]
        found = [source for source in trees if len(tree.path) == 1 and fold(source.alias or "") == name]
        found = found or [source for source in trees if source.kind == "table" and fold(source.path[-1]) == name
                          and self.catalog.table_id(source.path) == self.catalog.table_id(tree.path)]
        if len(found) > 1:
            raise SqlError(8154, f"The table '{tree.path[-1]}' is ambiguous.")
        if not found:
            found, sources = [tree], [*sources, ("CROSS JOIN", tree, None)]
        if found[0].kind != "table":
            raise unsupported("writing through a derived table")
        target = self._target(node("table", path=found[0].path, alias=found[0].alias, hints=tree.hints))
        if len(sources) == 1:
            return target, Scope(sources=[target]), None
        # Rows are then found again by their address, which no other writer may change meanwhile.
        self.catalog.table(found[0].path, "SHARE ROW EXCLUSIVE")
        scope = Scope()
        return target, scope, self.from_clause(sources, scope)

    def plan_update(self, statement):
        target, scope, joined = self._rows_to_change(statement)
        cells = self._assignments(statement.assignments, target, scope)
        where = self.where_clause(statement.where, scope)
        if not joined:
            return Plan(f"UPDATE {target.sql} SET {', '.join(map(' = '.join, cells.items()))}{where}")
        items = "".join(f", {sql} AS {name}" for name, sql in cells.items() if sql != "DEFAULT")
        changes = ", ".join(f"{name} = {sql if sql == 'DEFAULT' else 'q.' + name}" for name, sql in cells.items())
        rows = f"SELECT {scope.named(target.name)[0].alias}.ctid AS address{items}{joined}{where}"
        return Plan(f"UPDATE {target.sql} SET {changes} FROM ({rows}) AS q WHERE {target.alias}.ctid = q.address")

    def plan_delete(self, statement):
        target, scope, joined = self._rows_to_change(statement)
        where = self.where_clause(statement.where, scope)
        if joined:
            where = f" WHERE {target.alias}.ctid IN (SELECT {scope.named(target.name)[0].alias}.ctid{joined}{where})"
        return self._returning(Plan(f"DELETE FROM {target.sql}{where}"), statement.output, target, "deleted")

    def plan_merge(self, statement):
        target, source = self._target(statement.target), self.source(statement.source, None)
        both = Scope(sources=[target, source])
        plan = Plan(f"MERGE INTO {target.sql} USING {source.sql} ON {self.filter(statement.match, both)}")
        for branch in statement.branches:
            scope = Scope(sources=[source]) if branch.kind == "insert" else both
            if branch.kind == "insert":
                columns, names = self._inserted_columns(target, branch.names, len(branch.row))
                cells = [self._cell(tree, column, scope) for tree, column in zip(branch.row, columns)]
                # PostgreSQL wants one collation for the whole list, but does not look inside a subquery.
                cells = [f"(SELECT {cell})" if "COLLATE" in cell else cell for cell in cells]
                action, plan.fills = f"INSERT {names} VALUES ({', '.join(cells)})", target.table
            elif branch.kind == "update":
                cells = self._assignments(branch.assignments, target, scope)
                action = "UPDATE SET " + ", ".join(map(" = ".join, cells.items()))
            else:
                action = "DELETE"
            test = f" AND {self.condition(branch.test, scope)}" if branch.test else ""
            plan.sql += f" WHEN {'NOT ' * (branch.kind == 'insert')}MATCHED{test} THEN {action}"
        return plan
