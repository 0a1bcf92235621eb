"""Each engine's own types and collations give the same answers as a file."""

import duckdb
import pytest

import rulecover
from tests.support import FAULTS, cli, contents, read, rules, texts

LOCAL = (FAULTS / "local-time.csv").read_text()


@pytest.fixture
def in_duckdb(tmp_path):
    def create(script):
        with duckdb.connect(tmp_path / "t.duckdb") as link:
            link.execute(script)
        return f"duckdb:///{tmp_path}/t.duckdb"

    return create


@pytest.fixture(scope="module")
def postgres(server_of):
    server = server_of("postgres")
    server.run((FAULTS / "cases.postgres.sql").read_text())
    return server


def is_learned_exactly(url, table):
    model = rulecover.learn(url, table=table)
    assert rulecover.evaluate(url, table=table, model=model).accuracy == 1
    model.predict_into(url, f"{table}_scored", table=table)
    scored = contents(rulecover.read(url, table=f"{table}_scored"))
    assert scored["prediction"] == scored["y"]
    assert rulecover.describe(url, table=table).rows == len(model.predict(url, table=table))
    return model


@pytest.mark.parametrize("name", ["nocase", "infinity"])
def test_duckdb(in_duckdb, tmp_path, name):
    model = is_learned_exactly(in_duckdb((FAULTS / f"{name}.duckdb.sql").read_text()), "t")
    assert not any(condition.feature.part for condition in model.conditions)
    query = rulecover.export(model, "sql", dialect="duckdb", table="t")
    with duckdb.connect(tmp_path / "t.duckdb") as link:
        assert all(row[-1] == row[1] for row in link.execute(query).fetchall())


def test_an_enum_keeps_its_order(in_duckdb):
    url = in_duckdb("CREATE TABLE t AS SELECT 'bad'::ENUM('none', 'mild', 'bad') AS wear")
    assert rulecover.read(url, table="t")["wear"].labels == ("none", "mild", "bad")


@pytest.mark.parametrize("kind", ["TIMESTAMPTZ", "VARCHAR"])
def test_a_model_remembers_the_zone_that_a_database_forgets(in_duckdb, tmp_path, kind):
    model, path = rulecover.learn(read(LOCAL)), FAULTS / "local-time.csv"
    url = in_duckdb(f"CREATE TABLE t AS FROM read_csv('{path}', types = {{placed: '{kind}'}})")
    assert rulecover.evaluate(url, table="t", model=model).accuracy == 1
    assert model.predict(url, table="t") == model.predict(path)
    query = rulecover.export(model, "sql", dialect="duckdb", table="t")
    with duckdb.connect(tmp_path / "t.duckdb") as link:
        link.execute("SET TimeZone = 'America/Lima'")
        assert all(row[-1] == row[1] for row in link.execute(query).fetchall())


def test_clocks_of_many_zones_cannot_be_recovered(in_duckdb):
    model = rulecover.learn(read(LOCAL.replace("+09:00", "+02:00", 100)))
    with pytest.raises(rulecover.InputError, match="AT TIME ZONE"):
        model.predict(in_duckdb("CREATE TABLE t AS SELECT now() AS placed"), table="t")


@pytest.mark.engines
@pytest.mark.parametrize("table", ["any_case", "long_codes", "open_ended", "ranked"])
def test_postgres(postgres, table):
    model = is_learned_exactly(postgres.url, table)
    query = rulecover.export(model, "sql", dialect="postgres", table=table)
    assert postgres.run(f"SELECT DISTINCT y = prediction FROM ({query}) AS scored") == [(True,)]
    assert table != "ranked" or texts(model)[0] in (
        "IF wear > mild THEN hi",
        "IF wear <= mild THEN lo",
    )


@pytest.mark.engines
def test_postgres_takes_a_long_card_but_no_long_name(postgres, file):
    lines = "".join(f"IF x > {n} THEN +1\n" for n in range(120))
    card = file(f"target y\nrisk of hi\nSTART -60\n{lines}", "card.rules")
    arguments = ["predict", card, postgres.url, "--query", "SELECT 110 AS x", "--into"]
    assert cli(*arguments, "long_card").status == 0
    assert postgres.run("SELECT score FROM long_card") == [(50,)]
    assert cli(*arguments, "x" * 64).refused("63 bytes")


@pytest.mark.engines
def test_postgres_in_another_encoding_and_language(postgres):
    import psycopg

    postgres.run("CREATE DATABASE western ENCODING 'WIN1252' LOCALE 'C' TEMPLATE template0")
    model = rules("target y\nIF x in [Straße, Café, visit] THEN hi\nELSE lo")
    query = rulecover.export(model, "sql", dialect="postgres")
    with psycopg.connect(postgres.url, dbname="western", client_encoding="UTF8") as link:
        link.execute("CREATE TABLE data AS SELECT unnest(ARRAY['Straße', 'CAFÉ', 'é']) AS x")
        assert [row[-1] for row in link.execute(query.encode())] == ["hi", "hi", "lo"]
    postgres.run("""CREATE TABLE turkish AS SELECT 'VISIT' COLLATE "tr-x-icu" AS x""")
    assert postgres.run(query.replace('"data"', "turkish")) == [("VISIT", "hi")]
