"""T6 and T7: what the spelling of a CSV value makes of it."""

from decimal import Decimal

import pytest

TEXT, DECIMAL = "NVARCHAR(450)", "DECIMAL(38,6)"
DAYS = ["2021-12-25", "2021-03-07"]
AMOUNTS = [Decimal("1300.25"), Decimal("7.5")]


def load_columns(zone, columns, flags="", name="t.csv", delimiter=";", **expected):
    """Loads each list of cells as a column, and gives each column's type and values."""
    lines = [["n", *columns], *([str(n), *cells] for n, cells in enumerate(zip(*columns.values())))]
    zone.load(name, "".join(delimiter.join(line) + "\n" for line in lines), flags, **expected)
    return {column: (kind, [v for _, v in zone.rows(f"n {column}")]) for column, kind in zone.types().items()}


def assert_all(zone, spellings, kind, values=None, **options):
    """With no `values`, each must be as it was typed."""
    found = load_columns(zone, {f"c{n}": cells for n, cells in enumerate(spellings)}, **options)
    assert [found[f"c{n}"] for n in range(len(spellings))] == [(kind, values or cells) for cells in spellings]


def test_an_empty_field_is_null_and_a_quoted_one_is_empty_text(z):
    found = load_columns(z, {"t": ["x", "", '""'], "i": ["1", "", '""'], "nothing": ['""', "", '""']})
    assert found == {"n": ("INT", [0, 1, 2]), "t": (TEXT, ["x", None, ""]), "i": ("INT", [1, None, None])}


def test_na_is_text_unless_null_values_lists_it(lite):
    assert_all(lite, [["1", "NA"], ["1", "null"]], TEXT)
    lite.run("reset", "t", "--yes")
    assert_all(lite, [["1", "NA"], ["1", "null"]], "INT", [1, None], flags="--null-values NA,null")


def test_quotes_and_spaces_round_a_number_do_not_change_its_type(lite):
    assert_all(lite, [['"1"', '"-2"'], [" 1", "-2  "], ['" 1 "', "-2"]], "INT", [1, -2])


def test_ids_and_amounts_with_units_stay_text(z):
    ids = ["007", "+4930123", "0E8", "$5", "5 kg", "5%", "(5)", "1.2.3", "0x1F", "NaN", "12345678901234567890"]
    assert_all(z, [["1", cell] for cell in ids], TEXT)


def test_a_new_key_whose_numbers_are_not_all_integers_is_text(lite):
    assert load_columns(lite, {"k": ["1.1", "1.10"]}, "--key k")["k"] == (TEXT, ["1.1", "1.10"])


def test_existing_columns_take_other_spellings_of_their_values(z):
    z.load("t_1.csv", "n,b,i\n1,true,1\n")
    z.load("t_2.csv", "n,b,i\n2,0,12.0\n3,1,3\n")
    assert (z.types(), z.rows()) == ({"n": "INT", "b": "BIT", "i": "INT"}, [(1, 1, 1), (2, 0, 12), (3, 1, 3)])


def test_dates_with_one_reading_are_dates(z):
    spellings = [
        ["25/12/2021", "07/03/2021"],
        ["12/25/2021", "3/7/2021"],
        ["25.12.2021", "7.3.2021"],
        ["25-Dec-2021", "07-MAR-2021"],
        ["2021/12/25", "2021/3/7"],
        ["December 25, 2021", "Mar 7, 2021"],
    ]
    assert_all(z, spellings, "DATE", DAYS)


def test_such_dates_may_have_a_time(lite):
    spellings = [["25/12/2021 00:30", "07/03/2021 18:05:09"], ["12/25/2021 12:30 AM", "3/7/2021 6:05:09 PM"]]
    assert_all(lite, spellings, "DATETIME2(3)", ["2021-12-25T00:30:00", "2021-03-07T18:05:09"])


def test_what_no_single_reading_fits_stays_text(lite):
    dates = [["25/12/2021", "12/25/2021"], ["25/12/21", "07/03/21"], ["30/02/2021", "25/12/2021"]]
    assert_all(lite, [*dates, ["1,5", "2.5"], ["1,23,4", "1"]], TEXT)


def test_decimal_commas_and_grouped_thousands_are_numbers(z):
    assert_all(z, [["1300,25", "7,5"], ["1.300,25", "7,5"], ["1,300.25", "7.5"]], DECIMAL, AMOUNTS)


def test_a_comma_separated_file_has_grouped_thousands_but_no_decimal_commas(lite):
    found = load_columns(lite, {"grouped": ['"1,300.25"', "7.5"], "pair": ['"1,5"', '"2,5"']}, delimiter=",")
    assert (found["grouped"], found["pair"]) == ((DECIMAL, AMOUNTS), (TEXT, ["1,5", "2,5"]))


AMBIGUOUS = pytest.mark.parametrize(
    "cell, proof, flags, value",
    [
        ("03/07/2021", "25/12/2021", "--date-format %d/%m/%Y", "2021-07-03"),
        ("1,234", "1,5", "--decimal-mark comma", Decimal("1.234")),
    ],
)


@AMBIGUOUS
def test_two_readings_make_a_new_column_text_with_a_notice_that_names_the_setting(lite, cell, proof, flags, value):
    assert_all(lite, [[cell]], TEXT)
    assert flags.split()[0][2:].replace("-", "_") in lite.messages
    lite.run("reset", "t", "--yes")
    assert load_columns(lite, {"v": [cell]}, flags)["v"][1] == [value]


@AMBIGUOUS
def test_two_readings_reject_a_record_for_a_typed_column(lite, cell, proof, flags, value):
    load_columns(lite, {"v": [str(value)]}, name="t_1.csv", delimiter=",")
    load_columns(lite, {"v": [cell, ""]}, name="t_2.csv", rejected=1)
    assert flags.split()[0][2:].replace("-", "_") in lite.reasons()


@AMBIGUOUS
def test_a_reading_that_one_drop_proved_is_remembered(z, cell, proof, flags, value):
    load_columns(z, {"v": [proof]}, name="t_1.csv")
    assert value in load_columns(z, {"v": [cell]}, name="t_2.csv")["v"][1]


def test_the_last_record_of_a_long_file_settles_the_reading_of_the_first(lite):
    lite.load("t.csv", "day;v\n" + "03/07/2021;1.234\n" * 70000 + "12/25/2021;0,5\n")
    assert lite.sql("SELECT DISTINCT day, v FROM t ORDER BY 1") == [("2021-03-07", 1234), ("2021-12-25", 0.5)]
