"""A sample, whether the table is in memory, in a file too large for that, or in an engine."""

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from pyarrow import csv, dataset

import rulecover
from tests.datasets.tables import PLANTED, orders, shuffled
from tests.support import FAULTS, LOANS, TENNIS, churn, cli, rules


@pytest.fixture(params=["memory", "csv", "folder", "duckdb"])
def learn(request, tmp_path, monkeypatch):
    if request.param != "memory":
        monkeypatch.setattr("rulecover.datasets.streamed.MAX_CELLS_TO_LOAD", 0)
        monkeypatch.setattr("rulecover.datasets.streamed.HASH_BUCKETS", 1 << 18)
        monkeypatch.setattr("rulecover.reading.files.arrow.CELLS_PER_CHUNK", 200_000)

    def learn(table, **options):
        data = tmp_path / str(len(list(tmp_path.iterdir())))
        if request.param == "csv":
            csv.write_csv(table, data)
        elif request.param == "folder":
            sizes = {"max_rows_per_file": 25_000, "max_rows_per_group": 25_000}
            dataset.write_dataset(table, data, format="parquet", **sizes)
        elif request.param == "duckdb":
            with duckdb.connect(data) as link:
                link.register("given", table).execute("CREATE TABLE t AS FROM given")
            data, options = f"duckdb:///{data}", options | {"table": "t"}
        model = rulecover.learn(table if request.param == "memory" else data, **options)
        assert model.with_default == rulecover.recount(model, table).with_default
        return model

    return learn


def test_the_planted_rules_in_any_row_order(learn):
    table = orders(40_000)
    model = learn(table, sample=5000)
    assert str(learn(shuffled(table), sample=5000)) == str(model)
    assert len(model.rules) == 3
    assert rulecover.diff(model, rules(PLANTED), table).impact.changed < 100


@pytest.mark.parametrize("others", [["a"], ["a", "b"]])
def test_a_class_of_one_row_in_100000_is_learned(learn, others):
    x, y, z = np.random.default_rng(1).integers(3000, size=(3, 1_200_000))
    is_rare = (x >= 2990) & (y < 10)
    labels = np.where(is_rare, "rare", np.where(z < 1000, others[-1], "a"))
    model = learn(pa.table({"x": x, "y": y, "z": z, "class": labels}), sample=20_000)
    counts = [rule.counts for rule in model.rules if rule.label == "rare"]
    assert sum(c.correct for c in counts) == is_rare.sum() < 20
    assert sum(c.covered for c in counts) <= is_rare.sum() + 2


def test_rows_with_many_copies_are_not_missed(learn):
    draw = np.random.default_rng(0)
    x, y = draw.integers(1, 1000, size=(2, 60_000)) * (draw.random(60_000) < 0.5)
    x, y = np.where(draw.random(60_000) < 0.2, -5, x), y * (x > 0)
    labels = np.where((x == 0) | (x > 900), "on", "off")
    assert (
        learn(
            pa.table({"x": x, "y": y * (x > 0), "class": labels}), sample=1000, algorithm="compact"
        ).accuracy
        > 0.995
    )


def test_risks_are_the_rates_of_all_the_rows(learn):
    model = learn(pa.Table.from_pandas(churn(40_000)), sample=3000, top=0.2)
    rates = [rule.rows_of("yes") / rule.counts.covered for rule in model.with_default]
    # Rounding apart, a risk is its rule's rate unless it was pooled with a neighbour's.
    risks = [rule.probability for rule in model.with_default]
    own = [at for at, risk in enumerate(risks) if risks.count(risk) == 1]
    assert len(own) > 3
    assert [risks[at] for at in own] == pytest.approx([rates[at] for at in own], rel=0.05)
    assert 0.15 < sum(r.counts.covered for r in model.rules if r.label == "yes") / 40_000 <= 0.2


def test_a_label_that_the_sample_lacks_is_still_known(learn):
    table = orders(30_000)
    table = table.set_column(0, "the region", pa.array(["lone", *table[0].to_pylist()[1:]]))
    assert not learn(table, sample=1000).predict(table).notes


def test_the_textbook_algorithms_stay_exact(monkeypatch):
    assert cli("learn", LOANS, "-a", "prism", "--sample", 200).refused("exact")
    assert cli("learn", LOANS, "--sample", "few").refused("--sample")
    monkeypatch.setattr("rulecover.table.limits.ROWS", 6000)
    with pytest.raises(rulecover.InputError, match=r"limit.*prism"):
        rulecover.learn(churn(7000), algorithm="prism")
    assert rulecover.learn(churn(7000), sample=1000).rows == 7000


@pytest.mark.parametrize("table", [FAULTS / "fraud.csv", FAULTS / "depots.csv", TENNIS])
@pytest.mark.parametrize("size", range(100, 200, 10))
def test_a_sampled_model_can_be_learned_again(table, size):
    verdict = rulecover.check(rulecover.learn(table, sample=size), table, relearn=True)
    assert verdict.checks[-1].passed
