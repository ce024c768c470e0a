"""SQL Server's types and collations, and how PostgreSQL holds each.

Text is bpchar without a length, which keeps trailing spaces and ignores them in comparisons. Dates and times are
counts of 100 ns ticks from 0001-01-01, since PostgreSQL's own stop at microseconds. A datetimeoffset is a numeric:
its value is the ticks in UTC, and its scale, which comparisons ignore, encodes the offset.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

from .errors import SqlError, unsupported

MAX = -1
SECOND = 10**7
MINUTE = 60 * SECOND
DAY = 1440 * MINUTE
YEAR_1900 = 693595 * DAY
DATABASE_COLLATION = "SQL_Latin1_General_CP1_CI_AS"
TEMPDB_COLLATION = "Latin1_General_CI_AS"  # unlike the database's, so that a missing COLLATE shows
COLLATION = re.compile(r"(SQL_Latin1_General_CP1|Latin1_General(?:_100)?)_(BIN2?|C[IS]_A[IS])", re.IGNORECASE)


class Kind(NamedTuple):
    id: int
    family: str
    stored: str
    size: int = 0
    precision: int = 0
    scale: int = 0


# From the lowest precedence to the highest.
KINDS = {
    "binary": Kind(173, "binary", "bytea"),
    "varbinary": Kind(165, "binary", "bytea"),
    "char": Kind(175, "text", "bpchar"),
    "varchar": Kind(167, "text", "bpchar"),
    "nchar": Kind(239, "text", "bpchar"),
    "nvarchar": Kind(231, "text", "bpchar"),
    "uniqueidentifier": Kind(36, "guid", "uuid", 16),
    "timestamp": Kind(189, "binary", "bytea", 8),
    "bit": Kind(104, "integer", "smallint", 1, 1),
    "tinyint": Kind(48, "integer", "smallint", 1, 3),
    "smallint": Kind(52, "integer", "smallint", 2, 5),
    "int": Kind(56, "integer", "integer", 4, 10),
    "bigint": Kind(127, "integer", "bigint", 8, 19),
    "smallmoney": Kind(122, "decimal", "numeric", 4, 10, 4),
    "money": Kind(60, "decimal", "numeric", 8, 19, 4),
    "numeric": Kind(108, "decimal", "numeric"),
    "decimal": Kind(106, "decimal", "numeric"),
    "real": Kind(59, "float", "real", 4, 24),
    "float": Kind(62, "float", "float8", 8, 53),
    "time": Kind(41, "moment", "bigint", 0, 8),
    "date": Kind(40, "moment", "bigint", 3, 10),
    "smalldatetime": Kind(58, "moment", "bigint", 4, 16),
    "datetime": Kind(61, "moment", "bigint", 8, 23, 3),
    "datetime2": Kind(42, "moment", "bigint", 3, 19),
    "datetimeoffset": Kind(43, "moment", "numeric", 5, 26),
    "xml": Kind(241, "xml", "bpchar", MAX),
}
PRECEDENCE = {name: rank for rank, name in enumerate(KINDS)}
SYNONYMS = {"integer": "int", "dec": "decimal", "rowversion": "timestamp"}
SCALED_MOMENTS = ("time", "datetime2", "datetimeoffset")
NUMBERS = ("integer", "decimal", "float")


@dataclass(frozen=True)
class Type:
    name: str
    length: int = 0  # in UTF-16 units for nchar and nvarchar, else in bytes
    precision: int = 0
    scale: int = 0
    collation: str | None = None

    @property
    def family(self):
        return KINDS[self.name].family

    @property
    def stored(self):
        return KINDS[self.name].stored

    @property
    def unicode(self):
        return self.name in ("nchar", "nvarchar")

    @property
    def varying(self):
        return self.name in ("varchar", "nvarchar", "varbinary")

    @property
    def size(self):
        """As in sys.columns.max_length."""
        if self.length:
            return MAX if self.length == MAX else self.length << self.unicode
        if self.name in ("decimal", "numeric"):
            return 5 + 4 * sum(self.precision > digits for digits in (9, 19, 28))
        return KINDS[self.name].size + (time_size(self.scale) if self.name in SCALED_MOMENTS else 0)

    @property
    def collate(self):
        """The PostgreSQL clause that compares as this type's collation does."""
        if not self.collation:
            return ""
        return ' COLLATE "C"' if "_BIN" in self.collation else f" COLLATE sys.{self.collation[-5:].lower()}"


def time_size(scale):
    return 3 + (scale > 2) + (scale > 4)


def offset_to_scale(minutes):
    return 2 * abs(minutes) - (minutes < 0)


def scale_to_offset(scale):
    return -(scale + 1) // 2 if scale % 2 else scale // 2


def collation_named(name):
    if name.upper() == "DATABASE_DEFAULT":
        return DATABASE_COLLATION
    match = COLLATION.fullmatch(name)
    if not match:
        raise SqlError(448, f"Invalid collation '{name}'.")
    return match[1].title().replace("Sql", "SQL").replace("Cp", "CP") + "_" + match[2].upper()


def make(name, *sizes, default_length=1):
    """The type written as name(sizes)."""
    name = SYNONYMS.get(name, name)
    if name == "sysname":
        return make("nvarchar", 128)
    if name not in KINDS:
        raise unsupported(f"the type {name}")
    kind = KINDS[name]
    if kind.family in ("text", "binary") and not kind.size:
        made = Type(name, sizes[0] if sizes else default_length,
                    collation=DATABASE_COLLATION if kind.family == "text" else None)
        if not (0 < made.size <= 8000 or (made.length == MAX and made.varying)):
            raise SqlError(131, f"The size ({made.length}) given to the type '{name}' is not allowed.", 15)
        return made
    if name in ("decimal", "numeric"):
        precision, scale = (*sizes, 0)[:2] if sizes else (18, 0)
        if not (1 <= precision <= 38 and 0 <= scale <= precision):
            raise SqlError(2750, f"Specified precision {precision} or scale {scale} is invalid.")
        return Type(name, 0, precision, scale)
    if name in SCALED_MOMENTS:
        scale = sizes[0] if sizes else 7
        if not 0 <= scale <= 7:
            raise SqlError(1002, f"Specified scale {scale} is invalid.", 15)
        return Type(name, 0, kind.precision + scale + (scale > 0), scale)
    if name == "float" and sizes:
        return make("real" if sizes[0] <= 24 else "float")
    if sizes:
        raise SqlError(2716, f"Cannot specify a column width on data type {name}.")
    return Type(name, 0, kind.precision, kind.scale)


def catalog_rows():
    return [(kind.id, name) for name, kind in KINDS.items()]


BIT, INT, BIGINT, FLOAT, SYSNAME = map(make, ("bit", "int", "bigint", "float", "sysname"))
