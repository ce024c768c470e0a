"""What SQL Server refuses and PostgreSQL would allow."""

from dataclasses import replace

from .datatypes import MAX
from .errors import SqlError

MOST_COLUMNS = 1024
MOST_KEY_COLUMNS = 32
LONGEST_TEMPORARY_NAME = 116
# ANSI_WARNINGS implies ARITHABORT.
INDEX_OPTIONS = {"ANSI_NULLS", "ANSI_PADDING", "ANSI_WARNINGS", "CONCAT_NULL_YIELDS_NULL", "QUOTED_IDENTIFIER"}


def check_options_for_writing(table, options):
    computed = {column.id for column in table.columns if column.computed}
    strict = any(rule.index_id and (rule.definition or computed & set(rule.columns)) for rule in table.rules)
    wrong = sorted((INDEX_OPTIONS - options) | (options & {"NUMERIC_ROUNDABORT"}))
    if strict and wrong:
        raise SqlError(1934, "The statement failed because the following SET options have incorrect settings: "
                             f"'{', '.join(wrong)}'. Verify that SET options are correct for use with indexes on "
                             "computed columns and/or filtered indexes.")


def _check_written(columns):
    if len({column.id for column in columns}) < len(columns):
        raise SqlError(264, "A column name is specified more than once in the SET clause or column list of an INSERT.")
    for column in columns:
        if column.computed:
            raise SqlError(271, f'The column "{column.name}" cannot be modified because it is a computed column.')


def check_inserted(table, columns, named, keeping):
    """`keeping` says that IDENTITY_INSERT is on for this table."""
    _check_written(columns)
    if any(column.type.name == "timestamp" for column in columns):
        raise SqlError(273, "Cannot insert an explicit value into a timestamp column.")
    given = named and any(column.identity for column in columns)
    if given and not keeping:
        raise SqlError(544, f"Cannot insert explicit value for identity column in table '{table.name}' when "
                            "IDENTITY_INSERT is set to OFF.")
    if keeping and not given:
        raise SqlError(545, f"Explicit value must be specified for identity column in table '{table.name}' when "
                            "IDENTITY_INSERT is set to ON.")


def check_updated(columns):
    _check_written(columns)
    for column in columns:
        if column.identity:
            raise SqlError(8102, f"Cannot update identity column '{column.name}'.")
        if column.type.name == "timestamp":
            raise SqlError(272, "Cannot update a timestamp column.")


def check_new_column(table, column):
    if table.find_column(column.name):
        raise SqlError(2705, f"Column name '{column.name}' in table '{table.name}' is specified more than once.")
    if len(table.columns) >= MOST_COLUMNS:
        raise SqlError(1702, f"Column '{column.name}' in table '{table.name}' exceeds the maximum of {MOST_COLUMNS} "
                             "columns.")
    if column.identity and table.identity:
        raise SqlError(2744, f"Multiple identity columns specified for table '{table.name}'.")
    if column.identity and column.nullable:
        raise SqlError(8147, f"Could not create IDENTITY attribute on nullable column '{column.name}'.")


def check_index(table, tree, columns):
    if tree.kind == "PRIMARY KEY" and any(rule.kind == tree.kind for rule in table.rules):
        raise SqlError(1779, f"Table '{table.name}' already has a primary key defined on it.")
    if tree.clustered and any(rule.index_id == 1 for rule in table.rules):
        raise SqlError(1902, f"Cannot create more than one clustered index on table '{table.path}'.")
    if len(columns) > MOST_KEY_COLUMNS:
        raise SqlError(1904, f"The index on table '{table.path}' has more than {MOST_KEY_COLUMNS} key columns.")
    for column in columns:
        if column.type.size == MAX:
            raise SqlError(1919, f"Column '{column.name}' in table '{table.path}' is of a type that is invalid for "
                                 "use as a key column in an index.")
        if column.nullable and tree.kind == "PRIMARY KEY":
            raise SqlError(8111, f"Cannot define PRIMARY KEY constraint on nullable column in table '{table.name}'.")


def check_reference(columns, referenced):
    if len(columns) != len(referenced):
        raise SqlError(8139, "Number of referencing columns in foreign key differs from number of referenced columns.")
    for column, other in zip(columns, referenced):
        if column.type != other.type:
            number = 1778 if column.type.name != other.type.name else 1753
            number = 1757 if replace(column.type, collation=other.type.collation) == other.type else number
            raise SqlError(number, f"Column '{other.name}' is not the same data type, length and collation as "
                                   f"referencing column '{column.name}' in the foreign key.")


def dependents(table, column):
    """The rules and computed columns that involve a column. A foreign key to it always comes with a key on it."""
    rules = [rule for rule in table.rules if column.id in rule.columns + rule.included + rule.uses]
    return rules, [other for other in table.columns if column.id in other.uses]


def _dependent(dependent, column):
    return SqlError(5074, f"The object '{dependent.name}' is dependent on column '{column.name}'.")


def check_dropped_column(table, column):
    rules, computed = dependents(table, column)
    if rules or computed:
        raise _dependent([*rules, *computed][0], column)
    if len(table.columns) == 1:
        raise SqlError(4923, f"'{column.name}' is the only data column in table '{table.name}'.")


def check_altered_column(table, column, datatype, nullable, references):
    old = column.type
    if column.computed or "timestamp" in (old.name, datatype.name):
        raise SqlError(4928, f"Cannot alter column '{column.name}' because it is computed or a timestamp.")
    lengthened = old.varying and 0 < old.length < datatype.length and replace(old, length=datatype.length) == datatype
    harmless = old == datatype or lengthened
    rules, blockers = dependents(table, column)
    if old != datatype:
        blockers += [rule for _, rule in references if column.id in rule.parent_columns]
    for rule in rules:
        if rule.kind == "DEFAULT":
            allowed = old.name == datatype.name and (old.length == MAX) == (datatype.length == MAX)
        elif rule.kind == "CHECK":
            allowed = harmless
        elif rule.kind in ("PRIMARY KEY", "FOREIGN KEY"):
            allowed = old == datatype and (rule.kind == "FOREIGN KEY" or not nullable)
        else:
            allowed = harmless and column.id not in rule.uses and (nullable or not column.nullable)
        if not allowed:
            blockers.append(rule)
    if blockers:
        raise _dependent(blockers[0], column)
