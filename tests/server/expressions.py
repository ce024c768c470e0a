"""Translates values and conditions. T-SQL keeps the two apart, and so does this."""

import re
from dataclasses import replace

from . import casts, datatypes, functions
from .casts import EXPLICIT, Value, comparable, convert, from_text, literal, whole
from .datatypes import INT, MAX, NUMBERS
from .errors import SqlError, unsupported
from .text import fold

OPERATIONS = {"=": "equal to", "<>": "not equal to", "!=": "not equal to"}


def like_to_regex(pattern, escape):
    def piece(match):
        text = match[0]
        if escape and text[0] == escape:
            return re.escape(text[1:])
        if len(text) > 1:
            return text.replace("\\", "\\\\").replace("[", "\\[")[1:]
        return {"%": ".*", "_": "."}.get(text) or re.escape(text)

    pieces = (re.escape(escape) + ".|" if escape else "") + r"\[[^\]]+\]|."
    return re.sub(pieces, piece, pattern, flags=re.DOTALL)


def decimal_result(operator, left, right):
    digits = [datatype.precision - datatype.scale for datatype in (left, right)]
    scale = max(left.scale, right.scale)
    if operator in "+-":
        scale = min(scale, 38 - max(digits))
        return datatypes.make("decimal", min(max(digits) + scale + 1, 38), scale)
    if operator == "*":
        before, scale = sum(digits) + 1, left.scale + right.scale
    elif operator == "/":
        before, scale = digits[0] + right.scale, max(6, left.scale + right.precision + 1)
    else:
        before = min(digits)
    scale = min(scale, max(38 - before, 6))
    return datatypes.make("decimal", min(before + scale, 38), scale)


def null_safe_equality(terms):
    """The two sides of `a = b OR (a IS NULL AND b IS NULL)`, or None for any other alternatives."""
    if [term.kind for term in terms] != ["compare", "chain"] or (terms[0].operator, terms[1].word) != ("=", "AND"):
        return None
    sides = [terms[0].left, terms[0].right]
    return sides if [term.kind == "is_null" and term.value for term in terms[1].terms] == sides else None


class Expressions:
    """A scope says what the names in an expression mean: see queries.py."""

    def __init__(self, session):
        self.session, self.catalog, self.options = session, session.catalog, session.options

    def value(self, tree, scope):
        translate = getattr(self, f"value_{tree.kind}", None)
        if not translate:
            raise SqlError(102, "Incorrect syntax: a value is expected here.", 15)
        return translate(tree, scope)

    def condition(self, tree, scope):
        translate = getattr(self, f"test_{tree.kind}", None)
        if not translate:
            raise SqlError(4145, "An expression of non-boolean type specified in a context where a condition is "
                                 "expected.", 15)
        return f"({translate(tree, scope)})"

    def filter(self, tree, scope):
        """A condition where unknown counts as false. That allows a form which PostgreSQL can join by hashing."""
        if tree.kind == "chain" and tree.word == "AND":
            return "(" + " AND ".join(self.filter(term, scope) for term in tree.terms) + ")"
        if tree.kind == "chain" and (sides := null_safe_equality(tree.terms)):
            values = [self.value(side, scope) for side in sides]
            if values[0].type.stored == values[1].type.stored:
                return "(ARRAY[{}] = ARRAY[{}])".format(*comparable(values, "equal to"))
        return self.condition(tree, scope)

    def value_null(self, *_):
        return casts.NULL

    def value_number(self, tree, _):
        text = tree.token.text
        if "e" in text.lower():
            return literal(float(text), datatypes.FLOAT)
        if text.isdecimal() and int(text) < 2**31:
            return literal(int(text), INT)
        before, _, after = text.partition(".")
        precision = max(len(before.lstrip("0")) + len(after), 1)
        if precision > 38:
            raise SqlError(1007, f"The number '{text}' is out of the range for numeric representation.", 15)
        return literal(text, datatypes.make("numeric", precision, len(after)))

    def value_string(self, tree, _):
        text, unicode = tree.token.value, tree.token.text[0] in "Nn"
        if not unicode:
            text = text.encode("cp1252", "replace").decode("cp1252")
        length = MAX if len(text) << unicode > 8000 else max(len(text), 1)
        return literal(text, datatypes.make("nvarchar" if unicode else "varchar", length))

    def value_binary(self, tree, _):
        digits = tree.token.text[2:]
        data = bytes.fromhex("0" * (len(digits) % 2) + digits)
        return literal(data, datatypes.make("varbinary", MAX if len(data) > 8000 else max(len(data), 1)))

    def value_variable(self, tree, _):
        return self.session.variable(tree.token.value)

    def value_column(self, tree, scope):
        return replace(scope.resolve(tree.path), name=tree.path[-1])

    def value_negative(self, tree, scope):
        value = self.value(tree.value, scope)
        if value.type.family not in NUMBERS or value.type.name == "bit":
            raise SqlError(8117, f"Operand data type {value.type.name} is invalid for minus operator.")
        datatype = datatypes.make("smallint") if value.type.name == "tinyint" else value.type
        return Value(f"(- {value.sql})", datatype, constant=-value.constant if type(value.constant) is int else None)

    def value_collate(self, tree, scope):
        value = self.value(tree.value, scope)
        if value.type.family != "text":
            raise SqlError(447, f"Expression type {value.type.name} is invalid for COLLATE clause.")
        datatype = replace(value.type, collation=tree.collation)
        return Value(f"({value.sql}{datatype.collate})", datatype, EXPLICIT, constant=value.constant)

    def value_cast(self, tree, scope):
        value, target = self.value(tree.value, scope), tree.type
        if value.type.family == target.family == "text":
            target = replace(target, collation=value.type.collation)
        return convert(value, target, explicit=True, style=tree.style)

    def value_case(self, tree, scope):
        results = [self.value(result, scope) for result in (*(result for _, result in tree.branches), tree.otherwise)]
        if all(result.untyped for result in results):
            raise SqlError(8133, "At least one of the result expressions in a CASE specification must be an "
                                 "expression other than the NULL constant.")
        *results, otherwise = casts.unify(results, "CASE")
        branches = [f"WHEN {self.condition(test, scope)} THEN {result.sql}"
                    for (test, _), result in zip(tree.branches, results)]
        return Value(f"(CASE {' '.join(branches)} ELSE {otherwise.sql} END)", otherwise.type, otherwise.firmness)

    def value_call(self, tree, scope):
        return functions.call(self, tree, scope)

    def value_subquery(self, tree, scope):
        sql, value = self._single_column(tree.query, scope)
        return Value(f"(({sql}){value.type.collate})", value.type, value.firmness)

    def _single_column(self, query, scope):
        sql, values = self.query(query, scope, nested=True)
        if len(values) != 1:
            raise SqlError(116, "Only one expression can be specified in the select list when the subquery is not "
                                "introduced with EXISTS.")
        return sql, values[0]

    def value_arithmetic(self, tree, scope):
        operator, values = tree.operator, [self.value(tree.left, scope), self.value(tree.right, scope)]
        datatype, firmness = casts.common_type(values, "add")
        if datatype.family == "text" and operator == "+":
            return self._concatenate(values, datatype, firmness)
        if datatype.name in ("datetime", "smalldatetime") or datatype.family == "binary":
            raise unsupported(f"arithmetic on {datatype.name}")
        if datatype.family not in NUMBERS or datatype.name == "bit" or (operator, datatype.family) == ("%", "float"):
            raise SqlError(8117, f"Operand data type {datatype.name} is invalid for the operator {operator}.")
        left, right = (value if value.type.family in NUMBERS else convert(value, datatype) for value in values)
        if datatype.name in ("decimal", "numeric"):
            datatype = decimal_result(operator, left.type, right.type)
        sql = f"({left.sql}::{datatype.stored} {operator} {right.sql}::{datatype.stored})"
        if datatype.family == "decimal":
            sql += f"::numeric({datatype.precision}, {datatype.scale})"
        return convert(Value(sql, INT), datatype) if datatype.name == "tinyint" else Value(sql, datatype)

    def _concatenate(self, values, datatype, firmness):
        values = [value if value.type.family == "text" else convert(value, datatype) for value in values]
        parts = [whole(value) for value in values]
        if "CONCAT_NULL_YIELDS_NULL" not in self.options:
            parts = [f"coalesce({part}, '')" for part in parts]
        sql, length = " || ".join(parts), MAX
        if datatype.length != MAX:  # without a (max) operand, the result is cut at 8,000 bytes
            length = min(sum(value.type.length for value in values), 8000 >> datatype.unicode)
            sql = f"left({sql}, {length})"
        name = "nvarchar" if datatype.unicode else "varchar"
        return from_text(sql, replace(datatype, name=name, length=length), firmness)

    def test_chain(self, tree, scope):
        return f" {tree.word} ".join(self.condition(term, scope) for term in tree.terms)

    def test_not(self, tree, scope):
        return f"NOT {self.condition(tree.term, scope)}"

    def test_is_null(self, tree, scope):
        return f"{self.value(tree.value, scope).sql} IS NULL"

    def test_exists(self, tree, scope):
        return f"EXISTS ({self.query(tree.query, scope, nested=True)[0]})"

    def test_compare(self, tree, scope):
        values, operator = [self.value(tree.left, scope), self.value(tree.right, scope)], tree.operator
        left, right = comparable(values, OPERATIONS.get(operator, "comparison"))
        if "ANSI_NULLS" not in self.options and operator in OPERATIONS and any(value.untyped for value in values):
            operator = "IS NOT DISTINCT FROM" if operator == "=" else "IS DISTINCT FROM"
        return f"{left} {operator} {right}"

    def test_in_list(self, tree, scope):
        left, *choices = comparable([self.value(item, scope) for item in (tree.value, *tree.choices)], "equal to")
        return f"{left} IN ({', '.join(choices)})"

    def test_in_query(self, tree, scope):
        sql, choice = self._single_column(tree.query, scope)
        left, right = comparable([self.value(tree.value, scope), replace(choice, sql="q.c1")], "equal to")
        return f"{left} IN (SELECT {right} FROM ({sql}) AS q)"

    def test_like(self, tree, scope):
        value, pattern = functions.as_text(self.value(tree.value, scope)), self.value(tree.pattern, scope)
        escape = tree.escape and functions.constant_text(self.value(tree.escape, scope))
        collation, _ = casts.common_collation([value, pattern], "like")
        padding = "" if value.type.unicode or pattern.type.unicode else " *"
        regex = casts.quote(f"^{like_to_regex(functions.constant_text(pattern), escape)}{padding}$")
        return f"{whole(value)} COLLATE sys.cs_as {'~*' if '_ci_' in fold(collation) else '~'} {regex}"
