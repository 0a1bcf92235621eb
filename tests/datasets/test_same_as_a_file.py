"""Every command gives on a database what it gives on the same rows in a file."""

import pyarrow as pa
import pytest
from pyarrow import parquet

import rulecover
from tests.datasets.tables import PLANTED, orders, shuffled
from tests.support import charges, cli, rules

TABLE = orders(6000)
EVERY_KIND = """
target speed
IF "the region" not in [north, south] AND share <= 0.3 AND hour(placed) >= 20 THEN lost
IF kg is missing AND "the region" is known THEN slow
IF "the region" is missing THEN fast
IF placed > 2024-11-01 AND share > 0.700000001 THEN slow
IF items in [3, 4] AND month(placed) = Feb THEN lost
ELSE fast
"""
LEARNED = {
    "list": {},
    "risk": {"positive": "slow"},
    "card": {"algorithm": "scorecard", "positive": "slow"},
    "many classes": {"algorithm": "scorecard"},
    "counts": {"count": "items", "weight": "share"},
    "question": {"target": "kg > 80", "algorithm": "compact"},
}


@pytest.fixture(params=[*LEARNED, "by hand"])
def model(request, tmp_path):
    training = orders(1500, 5)
    training = training.filter([label not in ("west", "WEST") for label in training[0].to_pylist()])
    found = (
        rulecover.learn(training, **LEARNED[request.param])
        if request.param in LEARNED
        else rules(EVERY_KIND)
    )
    assert found.rules
    found.save(tmp_path / "model.rules")
    return tmp_path / "model.rules"


@pytest.fixture
def stored(tmp_path):
    parquet.write_table(TABLE, tmp_path / "t.parquet")
    return tmp_path / "t.parquet"


def rounded(document):
    if isinstance(document, dict):
        unlike = ("causes", "method", "importance", "seal", "spelling")
        return {key: rounded(value) for key, value in document.items() if key not in unlike}
    if isinstance(document, list):
        return list(map(rounded, document))
    return float(f"{document:.6g}") if isinstance(document, float) else document


def test_counts_are_made_in_the_engine(store, model, stored, fetched, file):
    table, other = store.put(TABLE), file(PLANTED, "other.rules")
    for command in (
        ["recount", model],
        ["check", model, "--max-unseen", 0.01],
        ["diff", other, model, "--data"],
    ):
        there, here = (cli(*command, *data, "--format", "json") for data in (table, [stored]))
        assert (there.status, rounded(there.json)) == (here.status, rounded(here.json))
        assert there.err == here.err
    assert max(fetched) < 2500
    scoring = ["--model", model, "--by", "the region", "--format", "json"]
    there, here = (cli("evaluate", *data, *scoring).json for data in (table, [stored]))
    assert rounded(there) == rounded(here)
    assert there["importance"] == pytest.approx(here["importance"], abs=0.01)


@pytest.mark.parametrize("algorithm", ["scorecard", "segments"])
def test_a_numeric_target(store, algorithm, fetched, file):
    frame = charges(6000, seed=1).assign(n=lambda own: own.index % 3, w=lambda own: own["age"] / 9)
    frame.loc[::7, "charges"], frame.loc[::11, "age"] = None, None
    roles = {"target": "charges", "count": "n", "weight": "w"}
    model = file(str(rulecover.learn(frame[:1500], algorithm=algorithm, **roles)), "m.rules")
    table, stored = store.put(pa.table(frame)), file(frame.to_csv(index=False))
    for command in (
        ["recount", model],
        ["check", model, "--by", "region"],
        ["check", model, "--no-labels"],
    ):
        there, here = (cli(*command, *data, "--format", "json") for data in (table, [stored]))
        assert (there.status, rounded(there.json)) == (here.status, rounded(here.json))
    assert max(fetched) < 2500
    there, here = (
        cli("evaluate", *x, "--model", model, "--format", "json") for x in (table, [stored])
    )
    assert rounded(there.json) == rounded(here.json)
    sampled = rulecover.learn(store.url, table="t", algorithm=algorithm, sample=1500, **roles)
    assert sampled.rows == frame["n"][frame["charges"].notna()].sum()
    assert sampled.held_out.r2 > 0.85

    def answers(*data):
        rows = cli("predict", model, *data).rows
        return sorted(
            (round(float(r["prediction"]), 4), round(float(r["low"]), 4), r["reasons"])
            for r in rows
        )

    name = f"amounts_{algorithm}"
    assert cli("predict", model, *table, "--into", name)[:2] == (0, "")
    assert answers(store.url, "--table", name) == answers(stored)
    assert cli("predict", model, *table, "--into", f"top_{name}", "--top", 1)[:2] == (0, "")
    assert answers(store.url, "--table", f"top_{name}")[0][0] == answers(stored)[-1][0]


def test_predictions(store, model, stored):
    def answers(*data):
        rows = cli("predict", model, *data).rows
        return sorted(
            (row["items"], row["placed"][:10], row["prediction"], row["rule"]) for row in rows
        )

    table, expected = store.put(TABLE), answers(stored)
    assert answers(*table) == expected
    name = f"scored_{model.parent.name.lower()}"
    assert cli("predict", model, *table, "--into", name)[:2] == (0, "")
    assert cli("predict", model, *table, "--into", name).refused("already exists")
    assert answers(store.url, "--table", name) == expected  # Now as the engine gave them.


def test_a_small_table_is_learned_whole(store, stored):
    table = store.put(TABLE)
    for command in ("learn", "describe"):
        there, here = (cli(command, *data, "--format", "json").json for data in (table, [stored]))
        assert rounded(there) == rounded(here)
    assert cli("explain", "-", *table, "--row", 2, stdin=PLANTED).out.startswith("Row 2")
    assert (
        "6,000" not in cli("describe", store.url, "--query", "SELECT * FROM t LIMIT 70; -- few").out
    )


@pytest.mark.parametrize(
    "options", [{}, {"positive": "slow"}, {"target": "items > 15", "algorithm": "scorecard"}]
)
def test_a_sample_gives_exact_counts_in_any_row_order(store, options, fetched):
    table, models = orders(30_000), []
    for rows in (table, shuffled(table)):
        store.put(rows)
        models.append(rulecover.learn(store.url, table="t", sample=4000, **options))
    assert str(models[0]) == str(models[1])
    assert max(fetched) < 17_000
    assert models[0].with_default == rulecover.recount(models[0], table).with_default
    assert any("sample of about" in note for note in models[0].notes)
    if not options:
        assert len(models[0].rules) == 3
        assert rulecover.diff(models[0], rules(PLANTED), table).impact.changed < 100


def test_a_large_table_is_described_exactly(store, stored, monkeypatch, fetched):
    here = cli("describe", stored, "--format", "json").json
    monkeypatch.setattr("rulecover.learning.settings.SAMPLE_ROWS", 1000)
    monkeypatch.setattr("rulecover.learning.settings.FEWEST_SAMPLED", 1000)
    there = cli("describe", *store.put(TABLE), "--format", "json").json
    assert there == here | ({} if store.is_fetched else {"contradictory_rows": None})
    assert fetched[0] < 2500


def test_cross_validation_says_that_it_is_an_estimate(store):
    found = cli(
        "evaluate", *store.put(TABLE), "--sample", 2000, "--folds", 3, "--format", "json"
    ).json
    assert ("estimated from a sample" in found["method"]) != store.is_fetched
    assert found["rows"] == len(TABLE) - TABLE["speed"].null_count
    assert found["accuracy"] == pytest.approx(0.973, abs=0.015)
    assert (found["accuracy"] - found["interval"][0] > 0.005) != store.is_fetched


def test_text_that_sql_might_misread_is_fetched(store, file):
    days = [day and day.strftime("%d.%m.%Y") for day in TABLE["placed"].to_pylist()]
    rows, model = TABLE.set_column(4, "placed", pa.array(days)), file(PLANTED, "m.rules")
    counted = cli("recount", model, *(table := store.put(rows)), "--format", "rules")
    assert counted.out == str(rulecover.recount(model, rows))
    assert ("rows were fetched" in counted.err) != store.is_fetched
    assert cli("predict", model, *table, "--into", "never").refused("'placed'", "--query")
    assert len(rulecover.learn(store.url, table="t", sample=3000).rules) == 3


def test_nan_is_a_gap_and_a_lost_column_fails_the_check(store, file):
    rows, model = (
        TABLE.set_column(1, "kg", TABLE["kg"].fill_null(float("nan"))),
        file(PLANTED, "m.rules"),
    )
    assert cli("recount", model, *store.put(rows), "--format", "rules").out == str(
        rulecover.recount(model, TABLE)
    )
    failed = cli("check", model, *store.put(TABLE.drop_columns("kg")))
    assert failed.status == 1 and "no column 'kg'" in failed.out


def test_a_report_has_exact_counts_and_sample_rows(store, file):
    page = cli("export", file(PLANTED, "m.rules"), "--to", "html", "--data", *store.put(TABLE)).out
    assert f"{len(TABLE) - TABLE['speed'].null_count:,}" in page
    assert "Sample rows" in page
