"""`check` predicts a load and leaves nothing behind; `reset` forgets a table (rule K9)."""

from zone import FATES, jsonl

SYSTEM_TABLES = "_sdc_loads", "_sdc_rejected", "_sdc_columns", "_sdc_primary_keys"


def everything(z):
    return z.columns(), z.rows(), [z.sql(f"SELECT COUNT(*) FROM @.{table}") for table in SYSTEM_TABLES]


def fates(reports):
    return [{key: report[key] for key in ("file", "status", "deleted", *FATES)} for report in reports]


def test_check_makes_no_table_at_all(z):
    shown = z.run("check", z.put("t.csv", "id,v\n1,a\n"), "--key", "id")
    assert "CREATE TABLE" in shown and "PRIMARY KEY" in shown
    assert [z.columns(table) for table in ("t", *SYSTEM_TABLES)] == [[]] * 5


def test_check_shows_the_changes_and_the_rejects_and_keeps_none(z):
    z.load("t_1.csv", "id,n,m\n1,1,1\n", "--key id")
    before = everything(z)
    path = z.put("t_2.csv", "id,n,m,fresh\n1,0.5,1,x\n,1,1,keyless\n")
    shown = z.run("check", path, "--column", "m:nvarchar(9)", exit=3)
    for part in "ALTER TABLE", "fresh", "DECIMAL(38,6)", "NVARCHAR(9)", "t_2.csv:3":
        assert part in shown
    assert everything(z) == before and path.exists()


def test_check_predicts_a_series_of_drops(z):
    z.load("t_0.csv", "id,v\n0,a\n", "--key id")
    z.sql("CREATE UNIQUE INDEX one_v ON @.t (v)")
    before = everything(z)
    z.put("t_1.csv", "id,v\n1,b\n2,c\n")
    z.put("t_2.csv", "id,v,w\n3,b,x\n")
    z.put("t_3.csv", "id,v,w\n1,b,1\n2,c,\n4,a,\n")
    z.put("t_4.jsonl", jsonl({"id": 1, "v": "b", "w": 1}, {"id": 5, "v": "e"}, {"id": 5, "v": "f"}))
    predicted = z.reports("check", z.inbox, exit=1)
    assert everything(z) == before
    assert fates(predicted) == fates(z.reports("load", z.inbox, exit=1))
    assert [report["status"] for report in predicted] == ["duplicate", "loaded", "failed", "loaded", "loaded"]


def test_check_counts_what_an_overwrite_would_delete(z):
    z.load("t_1.csv", "id,v\n1,a\n2,b\n3,c\n", "--key id")
    path = z.put("t_2.csv", "id,v\n1,a\n2,x\n4,d\n")
    assert fates(z.reports("check", path, "--mode", "overwrite")) == fates(
        z.reports("load", path, "--mode", "overwrite")
    )


def test_check_lets_a_child_see_the_parent_checked_before_it(z):
    z.sql("CREATE TABLE @.u (id INT NOT NULL PRIMARY KEY)")
    z.sql("CREATE TABLE @.t (u INT NULL REFERENCES @.u (id))")
    z.put("t.csv", "u\n1\n2\n")
    z.put("u.csv", "id\n1\n")
    assert [(report["inserted"], report["rejected"]) for report in z.reports("check", z.inbox, exit=3)] == [
        (1, 0),
        (1, 1),
    ]
    assert z.rows(table="u") == []


def test_K9_reset_forgets_one_table_and_no_other(z):
    z.load("t_2027-02-01.csv", "id,v\n1,a\n", "--key id")
    z.load("u.csv", "id\n1\n", "--key id")
    z.run("reset", "t", exit=2)
    assert z.rows() == [(1, "a")]
    z.run("reset", "T", "--yes")
    assert z.columns() == []
    for table in "_sdc_loads", "_sdc_columns", "_sdc_primary_keys":
        assert z.rows("table_name", table) == [("u",)]
    z.load("t_2027-01-01.csv", "id,v\nx,1\n", "--key v", inserted=1)


def test_K9_reset_never_drops_an_owners_table(z):
    z.sql("CREATE TABLE @.t (n INT NULL)")
    z.load("t.csv", "n\n1\n")
    z.run("reset", "t", "--yes", exit=1)
    assert z.rows() == [(1,)]


def test_K9_an_owners_table_under_a_former_name_is_the_owners(z):
    z.load("t.csv", "id,v\n1,a\n", "--key id")
    z.sql("DROP TABLE @.t")
    z.sql("CREATE TABLE @.t (id INT NULL, v NVARCHAR(5) NULL)")
    z.run("reset", "t", "--yes", exit=1)
    z.load("t.csv", "id,v\n1,a\n", inserted=1)


def test_K9_reset_never_costs_another_table_its_rows(z):
    z.load("t.csv", "id\n1\n", "--key id")
    z.sql("CREATE TABLE @.child (t INT NULL REFERENCES @.t (id) ON DELETE CASCADE)")
    z.load("child.csv", "t\n1\n")
    z.run("reset", "t", "--yes", exit=1)
    assert z.rows() == z.rows(table="child") == [(1,)]
