"""Names of columns and tables, and SQL Server's limits on them (rules N1 to N5)."""

import pytest
from zone import jsonl

CLEANED = {
    "  Net Weight (kg) ": "net_weight__kg_",
    "#$@1st": "1st",
    "a@b$c#d": "a@b$c#d",
    "__x": "__x",
    "ÉTÉ": "été",
    "Цена": "цена",
    "मूल्य": "मूल्य",
    "select": "select",
    "???": "column_9",
    "o'k\"]`": "o_k___",
    "_SDC_Sequence": "_sdc_sequence_source",
    "_sdc_position": "_sdc_position",
    "c1": "c1",
    "a😀b": "a_b",
}


def test_N1_names_are_cleaned_alike_in_json_and_csv(z):
    z.load("t_1.jsonl", jsonl(dict.fromkeys(CLEANED, 1)), "--key SELECT")
    header = ",".join('"' + name.replace('"', '""') + '"' for name in CLEANED)
    z.load("t_2.csv", header + "\n" + ",".join("1" * len(CLEANED)) + "\n", unchanged=1)
    assert [name for name, _, _ in z.columns()][: len(CLEANED)] == list(CLEANED.values())


def test_N1_a_nameless_csv_column_goes_by_its_position(lite):
    lite.load("t.csv", "a,,b\n1,2,3\n")
    assert list(lite.types()) == ["a", "column_2", "b"]


@pytest.mark.parametrize("name,table", [("Order Lines", "order_lines"), ("Table", "table"), ("¡Año!", "año_")])
def test_N1_table_names_are_cleaned_too(z, name, table):
    assert z.load(f"{name}.csv", "n\n1\n")["table"] == table
    z.load("x.csv", "n\n2\n", f"--table '{name.upper()}'")
    assert z.rows(table=table) == [(1,), (2,)]


def test_N1_an_owners_names_and_the_settings_match_once_cleaned(z):
    z.sql("CREATE TABLE @.[Sales Lines] ([Line No] INT NOT NULL PRIMARY KEY, [Changed At] INT NULL, [Qty] INT NULL)")
    flags = "--key 'LINE no' --replication-key 'Changed-At'"
    z.load("sales_lines_1.csv", "line_no,changed at,QTY\n1,5,1\n", flags)
    z.load("Sales Lines 2.csv", "Line No,changed_at,qty\n1,4,2\n2,1,3\n", flags, superseded=1, inserted=1)
    assert z.sql("SELECT * FROM @.[Sales Lines] ORDER BY [Line No]") == [(1, 5, 1), (2, 1, 3)]


def test_N1_a_declared_column_matches_once_cleaned(lite):
    lite.load("t.csv", "Zip Code\n12\n", "--column 'ZIP code:nvarchar(5)'")
    assert lite.types() == {"zip_code": "NVARCHAR(5)"}


def test_N2_a_collision_rejects_only_records_that_carry_both_fields(z):
    drop = '{"A b":1}\n{"a_b":2,"A-B":null}\n{"a-b":3}\n{"a_b":4,"a_b":4}\n'
    z.load("t.jsonl", drop, inserted=2, rejected=2)
    assert (z.rows(), z.reasons().count("Field collision on a_b")) == ([(1,), (3,)], 2)


def test_N2_a_collision_in_a_header_is_settled_by_rename(z):
    z.load("t.csv", "Id,ID\n1,2\n3,4\n", status="failed", rejected=2)
    assert "Field collision on id" in z.reasons() and "rename" in z.reasons()
    z.load("t.csv", "Id,ID\n1,2\n3,4\n", "--rename ID:other")
    assert z.rows("id other") == [(1, 2), (3, 4)]


def test_N3_a_table_name_may_have_113_characters(z):
    z.load("x.csv", "n\n1\n", f"--key n --table {'t' * 113}", inserted=1)
    z.load("y.csv", "n\n2\n", f"--table {'t' * 113}", inserted=1)
    z.load("x.csv", "n\n1\n2\n", f"--table {'t' * 114}", status="failed", rejected=2)
    assert z.reasons().count(f"Table name {'t' * 114} is too long for Microsoft SQL Server") == 2


@pytest.mark.parametrize("table", ["_sdc_loads", "_SDC_mine", "!_sdcx"])
def test_N3_the_loaders_prefix_is_reserved(lite, table):
    lite.load("x.csv", "n\n1\n", f"--table {table}", status="failed")


def test_N4_a_long_name_leaves_its_column_out_with_one_entry_a_drop(z):
    fits, long = "f" * 128, "l" * 129
    z.load("t.jsonl", jsonl({fits: 1, long: 1}, {fits: 2, long: 2}), inserted=2, rejected=0, exit=3)
    assert len(z.types()) == 1
    assert z.reasons() == f"Column name {long} is too long for Microsoft SQL Server"


def test_N4_a_record_whose_only_value_is_left_out_still_loads(z):
    z.load("t.jsonl", jsonl({"a": 1}, {"l" * 129: 2}), inserted=2, exit=3)


def test_N4_a_split_column_of_a_long_name_fits(lite):
    lite.load("t.jsonl", jsonl({"f" * 128: 1}, {"f" * 128: "x"}), inserted=2)
    assert list(lite.types()) == ["f" * 128, "f" * 124 + "__st"]


def test_N5_1024_columns_count_the_loaders_five(z):
    wide = {f"c{i}": True for i in range(1019)}
    z.load("t_1.jsonl", jsonl(wide), inserted=1)
    z.load("t_2.jsonl", jsonl({"c0": True}, {"one_more": 1}), status="failed", rejected=2)
    assert z.reasons().count("ERROR: too many columns") == 2
    assert len(z.columns()) == 1024


def test_N5_a_record_that_cannot_fit_a_row_is_rejected(z):
    short, long = ({f"c{i}": text for i in range(400)} for text in ("x", "x" * 30))
    z.load("t.jsonl", jsonl(short, long), inserted=1, rejected=1)
    assert "8,060" in z.reasons()
