"""SQL Server's errors, and which of them each PostgreSQL error stands for."""

from .text import from_stored

UNSUPPORTED = 40517
# With XACT_ABORT off, the batch goes on after these.
ENDS_STATEMENT_ONLY = {220, 515, 544, 547, 1222, 1946, 2601, 2627, 2628, 3701, 3902, 3903, 8115, 8134}
# These roll the transaction back whatever XACT_ABORT says.
ENDS_TRANSACTION = {241, 245, 1205, 8114, 8169, 8672, 40197, 40501, 40549, 40551, 40552, 40553, 40613}
# These are found while compiling, which XACT_ABORT does not cover.
COMPILE_ERRORS = {102, 207, 209, 4104}

BY_STATE = {
    "21000": (512, "Subquery returned more than 1 value."),
    "22001": (2628, "String or binary data would be truncated."),
    "22003": (8115, "Arithmetic overflow error converting expression."),
    "22007": (241, "Conversion failed when converting date and/or time from character string."),
    "22008": (241, "Conversion failed when converting date and/or time from character string."),
    "22011": (537, "Invalid length parameter passed to the LEFT or SUBSTRING function."),
    "22012": (8134, "Divide by zero error encountered."),
    "22P02": (245, "Conversion failed when converting a string."),
    "40P01": (1205, "Transaction was deadlocked with another process and has been chosen as the deadlock victim."),
    "42803": (8120, "A column is not contained in either an aggregate function or the GROUP BY clause."),
    "42P01": (208, "Invalid object name."),
    "54000": (511, "Cannot create a row which is greater than the allowable maximum row size of 8060."),
    "55P03": (1222, "Lock request time out period exceeded."),
}


class SqlError(Exception):
    def __init__(self, number, message, severity=16):
        super().__init__(f"{number}: {message}")
        self.number, self.message, self.severity = number, message, severity


def unsupported(what):
    return SqlError(UNSUPPORTED, f"The test server does not support {what}.")


def from_postgres(error, catalog, verb):
    """`verb` is the kind of statement that failed."""
    state, report = error.pgcode or "", error.diag
    if state == "TSQL0":  # raised by sys.fail
        return SqlError(int(report.message_hint), from_stored(report.message_primary))
    if state == "21000" and "MERGE" in report.message_primary:
        return SqlError(8672, "The MERGE statement attempted to UPDATE or DELETE the same row more than once.")
    if state in BY_STATE:
        number, message = BY_STATE[state]
        return SqlError(number, f"{message} ({from_stored(report.message_primary)})")
    if state.startswith("23") and report.schema_name == "sys":  # two sessions made the same name at once
        return SqlError(2714, "There is already an object with that name in the database.")
    if state.startswith("23"):
        return violation(state, report, catalog.by_id(int(report.table_name[1:])), verb)
    return unsupported(f"this statement, on which PostgreSQL said: {error}")


def violation(state, report, table, verb):
    if state == "23502":
        if verb == "add":
            return SqlError(4901, "ALTER TABLE only allows columns to be added that can contain nulls, or have a "
                                  f"DEFAULT definition specified, unless table '{table.name}' is empty.")
        column = table.column_by_id(int(report.column_name[1:]))
        return SqlError(515, f"Cannot insert the value NULL into column '{column.name}', table '{table.path}'; "
                             "column does not allow nulls.")
    number, _, role = report.constraint_name[1:].partition("_")
    rule = next(rule for rule in table.rules if rule.id == int(number))
    if role == "size":
        return SqlError(1946, f"Operation failed. The index entry for the index '{rule.name}' exceeds the maximum "
                              f"length of {rule.most_key_bytes} bytes.")
    if rule.kind in ("CHECK", "FOREIGN KEY"):
        kind = "REFERENCE" if report.message_primary.startswith("update or delete") else rule.kind
        verb = "ALTER TABLE" if verb in ("add", "switch_rule") else verb.upper()
        return SqlError(547, f'The {verb} statement conflicted with the {kind} constraint "{rule.name}". '
                             f'The conflict occurred in table "{table.path}".')
    if verb in ("add", "create_index"):
        return SqlError(1505, "The CREATE UNIQUE INDEX statement terminated because a duplicate key was found for "
                              f"the object name '{table.path}' and the index name '{rule.name}'.")
    if rule.kind == "INDEX":
        return SqlError(2601, f"Cannot insert duplicate key row in object '{table.path}' with unique index "
                              f"'{rule.name}'.", 14)
    return SqlError(2627, f"Violation of {rule.kind} constraint '{rule.name}'. Cannot insert duplicate key in object "
                          f"'{table.path}'.", 14)
