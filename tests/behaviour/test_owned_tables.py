"""Loading into tables that someone else made (rules T8 and S5)."""

from decimal import Decimal as D

import pytest
from zone import jsonl

GUID = "6f9619ff-8b86-d011-b42d-00c04fc964ff"
# A type, values with what it stores for them, and values that it must refuse.
TYPES = {
    "BIT": ({"true": 1, "0": 0}, ["2", "yes"]),
    "TINYINT": ({"255": 255, "007": 7}, ["256", "-1"]),
    "SMALLINT": ({"-32768": -32768, "1.0": 1}, ["32768", "1.5"]),
    "INT": ({"+5": 5, "1e3": 1000}, ["2147483648", "0x10"]),
    "BIGINT": ({"-9223372036854775808": -(2**63)}, ["9223372036854775808"]),
    "DECIMAL(5,2)": ({"-999.99": D("-999.99"), "1.500": D("1.5")}, ["1000", "0.001"]),
    "NUMERIC(9,0)": ({"999999999": 999999999}, ["0.5"]),
    "MONEY": ({"12345678901.2345": D("12345678901.2345")}, ["0.00001", "922337203685478", "$1"]),
    "SMALLMONEY": ({"-214748.3648": D("-214748.3648")}, ["214748.3648"]),
    "REAL": ({"0.5": D("0.5"), "16777216": 16777216}, ["0.12345678901234567891", "1e400"]),
    "FLOAT": ({"0.1": D("0.1"), "1e300": D("1e300")}, ["9007199254740993", "NaN"]),
    "DATE": ({"0001-01-01": "0001-01-01", "2027-01-02 00:00:00": "2027-01-02"}, ["2027-01-02 00:00:01", "2027-02-30"]),
    "DATETIME": ({"1753-01-01 00:00:00.01": "1753-01-01T00:00:00.01"}, ["1752-12-31", "2027-01-01 00:00:00.001"]),
    "SMALLDATETIME": ({"2079-06-06 23:59": "2079-06-06T23:59:00"}, ["2079-06-07", "2027-01-01 00:00:01"]),
    "DATETIME2(1)": (
        {"2027-01-01T10:00:00.5Z": "2027-01-01T10:00:00.5"},
        ["2027-01-01T10:00:00.55", "2027-01-01T10:00:00+01:00"],
    ),
    "DATETIMEOFFSET(0)": ({"2027-01-01T10:00:00-03:00": "2027-01-01T10:00:00-03:00"}, ["2027-01-01T10:00:00"]),
    "TIME(3)": ({"23:59:59.999": "23:59:59.999", "07:05": "07:05:00"}, ["24:00:00", "10:00:00.0001"]),
    "CHAR(2)": ({"ab": "ab"}, ["abc"]),
    "NCHAR(2)": ({"東京": "東京"}, ["😀x"]),
    "VARCHAR(3)": ({"é€ ": "é€ ", "007": "007"}, ["abcd", "abc "]),
    "NVARCHAR(2)": ({"😀": "😀", " ": " "}, ["abc"]),
    "UNIQUEIDENTIFIER": ({GUID.upper(): GUID, "{" + GUID + "}": GUID}, [GUID[:-1], GUID + "0"]),
    "VARBINARY(2)": ({"0x00FF": b"\0\xff", "0x0100": b"\1\0"}, ["0x010203", "0x1", "zz"]),
    "BINARY(2)": ({"0xABCD": b"\xab\xcd"}, ["0xAB"]),
}


def test_T8_an_owners_column_takes_what_converts_exactly(z):
    columns = [f"c{i}" for i in range(len(TYPES))]
    definitions = ", ".join(f"{column} {kind} NULL" for column, kind in zip(columns, TYPES))
    z.sql(f"CREATE TABLE @.t (id NVARCHAR(80) NOT NULL PRIMARY KEY, {definitions})")
    before = z.columns()
    drop, stored, refused = ",".join(["id", *columns]) + "\n", {}, 0
    for i, (kind, (good, bad)) in enumerate(TYPES.items()):
        stored |= {f"{kind} [{text}]": [value] for text, value in good.items()}
        refused += len(bad)
        for text in [*good, *bad]:
            drop += f'"{kind} [{text}]",{"," * i}"{text}"{"," * (len(TYPES) - i - 1)}\n'
    z.load("t_1.csv", drop, exit=3)
    assert {key: [value for value in row if value is not None] for key, *row in z.rows()} == stored
    z.load("t_2.csv", drop, unchanged=len(stored), rejected=refused)
    assert z.columns() == before


def test_T8_values_that_the_server_stores_in_its_own_way_still_match(z):
    values = {
        "DATETIME": "2027-01-01 10:00:00.003",
        "REAL": "0.1",
        "CHAR(5)": "ab",
        "NCHAR(5)": "ab",
        "VARCHAR(5)": "é",
        "UNIQUEIDENTIFIER": GUID,
        "VARBINARY(4)": "0x0100",
        "TIME(0)": "10:00:00",
    }
    keys, others = ([f"{letter}{i}" for i in range(len(values))] for letter in "kv")
    definitions = ", ".join(f"{name} {kind} NOT NULL" for name, kind in zip(keys + others, [*values] * 2))
    z.sql(f"CREATE TABLE @.t ({definitions}, PRIMARY KEY ({', '.join(keys)}))")
    drop = ",".join(keys + others) + "\n" + ",".join([*values.values()] * 2) + "\n"
    z.load("t_1.csv", drop, inserted=1)
    z.load("t_2.csv", drop, unchanged=1)


def test_T8_json_values_go_into_an_owners_text_column_as_spelt(z):
    z.sql(f"CREATE TABLE @.t (v {'TEXT' if z.is_sqlite else 'NVARCHAR(MAX)'} NULL)")
    z.load("t.jsonl", '{"v":1.50}\n{"v":true}\n{"v":{"a":1}}\n{"v":"' + "x" * 5000 + '"}\n')
    assert z.rows() == [("1.50",), ("true",), ("x" * 5000,), ('{"a":1}',)]


def test_T8_a_character_outside_the_code_page_rejects_the_record(tds):
    tds.sql("CREATE TABLE @.t (v VARCHAR(9) NULL)")
    tds.load("t.csv", "v\nœuvre\nЖук\nŁódź\n", inserted=1, rejected=2)
    assert tds.rows() == [("œuvre",)] and "code page" in tds.reasons()
    tds.load("u.csv", "v\nœuvre\nЖук\n", "--column 'v:varchar(9)'", inserted=1, rejected=1)


def test_a_key_is_compared_under_its_own_collation(tds):
    tds.sql("CREATE TABLE @.t (k NVARCHAR(9) COLLATE Latin1_General_CS_AS NOT NULL PRIMARY KEY, v INT NULL)")
    tds.load("t_1.csv", "k,v\nab,1\nAB,2\n", inserted=2)
    tds.load("t_2.csv", "k,v\nAB,3\nAb,4\n", updated=1, inserted=1)
    tds.sql("CREATE TABLE @.u (k NVARCHAR(9) COLLATE Latin1_General_CI_AI NOT NULL PRIMARY KEY)")
    tds.load("u.csv", "k\ncafe\ncafé\n", inserted=1, rejected=1)


def test_sqlite_compares_a_key_under_its_own_collation_too(lite):
    lite.sql("CREATE TABLE t (k TEXT COLLATE NOCASE PRIMARY KEY, v TEXT COLLATE NOCASE)")
    lite.load("t_1.csv", "k,v\nab,x\nAB,y\n", inserted=1, rejected=1)
    lite.load("t_2.csv", "k,v\nAb,z\nab,X\n", updated=1, rejected=1)


def test_sqlite_never_lets_affinity_change_a_value(lite):
    lite.sql("CREATE TABLE t (s TEXT, d NUMERIC, odd STRING)")
    lite.load("t.csv", "s,d,odd\n007,0.1,x\n1,0.12345678901234567,x\n1,1,007\n", inserted=1, rejected=2)
    assert lite.sql("SELECT * FROM t") == [("007", 0.1, "x")]


def test_S5_an_owners_table_gets_no_system_columns_and_keeps_what_a_drop_lacks(z):
    z.sql("CREATE TABLE @.t (id INT NOT NULL PRIMARY KEY, a INT NULL, b INT NULL DEFAULT 9)")
    z.load("t_1.csv", "id,a,b\n1,1,1\n2,2,\n")
    z.load("t_2.csv", "id,a\n1,5\n2,2\n3,3\n", updated=1, unchanged=1, inserted=1)
    assert z.sql("SELECT * FROM @.t ORDER BY id") == [(1, 5, 1), (2, 2, None), (3, 3, 9)]
    assert z.rows("column_name", "_sdc_columns") == []


def test_S5_watch_needs_the_table_to_be_named(z):
    z.sql("CREATE TABLE @.t (n INT NULL)")
    z.put("t.csv", "n\n1\n")
    assert [report["status"] for report in z.drain(exit=1)] == ["held"]
    assert z.rows() == []
    z.drain("--table t")
    assert z.rows() == [(1,)]


def test_S5_new_columns_fail_by_default_and_may_be_ignored_or_added(z):
    z.sql("CREATE TABLE @.t (a INT NULL)")
    z.load("t_0.csv", "a,b\n0,\n", inserted=1)
    assert "new_columns" in z.load("t_1.csv", "a,b\n1,x\n", status="failed")["reason"]
    z.load("t_1.csv", "a,b\n1,x\n", "--new-columns ignore")
    z.load("t_2.csv", "a,b\n2,y\n", "--new-columns add")
    assert z.sql("SELECT * FROM @.t ORDER BY a") == [(0, None), (1, None), (2, "y")]
    z.run("reset", "t", "--yes", exit=1)


def test_S5_the_loaders_own_table_may_refuse_or_ignore_new_columns(z):
    z.load("t_1.csv", "a\n1\n", "--new-columns fail")
    z.load("t_2.csv", "a,b\n2,x\n", "--new-columns fail", status="failed")
    z.load("t_2.csv", "a,b\n2,x\n", "--new-columns ignore")
    assert z.rows() == [(1,), (2,)]


def identity(z):
    return "INTEGER PRIMARY KEY" if z.is_sqlite else "INT IDENTITY(1, 1) NOT NULL PRIMARY KEY"


def test_S5_identity_values_are_kept_or_else_generated(z):
    z.sql(f"CREATE TABLE @.t (id {identity(z)}, v NVARCHAR(9) NULL)")
    z.load("t_1.csv", "id,v\n40,a\n")
    z.load("t_2.csv", "id,v\n40,b\n50,c\n", updated=1, inserted=1)
    z.load("t_3.csv", "v\nd\n", inserted=1)
    z.load("t_3.csv", "v\nd\n", status="duplicate")
    z.load("t_4.csv", "v\nd\n", status="duplicate")
    assert z.rows() == [(40, "b"), (50, "c"), (51, "d")]


def test_S5_a_generated_key_leaves_room_for_a_natural_one(z):
    z.sql(f"CREATE TABLE @.t (id {identity(z)}, sku NVARCHAR(9) NOT NULL UNIQUE, n INT NULL)")
    z.load("t_1.csv", "sku,n\na,1\n", "--key sku")
    z.load("t_2.csv", "sku,n\na,2\nb,3\n", updated=1, inserted=1)
    z.load("t_3.csv", "id,sku,n\n7,a,4\n2,c,5\n9,d,6\n", inserted=1, rejected=2)
    assert z.rows() == [(1, "a", 2), (2, "b", 3), (9, "d", 6)]


def test_S5_a_computed_column_is_never_written_and_its_constraints_are_checked(z):
    z.sql(
        f"CREATE TABLE @.t (id INT NOT NULL PRIMARY KEY, n INT NULL, twice {'INT' * z.is_sqlite} AS (n * 2)"
        f" {'STORED' if z.is_sqlite else 'PERSISTED'}, CONSTRAINT small CHECK (twice < 100))"
    )
    z.load("t_1.csv", "id,n,twice\n1,2,0\n")
    z.load("t_2.csv", "id,n\n1,3\n2,50\n", updated=1, rejected=1)
    assert z.rows() == [(1, 3, 6)] and "small" in z.reasons()


def test_S5_a_rowversion_moves_only_when_its_row_changes(tds):
    if tds.is_babelfish:
        tds.sql("EXEC sp_babelfish_configure 'escape_hatch_rowversion', 'ignore'")
    tds.sql("CREATE TABLE @.t (id INT NOT NULL PRIMARY KEY, n INT NULL, stamp ROWVERSION)")
    tds.load("t_1.csv", "id,n,stamp\n1,1,0x01\n2,2,0x02\n")
    before = tds.rows()
    tds.load("t_2.csv", "id,n\n1,1\n2,3\n", unchanged=1, updated=1)
    assert [old[2] == new[2] for old, new in zip(before, tds.rows())] == [True, False]


def add_trigger(z, event, sqlite_body, tsql_body):
    if z.is_sqlite:
        z.sql(f"CREATE TRIGGER on_{event} AFTER {event} ON t BEGIN {sqlite_body}; END")
    elif z.server.is_external:
        z.sql(f"CREATE TRIGGER @.on_{event} ON @.t AFTER {event} AS BEGIN {tsql_body} END")
    else:
        pytest.skip("the test server has no triggers")


def test_triggers_fire_for_changed_rows_only_and_leave_the_counts_alone(z):
    z.sql("CREATE TABLE @.t (id INT NOT NULL PRIMARY KEY, n INT NULL)")
    z.sql("CREATE TABLE @.audit (event NVARCHAR(9) NULL, id INT NULL)")
    for event, row, rows in ("insert", "new", "inserted"), ("update", "new", "inserted"), ("delete", "old", "deleted"):
        insert = f"INSERT INTO @.audit SELECT '{event}',"
        add_trigger(z, event, f"{insert} {row}.id", f"{insert} id FROM {rows}; SELECT 99")
    z.load("t_1.csv", "id,n\n1,1\n2,2\n3,3\n", inserted=3)
    z.sql("DELETE FROM @.audit")
    z.load("t_2.csv", "id,n\n1,1\n2,5\n4,4\n", "--mode overwrite", unchanged=1, updated=1, inserted=1, deleted=1)
    assert z.rows(table="audit") == [("delete", 3), ("insert", 4), ("update", 2)]


def test_a_triggers_own_error_fails_the_drop(z):
    z.sql("CREATE TABLE @.t (n INT NULL)")
    add_trigger(
        z,
        "insert",
        "SELECT RAISE(ABORT, 'unlucky') WHERE new.n = 13",
        "IF EXISTS (SELECT 1 FROM inserted WHERE n = 13) THROW 50001, 'unlucky', 1;",
    )
    assert "unlucky" in z.load("t_1.jsonl", jsonl({"n": 1}, {"n": 13}), status="failed")["reason"]
    assert z.rows() == []
