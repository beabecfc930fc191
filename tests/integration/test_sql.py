"""SQL over the heap, against what the fixtures are known to hold and what the other commands say."""

import signal
import sqlite3
import subprocess

import pytest
from harness import oopscope
from harness.process import java, oopvm, wait_for
from harness.shell import Shell


@pytest.fixture(scope="module")
def shop(any_jdk):
    with java(any_jdk, "Shop", 5000) as jvm:
        yield jvm


@pytest.fixture(scope="module")
def shell(shop):
    with Shell(shop) as opened:
        yield opened


def query(shell, sql):
    return [tuple(row.values()) for row in shell.rows("sql '" + sql.replace("'", "'\\''") + "'")]


def test_fields_are_columns(jdk):
    with java(jdk, "Specimens") as jvm:
        [row] = oopscope.rows("sql", jvm, "select * from Everything")
        subclasses = oopscope.rows("sql", jvm, 'select class, count(*) as n from "Specimens$Base" group by 1')
        twins = oopscope.rows("sql", jvm, 'select count(*) as n from "Specimens$Twin"')
    assert row.pop("squares").startswith("0x") and row.pop("this") == row.pop("link")
    assert row == {"flag": True, "letter": "é", "small": -300, "number": 123456789, "large": "-9223372036854775807",
                   "single": 0.1, "twice": 1e-300, "notANumber": None, "latin1": "café", "boxed": "5000000000",
                   "utf16": "日本 😀 nul\0 lone\ufffd", "colour": "GREEN", "tag": -7}
    assert subclasses == [{"class": "Specimens$Base", "n": 33333}, {"class": "Specimens$Everything", "n": 1}]
    assert twins == [{"n": 2}]


def test_a_filter_on_a_boxed_field(shell):
    assert sorted(query(shell, 'select name from "Shop$Customer" where account > 5000')) == sorted(
        (f"customer-{i}",) for i in range(4001, 5000))


def test_tables_agree_with_the_commands(shell, shop):
    orders, size = shop.class_histogram()["Shop$Order"]
    assert query(shell, "select count(*), sum(size) from objects where class = 'Shop$Order'") == [(orders, size)]
    assert query(shell, "select count(*), sum(size) from objects where +class = 'Shop$Order'") == [(orders, size)]
    assert query(shell, "select instances, bytes, loader from classes where name = 'Shop$Order'") == [(orders, size, "app")]
    assert query(shell, "select count(*) from classes join objects using (klass) where name like 'Shop$%'") == [(orders + 5000,)]
    first = shell.rows("retained Shop.CUSTOMERS")[0]
    for address in (first["address"], f"'{first['address']}'", "object('Shop.CUSTOMERS')"):
        assert query(shell, f"select retained, reach, summary(dominator) from objects where address = {address}") == [
            (first["retained"], "strong", "class Shop")]
    assert query(shell, "select distinct value(field(address, 'name')) from roots where kind = 'thread' "
                        "and value(field(address, 'name')) = 'main'") == [("main",)]


def test_grouping_by_class_needs_no_sort(shell):
    counts = "select class, count(*) from objects group by {}"
    assert query(shell, counts.format("class")) == query(shell, counts.format("+class"))
    assert "B-TREE" not in str(query(shell, "explain query plan " + counts.format("class")))


def test_references_in_both_directions(shell, shop):
    orders = shop.class_histogram()["Shop$Order"][0]
    assert query(shell, "select count(*) from refs where field = 'owner' and class_of(source) = 'Shop$Order'") == [(orders,)]
    assert query(shell, "select count(*) from Customer c cross join refs on target = c.this where field = 'owner'") == [(orders,)]
    assert query(shell, "select count(*) from \"Order\" o join refs on source = o.this where target = o.owner") == [(orders,)]
    assert query(shell, "select field from refs where target = object('Shop.CUSTOMERS')") == [("CUSTOMERS",)]
    assert query(shell, "select count(*) from \"HashMap$Node\" n cross join refs on target = n.this "
                        "where source = object('Shop.CUSTOMERS.table')") == query(
        shell, "select count(*) from refs where source = object('Shop.CUSTOMERS.table')")
    assert query(shell, "select value(n.key), c.account from \"HashMap$Node\" n join Customer c on c.this = n.value "
                        "where c.name = 'customer-7'") == [("customer-7", "1007")]


def test_lookups_are_pushed_down(shell):
    plan = query(shell, "explain query plan select * from \"Order\" o join objects on address = o.lines")
    assert [step[-1].rpartition("INDEX ")[2] for step in plan] == ["-1:", "0:"]


def test_garbage_only_on_request():
    with oopvm("model/Liveness", flags=["--suspend=exit"], ready=None) as vm:
        wait_for(lambda: oopscope.run("control", vm, "wait").returncode == 0)
        nodes = "select reach, count(*) as n from objects where class = 'Liveness$Node' group by 1"
        assert oopscope.rows("sql", vm, nodes) == [{"reach": "strong", "n": 2}, {"reach": "weak", "n": 2}]
    with oopvm("Aging") as vm:
        requests = "select count(*) as n from Request"
        assert oopscope.rows("sql", vm, requests)[0]["n"] <= 2 < oopscope.rows("sql", vm, requests, "--garbage")[0]["n"]


@pytest.mark.parametrize("sql, message", [
    ("selct 1", 'bad SQL: near "selct": syntax error'),
    ("select * from Custmer", "did you mean Shop$Customer?"),
    ('select "nmae" from Customer', "no such column: nmae"),
    ("select object('Shop.NOTHING')", "has no field 'NOTHING'"),
    ("delete from objects", "may not be modified"),
    ("attach 'created.db' as other", "not authorized"),
    ("vacuum into 'created.db'", "authoriz"),
])
def test_bad_queries(shop, sql, message, tmp_path):
    assert message in oopscope.error("sql", shop, sql, cwd=tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_ctrl_c_ends_an_endless_query(shop):
    endless = "with recursive n(i) as (select 1 union all select i + 1 from n) select max(i) from n"
    with subprocess.Popen(oopscope.command_line("sql", shop, endless), stderr=subprocess.PIPE) as running:
        wait_for(lambda: int(open(f"/proc/{running.pid}/stat").read().split()[13]) > 30)  # ticks of processor time
        running.send_signal(signal.SIGINT)
        try:
            assert running.wait(30) in (130, -signal.SIGINT)
        finally:
            running.kill()
    assert oopscope.result("histo", shop, "Shop$Customer")["instances"] == 5000


def test_text_has_every_column_that_was_asked_for(shop):
    assert oopscope.text("sql", shop, "select 1 a, null b, 2 c").splitlines()[:2] == ["A  B  C", "1     2"]
    assert oopscope.text("sql", shop, "select null only").splitlines()[:2] == ["ONLY", ""]
    assert oopscope.text("shell", shop, input="sql 'select 1 a'\nsql 'select null b'\n").count("\nB\n") == 1


def test_a_blob_is_spelled_as_in_sql(shop, shell):
    assert query(shell, "select x'00fF80', x'', quote(x'00ff80')") == [("X'00FF80'", "X''", "X'00FF80'")]
    assert oopscope.text("sql", shop, "select x'00ff' b", "--format", "csv") == "b\nX'00FF'\n"


def test_only_functions_that_compute_a_value_may_be_called(shop, shell):
    for call in "fts3_tokenizer('simple')", "load_extension('none')", "sqlite_log(1, 'a')", "fts5(1)":
        assert "not authorized" in oopscope.error("sql", shop, f"select {call}")
    assert "not authorized" in oopscope.error("sql", shop, "select (select FTS3_TOKENIZER('simple'))")
    assert "no such module" in oopscope.error("sql", shop, "create virtual table t using fts4(a); select 1")
    assert query(shell, "select UPPER('a') like 'a', round(sqrt(4)), date(0, 'unixepoch'), '[7]' ->> 0, "
                        "row_number() over (), group_concat(value) from json_each('[1,2]')") == [
        (1, 2.0, "1970-01-01", 7, 1, "1,2")]


def test_every_function_in_the_core_of_sqlite_is_allowed_but_those_that_reach_outside(shop):
    listed = sqlite3.connect(":memory:").execute("select name, narg, type from pragma_function_list where builtin")
    calls = {name: f"select \"{name}\"({', '.join(['0.5'] * (count if count >= 0 else 2))}){' over ()' * (kind == 'w')} limit 0"
             for name, count, kind in listed}
    refused = {name for name, call in calls.items() if "not authorized" in oopscope.run("sql", shop, call).stderr}
    assert len(calls) > 100 and refused <= {"load_extension", "sqlite_log", "subtype"}
