"""Constraints cost records, not drops (rules C1 to C4)."""

import pytest

KEY = "id INT NOT NULL PRIMARY KEY"


def rejected(z, constraint):
    """The lines that were rejected in the name of the constraint."""
    return [line for line, reason in z.rows("source_lineno reason", "_sdc_rejected") if constraint in reason]


def family(z, action=""):
    z.sql(f"CREATE TABLE @.parent ({KEY}, v INT NULL)")
    z.sql(
        f"CREATE TABLE @.child ({KEY}, p INT NULL,"
        f" CONSTRAINT has_parent FOREIGN KEY (p) REFERENCES @.parent (id) {action})"
    )


def tree(z, action=""):
    z.sql(f"CREATE TABLE @.t ({KEY}, up INT NULL, CONSTRAINT has_boss FOREIGN KEY (up) REFERENCES @.t (id) {action})")


def coded(z, rows=""):
    z.sql(f"CREATE TABLE @.t ({KEY}, code NVARCHAR(9) NOT NULL, CONSTRAINT one_code UNIQUE (code))")
    if rows:
        z.load("t_0.csv", "id,code\n" + rows)


def test_C1_not_null_names_the_column_even_where_it_has_a_default(z):
    z.sql("CREATE TABLE @.t (a INT NULL, amount INT NOT NULL DEFAULT 0)")
    z.load("t.csv", "a,amount\n1,1\n2,\n", inserted=1, rejected=1)
    assert rejected(z, "amount") == [3]


def test_C1_a_check_passes_on_null_and_sees_defaults_and_stored_values(z):
    z.sql(
        f"CREATE TABLE @.t ({KEY}, low INT NULL, high INT NULL DEFAULT 10, kind NVARCHAR(5) NULL,"
        " CONSTRAINT in_order CHECK (low <= high), CONSTRAINT known_kind CHECK (kind IN ('a', 'low')))"
    )
    z.load("t_1.csv", "id,low,high\n1,1,100\n2,1,2\n")
    z.load("t_2.csv", "id,low,kind\n1,50,a\n2,5,a\n3,10,\n4,11,a\n5,,low\n6,1,b\n", updated=1, inserted=2, rejected=3)
    assert (rejected(z, "in_order"), rejected(z, "known_kind")) == ([3, 5], [7])


def test_C1_a_check_with_like_costs_one_record(z):
    z.sql(
        "CREATE TABLE @.t (mail NVARCHAR(20) NULL, CONSTRAINT has_at CHECK (mail LIKE '%@%'),"
        " CONSTRAINT known CHECK (mail LIKE 'a%' AND mail NOT LIKE 'ax%'))"
    )
    z.load("t.csv", "mail\nAz@b\na東@b\nanon\nb@b\naxe@b\n", inserted=2, rejected=3)
    assert (rejected(z, "has_at"), rejected(z, "known")) == ([4], [5, 6])


def test_C1_a_rejected_record_does_not_supersede_a_good_one(z):
    z.sql(f"CREATE TABLE @.t ({KEY}, n INT NULL CHECK (n > 0), code INT NOT NULL UNIQUE)")
    z.load("t.csv", "id,n,code\n1,1,1\n1,0,1\n2,1,2\n2,1,1\n", inserted=2, rejected=2)
    assert z.rows() == [(1, 1, 1), (2, 1, 2)]


def test_C1_one_orphan_among_many_costs_one_reject(z):
    family(z)
    z.load("parent.csv", "id\n1\n")
    drop = "id,p\n" + "".join(f"{i},{2 if i == 1234 else 1}\n" for i in range(2000))
    z.load("child.csv", drop, inserted=1999, rejected=1)
    assert z.rows("source_file source_lineno record", "_sdc_rejected") == [("child.csv", 1236, "1234,2")]
    assert "has_parent" in z.reasons()


def test_C1_a_composite_foreign_key_needs_the_pair_unless_a_part_is_null(z):
    z.sql("CREATE TABLE @.bins (site VARCHAR(5) NOT NULL, bin INT NOT NULL, PRIMARY KEY (site, bin))")
    z.sql(
        f"CREATE TABLE @.t ({KEY}, b INT NULL, s VARCHAR(5) NULL,"
        " CONSTRAINT in_bin FOREIGN KEY (s, b) REFERENCES @.bins (site, bin))"
    )
    z.load("bins.csv", "site,bin\nx,1\ny,2\n")
    z.load("t_1.csv", "id,b,s\n1,1,x\n2,2,x\n3,9,\n4,2,y\n", inserted=3, rejected=1)
    z.load("t_2.csv", "id,b\n4,2\n3,8\n5,7\n1,2\n", rejected=1)
    assert rejected(z, "in_bin") == [3, 5]


def test_C1_a_record_may_point_at_a_later_one_but_not_at_a_rejected_one(z):
    tree(z)
    z.load("t_1.csv", "id,up\n1,2\n2,3\n3,3\n4,5\n5,6\n6,99\n7,\n", inserted=4, rejected=3)
    assert rejected(z, "has_boss") == [5, 6, 7]
    z.load("t_2.csv", "id,up\n1,8\n8,7\n7,99\n", updated=1, inserted=1, rejected=1)
    assert z.rows() == [(1, 8), (2, 3), (3, 3), (7, None), (8, 7)]


def test_C1_the_first_of_a_clash_loads_and_a_staying_row_beats_them_all(z):
    coded(z, "1,a\n2,b\n")
    z.load("t_1.csv", "id,code\n3,a\n4,c\n5,c\n6,b\n2,b\n", inserted=1, unchanged=1, rejected=3)
    assert (z.rows(), rejected(z, "one_code")) == ([(1, "a"), (2, "b"), (4, "c")], [2, 4, 5])


def test_C1_a_value_that_a_row_gives_up_is_free(z):
    coded(z, "1,a\n2,b\n")
    z.load("t_1.csv", "id,code\n3,a\n1,c\n", inserted=1, updated=1)
    z.load("t_2.csv", "id,code,_sdc_deleted_at\n4,b,\n2,,2027-01-01\n", "--deletes hard", inserted=1, deleted=1)
    z.load("t_3.csv", "id,code\n5,a\n6,b\n", "--mode overwrite", inserted=2, deleted=3)


def test_C1_a_row_whose_record_is_rejected_keeps_its_value(z):
    coded(z, "1,a\n2,b\n")
    z.load("t_1.csv", "id,code\n3,a\n1,b\n4,d\n", inserted=1, rejected=2)


@pytest.mark.parametrize("codes", ["bcd", "bca"], ids=["chain", "circle"])
def test_C1_rows_may_pass_unique_values_among_them(z, codes):
    if z.is_babelfish:
        pytest.skip("Babelfish checks a unique index row by row")
    coded(z, "0,a\n1,b\n2,c\n")
    z.load("t_1.csv", "id,code\n" + "".join(f"{i},{code}\n" for i, code in enumerate(codes)), updated=3)
    assert z.rows() == list(enumerate(codes))


def test_C1_a_record_that_loses_under_one_index_blocks_no_one_under_another(z):
    z.sql("CREATE TABLE @.t (a INT NOT NULL UNIQUE, b INT NOT NULL UNIQUE)")
    z.load("t.csv", "a,b\n1,1\n2,1\n2,2\n1,3\n4,3\n", inserted=3, rejected=2)
    assert z.rows() == [(1, 1), (2, 2), (4, 3)]


def test_C1_an_orphan_blocks_no_one_under_a_unique_index(z):
    z.sql(f"CREATE TABLE @.t ({KEY}, up INT NULL REFERENCES @.t (id), code INT NOT NULL UNIQUE)")
    z.load("t.csv", "id,up,code\n1,9,1\n2,,1\n3,,1\n4,3,2\n", inserted=1, rejected=3)
    assert z.rows() == [(2, None, 1)]


def test_C1_nulls_clash_where_the_destination_says_so(z):
    z.sql(f"CREATE TABLE @.t ({KEY}, code INT NULL UNIQUE)")
    z.load("t.csv", "id,code\n1,\n2,\n", rejected=0 if z.is_sqlite else 1)


def test_C1_a_filtered_index_binds_only_the_rows_that_it_covers(z):
    z.sql(f"CREATE TABLE @.t ({KEY}, site INT NOT NULL, code INT NOT NULL, live INT NOT NULL)")
    z.sql("CREATE UNIQUE INDEX one_live ON @.t (site, code) WHERE live = 1")
    z.load("t_1.csv", "id,site,code,live\n1,1,1,0\n2,1,1,1\n3,1,1,1\n4,2,1,1\n5,1,1,0\n", inserted=4, rejected=1)
    z.load("t_2.csv", "id,site,code,live\n6,1,1,1\n2,1,1,0\n7,2,1,1\n", inserted=1, updated=1, rejected=1)
    assert rejected(z, "one_live") == [4, 4]


def test_C1_a_unique_index_compares_under_its_collation(z):
    z.sql(f"CREATE TABLE @.t ({KEY}, code NVARCHAR(9) NOT NULL)")
    z.sql(f"CREATE UNIQUE INDEX one_code ON @.t (code {'COLLATE NOCASE' * z.is_sqlite})")
    z.load("t_1.csv", "id,code\n1,ab\n2,AB\n", inserted=1, rejected=1)
    z.load("t_2.csv", "id,code\n3,Ab\n4,c\n", inserted=1, rejected=1)


def test_C2_constraints_stay_enabled_and_trusted(tds):
    family(tds)
    tds.sql("ALTER TABLE @.child ADD CONSTRAINT small CHECK (id < 9)")
    state = (
        f"SELECT is_disabled, is_not_trusted FROM sys.{view} WHERE parent_object_id = OBJECT_ID('@.child')"
        for view in ("foreign_keys", "check_constraints")
    )
    before = {query: tds.sql(query) for query in state}
    tds.load("child.csv", "id,p\n1,\n2,5\n9,\n", "--mode overwrite", inserted=1, rejected=2)
    assert {query: tds.sql(query) for query in before} == before and all(before.values())


def test_C1_a_record_may_not_change_a_value_that_another_table_references(z):
    coded(z, "1,a\n2,b\n")
    z.sql("CREATE TABLE @.child (c NVARCHAR(9) NULL, CONSTRAINT by_code FOREIGN KEY (c) REFERENCES @.t (code))")
    z.sql("CREATE TABLE @.follower (c NVARCHAR(9) NULL REFERENCES @.t (code) ON UPDATE CASCADE)")
    z.load("child.csv", "c\na\n")
    z.load("follower.csv", "c\nb\n")
    z.load("t_1.csv", "id,code\n1,c\n2,d\n", updated=1, rejected=1)
    assert (rejected(z, "by_code"), z.rows(table="follower")) == ([2], [("d",)])


def test_C2_what_the_server_still_refuses_fails_the_drop_whole(z):
    identity = "INTEGER" if z.is_sqlite else "INT IDENTITY(1, 1) NOT NULL"
    z.sql(f"CREATE TABLE @.parent ({KEY})")
    z.sql(f"CREATE TABLE @.t (id {identity} PRIMARY KEY REFERENCES @.parent (id), n INT NULL)")
    z.load("parent.csv", "id\n1\n")
    assert "FOREIGN KEY" in z.load("t.csv", "n\n1\n2\n", status="failed")["reason"].upper()
    assert z.rows() == []


def test_C3_parents_load_first_and_children_wait_behind_a_held_one(z):
    family(z)
    z.put("child_1.csv", "id,p\n1,1\n")
    z.put("parent_1.csv", "id\n1\n")
    assert [report["table"] for report in z.reports("load", z.inbox)] == ["parent", "child"]
    z.put("child_2.csv", "id,p\n2,2\n3,1\n")
    z.put("parent_2.csv", "id\ntwo\n")
    z.reports("load", z.inbox, exit=1)
    assert (z.rows(table="child"), z.reasons()) == ([(1, 1)], "")


@pytest.mark.parametrize("action", ["", "ON DELETE CASCADE", "ON DELETE SET NULL"])
def test_C4_a_referenced_row_never_goes(z, action):
    family(z, action)
    z.load("parent_1.csv", "id,v\n1,1\n2,2\n3,3\n")
    z.load("child.csv", "id,p\n1,1\n")
    z.load("parent_2.csv", "id,v\n1,9\n2,2\n", "--mode overwrite", deleted=1)
    z.load("parent_3.csv", "id,_sdc_deleted_at\n2,2027-01-01\n", "--deletes hard", deleted=1)
    for drop, flags in [
        ("id,v\n5,5\n", "--mode overwrite"),
        ("id,v\n", "--mode overwrite --allow-empty"),
        ("id,_sdc_deleted_at\n1,2027-01-01\n", "--deletes hard"),
    ]:
        assert "has_parent" in z.load("parent_4.csv", drop, flags, status="failed")["reason"]
    assert (z.rows(table="parent"), z.rows(table="child")) == ([(1, 9)], [(1, 1)])


def test_C4_an_overwrite_never_orphans_rows_through_a_unique_column(z):
    coded(z, "1,a\n")
    z.sql(
        "CREATE TABLE @.child (code NVARCHAR(9) NULL,"
        " CONSTRAINT by_code FOREIGN KEY (code) REFERENCES @.t (code) ON UPDATE SET NULL)"
    )
    z.load("child.csv", "code\na\n")
    assert "by_code" in z.load("t_1.csv", "id,code\n1,b\n", "--mode overwrite", status="failed")["reason"]
    assert z.rows(table="child") == [("a",)]


def test_C4_a_branch_of_a_tree_goes_whole_or_not_at_all(z):
    tree(z)
    z.load("t_1.csv", "id,up\n1,\n2,1\n3,2\n4,1\n5,4\n")
    header, flags = "id,up,_sdc_deleted_at\n", "--deletes hard"
    assert "has_boss" in z.load("t_2.csv", header + "2,,2027-01-01\n", flags, status="failed")["reason"]
    z.load("t_3.csv", header + "2,,2027-01-01\n3,,2027-01-01\n", flags, deleted=2)
    z.load("t_4.csv", header + "4,,2027-01-01\n5,1,\n", flags, deleted=1)
    z.load("t_5.csv", "id,up\n5,6\n6,\n", "--mode overwrite", deleted=1)
    assert z.rows() == [(5, 6), (6, None)]


def test_C4_a_snapshot_of_a_tree_may_reuse_the_unique_value_of_a_row_that_goes(z):
    z.sql(f"CREATE TABLE @.t ({KEY}, up INT NULL REFERENCES @.t (id), code INT NOT NULL UNIQUE)")
    z.load("t_1.csv", "id,up,code\n1,,1\n2,1,2\n")
    z.load("t_2.csv", "id,up,code\n1,,1\n3,1,2\n", "--mode overwrite", deleted=1, inserted=1)
