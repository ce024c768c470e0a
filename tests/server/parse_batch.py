"""Parses a batch into statements, refusing what SQL Server's parser refuses."""

from .errors import SqlError
from .lexer import node
from .parse_ddl import DdlParser

MOST_INSERTED_ROWS = 1000
ALONE = {
    "create_schema": (111, "'CREATE SCHEMA' must be the only statement in a query batch.", 15),
    "insert_bulk": (428, "Insert bulk cannot be used in a multi-statement batch.", 16),
}


class BatchParser(DdlParser):
    def batch(self):
        self._kinds = []
        statements = self._statements(lambda: self.token.kind == "end")
        for kind in self._kinds:
            if kind in ALONE and len(self._kinds) > 1:
                raise SqlError(*ALONE[kind])
        return statements

    def _statements(self, finished):
        statements = []
        while not finished():
            if not self.accept(";"):
                statements.append(self._statement())
        return statements

    def _statement(self):
        if self.sees("SELECT"):
            statement = self.query()
        elif self.token.key in STATEMENTS:
            statement = STATEMENTS[self.take().key](self)
        else:
            raise self.unexpected()
        self._kinds.append(statement.kind)
        return statement

    def _if(self):
        test, then = self.expression(), self._statement()
        self.accept(";")
        return node("if", test=test, then=then, otherwise=self._statement() if self.accept("ELSE") else None)

    def _begin(self):
        if self.accept_any("TRAN", "TRANSACTION"):
            return node("begin")
        return node("block", statements=self._statements(lambda: self.accept("END")))

    def _end_transaction(self):
        kind = self.tokens[self.at - 1].key.lower()
        named = self.accept_any("TRAN", "TRANSACTION") and kind != "commit" and self.sees_name()
        self.accept("WORK")
        return node("savepoint", verb=kind, name=self.name()) if named else node(kind)

    def _declare(self):
        def variable():
            name = self.expect_kind("variable").value
            self.accept("AS")
            return name, self.datatype(), self.sum() if self.accept("=") else node("null")

        return node("declare", variables=self.several(variable))

    def _set(self):
        if self.token.kind == "variable":
            name = self.take().value
            self.expect("=")
            return node("assign", name=name, value=self.sum())
        if name := self.accept_any("TEXTSIZE", "LOCK_TIMEOUT"):
            return node("set_number", name=name, number=self.integer())
        if self.accept("IDENTITY_INSERT"):
            return node("identity_insert", path=self.path(), on=self.expect_any("ON", "OFF") == "ON")
        names = self.several(lambda: self.expect_kind("word").key)
        return node("set_options", names=names, on=self.expect_any("ON", "OFF") == "ON")

    def _execute(self):
        def named():
            if self.token.kind == "variable" and self.tokens[self.at + 1].key == "=":
                self.at += 2
                return self.tokens[self.at - 2].value
            return None

        def argument():
            name = named()
            if self.accept("-"):
                return name, node("negative", value=node("number", token=self.expect_kind("number")))
            if self.token.kind not in ("number", "string", "variable") and not self.sees("NULL"):
                raise self.unexpected()
            return name, self.primary()

        return node("execute", result=named(), path=self.path(), arguments=self.several(argument))

    def _wait(self):
        self.expect("DELAY")
        return node("wait", delay=self.expect_kind("string").value)

    def _truncate(self):
        self.expect("TABLE")
        return node("truncate", path=self.path())

    def _target(self):
        return node("table", path=self.path(), alias=None, hints=self.hints())

    def _output(self):
        return self.several(self.select_item) if self.accept("OUTPUT") else None

    def _assignments(self):
        def assignment():
            path = self.path()
            self.expect("=")
            return path, self.value_or_default()

        self.expect("SET")
        return self.several(assignment)

    def _insert(self):
        if self.accept("BULK"):
            statement = node("insert_bulk", path=self.path(), columns=self.listed(lambda: self._column(None)))
            if self.accept("WITH"):
                self.listed(lambda: self.expect_any("TABLOCK", "CHECK_CONSTRAINTS", "KEEP_NULLS", "FIRE_TRIGGERS"))
            return statement
        self.accept("INTO")
        statement = node("insert", target=self._target(), names=self.listed(self.name) if self.sees("(") else None)
        statement.output = self._output()
        statement.rows = self.values() if self.sees("VALUES") else self.query()
        if statement.rows.kind == "values" and len(statement.rows.rows) > MOST_INSERTED_ROWS:
            raise SqlError(10738, "The number of row value expressions in the INSERT statement exceeds the maximum "
                                  f"allowed number of {MOST_INSERTED_ROWS} row values.", 15)
        return statement

    def _update(self):
        return node("update", target=self._target(), assignments=self._assignments(), sources=self.sources(),
                    where=self.where())

    def _delete(self):
        self.accept("FROM")
        return node("delete", target=self._target(), output=self._output(), sources=self.sources(), where=self.where())

    def _merge(self):
        self.accept("INTO")
        statement = node("merge", target=self._target(), branches=[])
        statement.target.alias = self.alias()
        self.expect("USING")
        statement.source = self.source()
        self.expect("ON")
        statement.match = self.expression()
        while self.accept("WHEN"):
            statement.branches.append(self._merge_branch())
        if not statement.branches:
            raise self.unexpected()
        if not self.sees(";"):
            raise SqlError(10713, "A MERGE statement must be terminated by a semi-colon (;).", 15)
        if len({branch.kind for branch in statement.branches}) < len(statement.branches):
            raise SqlError(10714, "An action cannot appear more than once in a MERGE statement.", 15)
        return statement

    def _merge_branch(self):
        matched = not self.accept("NOT")
        self.expect("MATCHED")
        if not matched:
            self.accept("BY", "TARGET")
        test = self.expression() if self.accept("AND") else None
        self.expect("THEN")
        if not matched:
            self.expect("INSERT")
            names = self.listed(self.name) if self.sees("(") else None
            self.expect("VALUES")
            return node("insert", test=test, names=names, row=self.listed(self.value_or_default))
        if self.expect_any("UPDATE", "DELETE") == "DELETE":
            return node("delete", test=test)
        return node("update", test=test, assignments=self._assignments())


STATEMENTS = {
    "ALTER": BatchParser.alter,
    "BEGIN": BatchParser._begin,
    "COMMIT": BatchParser._end_transaction,
    "CREATE": BatchParser.create,
    "DECLARE": BatchParser._declare,
    "DELETE": BatchParser._delete,
    "DROP": BatchParser.drop,
    "EXEC": BatchParser._execute,
    "EXECUTE": BatchParser._execute,
    "IF": BatchParser._if,
    "INSERT": BatchParser._insert,
    "MERGE": BatchParser._merge,
    "ROLLBACK": BatchParser._end_transaction,
    "SAVE": BatchParser._end_transaction,
    "SET": BatchParser._set,
    "TRUNCATE": BatchParser._truncate,
    "UPDATE": BatchParser._update,
    "WAITFOR": BatchParser._wait,
}
