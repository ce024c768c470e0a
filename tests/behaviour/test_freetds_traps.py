"""FreeTDS can alter each of these without a word."""

from decimal import Decimal

import pytest
from zone import jsonl


def test_an_empty_string_is_not_null(tds):
    tds.load("t.jsonl", jsonl({"id": 1, "s": "", "big": ""}, {"id": 2, "s": None, "big": "x" * 5000}))
    assert tds.rows() == [(1, "", ""), (2, None, "x" * 5000)]


@pytest.mark.parametrize("size", [1, 447, 3997, 5000])
def test_trailing_spaces_and_the_guard_character_are_kept(tds, size):
    values = ["é" * size + ending for ending in ("   ", " ", "|", "| ", " |", "||")] + [" ", "|"]
    tds.load("t.jsonl", jsonl(*({"id": number, "s": value} for number, value in enumerate(values))))
    assert tds.rows() == list(enumerate(values))


@pytest.mark.parametrize("units", [450, 451, 3999, 4000, 4001])
def test_no_value_is_clipped_at_a_column_boundary(tds, units):
    value = "x" * (units - 2) + "😀"
    tds.load("t.jsonl", jsonl({"s": value}))
    assert tds.rows() == [(value,)]


def test_a_value_too_long_for_its_column_is_rejected_rather_than_clipped(tds):
    tds.load("t.csv", "s\nab😀\nabc😀\n", "--column s:nvarchar(4)", inserted=1, rejected=1)
    assert tds.rows() == [("ab😀",)]


def test_dates_keep_their_day_and_offset(tds):
    rows = [
        (1, "0001-01-01", "1899-12-31T23:59:59.999", "2027-01-01T00:30:00+14:00"),
        (2, "9999-12-31", "9999-12-31T23:59:59.999", "1899-12-31T23:30:00.5-03:30"),
    ]
    tds.load("t.csv", "id,d,ts,tz\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))
    assert tds.rows() == rows


def test_an_impossible_date_is_not_moved_to_a_real_one(tds):
    tds.load("t.csv", "d\n2023-02-28\n2023-02-31\n2023-13-45\n", "--column d:date", inserted=1, rejected=2)
    assert tds.rows() == [("2023-02-28",)]


def test_decimals_keep_their_sign_and_every_digit(tds):
    values = ["-" + "9" * 32 + ".999999", "-0.000001", "-0.0", "0.000001", "9" * 32 + ".999999"]
    tds.load("t.csv", "d\n" + "\n".join(values) + "\n")
    assert tds.rows() == [(Decimal(value),) for value in values]


def test_null_in_every_fixed_type_does_not_abort_the_copy(tds):
    tds.load("t.csv", "id,i,b,f,d\n1,,,,\n2,5,true,1e-300,2027-01-01\n")
    assert tds.rows() == [(1, None, None, None, None), (2, 5, 1, Decimal("1e-300"), "2027-01-01")]


def test_session_options_allow_writing_under_a_filtered_index(tds):
    tds.sql("CREATE TABLE @.t (id INT NOT NULL PRIMARY KEY, code INT NULL)")
    tds.sql("CREATE UNIQUE INDEX one_code ON @.t (code) WHERE code IS NOT NULL")
    tds.load("t.csv", "id,code\n1,\n2,\n3,7\n", inserted=3)


def test_long_text_is_read_back_whole(tds):
    record = "1," + "x" * 9000 + ",extra"
    tds.load("t.csv", f"id,s\n{record}\n2,b\n", inserted=1, rejected=1)
    assert [reject["record"] for reject in tds.reports("rejects")] == [record]


@pytest.mark.parametrize("fault,said", [("short-count", "counted 1 rows of the 2"), (4815, "4815")])
def test_a_copy_that_the_server_did_not_take_whole_is_no_success(wired, fault, said):
    wired.wire.fault = lambda _, text: fault if text == "<bulk>" else None
    assert said in wired.load("t.csv", "id\n1\n2\n", status="held")["reason"]
    assert wired.types() == {}
