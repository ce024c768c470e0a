"""T-SQL text to tokens, and a cursor over them for the parsers."""

import re
from dataclasses import dataclass
from types import SimpleNamespace

from .errors import SqlError

LONGEST_NAME = 128
TOKEN = re.compile(
    r"""(?P<space>\s+|--[^\n]*|/\*.*?\*/)
      | (?P<string>[Nn]?'[^']*(?:''[^']*)*')
      | (?P<name>\[[^\]]*(?:\]\][^\]]*)*\]|"[^"]*(?:""[^"]*)*")
      | (?P<binary>0[xX][0-9a-fA-F]*)
      | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      | (?P<variable>@[\w@#$]+)
      | (?P<word>[\w#][\w@#$]*)
      | (?P<symbol><>|!=|<=|>=|.)""",
    re.VERBOSE | re.DOTALL,
)
RESERVED_WORDS = """
    ADD ALL ALTER AND ANY AS ASC AUTHORIZATION BACKUP BEGIN BETWEEN BREAK BROWSE BULK BY CASCADE CASE CHECK
    CHECKPOINT CLOSE CLUSTERED COALESCE COLLATE COLUMN COMMIT COMPUTE CONSTRAINT CONTAINS CONTINUE CONVERT CREATE CROSS
    CURRENT CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER CURSOR DATABASE DBCC DEALLOCATE DECLARE DEFAULT
    DELETE DENY DESC DISTINCT DISTRIBUTED DOUBLE DROP ELSE END ESCAPE EXCEPT EXEC EXECUTE EXISTS EXIT EXTERNAL FETCH
    FILE FILLFACTOR FOR FOREIGN FROM FULL FUNCTION GOTO GRANT GROUP HAVING HOLDLOCK IDENTITY IDENTITY_INSERT IF IN INDEX
    INNER INSERT INTERSECT INTO IS JOIN KEY KILL LEFT LIKE LINENO MERGE NATIONAL NOCHECK NONCLUSTERED NOT NULL NULLIF
    OF OFF OFFSETS ON OPEN OPTION OR ORDER OUTER OVER PERCENT PIVOT PLAN PRIMARY PRINT PROC PROCEDURE PUBLIC RAISERROR
    READ REFERENCES REPLICATION RESTORE RESTRICT RETURN REVERT REVOKE RIGHT ROLLBACK ROWCOUNT RULE SAVE SCHEMA SELECT
    SESSION_USER SET SHUTDOWN SOME STATISTICS SYSTEM_USER TABLE TEXTSIZE THEN TO TOP TRAN TRANSACTION TRIGGER TRUNCATE
    UNION UNIQUE UNPIVOT UPDATE USE USER VALUES VARYING VIEW WAITFOR WHEN WHERE WHILE WITH"""
RESERVED = frozenset(RESERVED_WORDS.split())


@dataclass(slots=True)
class Token:
    kind: str
    text: str  # as written
    value: str  # without its quotes
    key: str = ""  # for words and symbols, in upper case


def node(kind, **parts):
    return SimpleNamespace(kind=kind, **parts)


def tokenise(text, quoted_identifier=True):
    tokens = []
    for match in TOKEN.finditer(text):
        token = Token(match.lastgroup, match[0], match[0])
        if token.kind in ("string", "name"):
            closing = token.text[-1]
            token.value = token.text.lstrip("Nn")[1:-1].replace(closing * 2, closing)
            if closing == '"' and not quoted_identifier:
                token.kind = "string"
        if token.kind == "string":
            token.value = re.sub(r"\\\r?\n", "", token.value)  # T-SQL's line continuation
        elif token.kind in ("word", "symbol"):
            token.key = token.text.upper()
        if token.kind in ("word", "name") and not 0 < len(token.value) <= LONGEST_NAME:
            raise SqlError(103, f"The identifier that starts with '{token.value[:128]}' is empty or too long.", 15)
        if token.kind != "space":
            tokens.append(token)
    return tokens


class Cursor:
    def __init__(self, text, quoted_identifier=True):
        self.tokens = tokenise(text, quoted_identifier) + [Token("end", "", "")] * 4
        self.at = 0

    @property
    def token(self):
        return self.tokens[self.at]

    def take(self):
        if self.token.kind == "end":
            raise self.unexpected()
        self.at += 1
        return self.tokens[self.at - 1]

    def unexpected(self):
        near = self.token.text or self.tokens[self.at - 1].text
        return SqlError(102, f"Incorrect syntax near '{near}', or syntax that the test server does not know.", 15)

    def sees(self, *keys):
        """Whether these words or symbols come next, in this order."""
        return self.token.key == keys[0] and all(self.tokens[self.at + i].key == key for i, key in enumerate(keys))

    def accept(self, *keys):
        found = self.sees(*keys)
        self.at += len(keys) * found
        return found

    def accept_any(self, *keys):
        return self.take().key if self.token.key in keys else None

    def expect(self, *keys):
        if not self.accept(*keys):
            raise self.unexpected()

    def expect_any(self, *keys):
        if self.token.key not in keys:
            raise self.unexpected()
        return self.take().key

    def expect_kind(self, kind):
        if self.token.kind != kind:
            raise self.unexpected()
        return self.take()

    def sees_name(self):
        return self.token.kind == "name" or (self.token.kind == "word" and self.token.key not in RESERVED)

    def name(self):
        if not self.sees_name():
            raise self.unexpected()
        return self.take().value

    def path(self):
        parts = [self.name()]
        while self.sees(".") and not self.sees(".", "*"):
            self.take()
            parts.append("dbo" if self.sees(".") else self.name())
        return parts

    def integer(self):
        sign = -1 if self.accept("-") else 1
        if not self.token.text.isdecimal():
            raise self.unexpected()
        return sign * int(self.take().text)

    def several(self, parse):
        items = [parse()]
        while self.accept(","):
            items.append(parse())
        return items

    def enclosed(self, parse):
        self.expect("(")
        result = parse()
        self.expect(")")
        return result

    def listed(self, parse):
        return self.enclosed(lambda: self.several(parse))
