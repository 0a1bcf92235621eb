"""With no limits given, `check` fails on real change, and passes a fresh sample."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact

import rulecover
from rulecover.evaluation.drift import p_value_of_rise
from tests.support import FAULTS, LOANS, cli, fit, rules


def failed(model, data, **limits):
    return {
        c.name: " ".join(c.causes)
        for c in rulecover.check(model, data, **limits).checks
        if not c.passed
    }


def shop(size, seed):
    """A rare class, gaps, and a long tail of labels."""
    draw = np.random.default_rng(seed)
    frame = pd.DataFrame({"amount": draw.integers(1000, size=size).astype(float)})
    frame["town"] = [f"town {n}" for n in draw.zipf(1.6, size)]
    is_fraud = (frame["town"] == "town 2") & (frame["amount"] > 750)
    frame.loc[draw.random(size) < 0.05, "amount"] = np.nan
    return frame.assign(fraud=np.where(is_fraud ^ (draw.random(size) < 0.01), "yes", "no"))


@pytest.fixture(scope="module")
def model():
    return fit(shop(2000, 0), algorithm="compact")


@pytest.mark.parametrize("size", [30, 300, 20_000])
def test_a_fresh_sample_passes(model, size):
    assert not any(failed(model, shop(size, seed)) for seed in range(1, 3 + 3000 // size // 3))


def test_the_only_tested_column_is_empty():
    found = failed(FAULTS / "rare.rules", FAULTS / "rare-blank.csv")
    assert "recall 0.0%" in found["recall"]
    assert "'amount' is empty" in found["gaps"]


def test_a_renamed_label(model):
    verdict = rulecover.check(model, renamed := shop(2000, 1).replace("town 2", "Town II"))
    assert set(failed(model, renamed)) == {"recall", "unseen", "drift", "scores"}
    assert "'town 2', which no row holds" in verdict.remarks[0]
    assert not failed(model, renamed, min_recall=0, max_unseen=1, max_drift=100)


def test_more_gaps(model):
    frame = shop(2000, 1)
    frame.loc[::8, "amount"] = np.nan
    assert set(failed(model, frame)) == {"gaps"}
    assert set(failed(model, frame, max_gaps=0.1)) == {"max-gaps"}
    assert not failed(model, frame, max_gaps=0.2)


def test_a_model_with_no_counts():
    assert "no better than" in failed(FAULTS / "nocounts.rules", LOANS)["baseline"]
    text = 'target approved\nIF "debt ratio" > 0.5 THEN no\nIF home = rnet THEN no\nELSE yes\n'
    result = cli("check", "-", LOANS, stdin=text)
    assert result.status == 0
    assert "not checked: the model has no counts" in result.out
    assert "'rnet', which no row holds; did you mean 'rent'?" in result.out
    assert "rnet" in rulecover.recount(rules(text), LOANS).notes[-1]


@given(st.lists(st.integers(0, 60), min_size=4, max_size=4))
def test_the_chance_is_fishers(counts):
    a, b, c, d = counts
    if c * (a + b) > a * (c + d):
        expected = fisher_exact([[c, d], [a, b]], alternative="greater").pvalue
        assert p_value_of_rise((a, a + b), (c, c + d)) == pytest.approx(expected, rel=1e-4)
    else:
        assert p_value_of_rise((a, a + b), (c, c + d)) == 1


def test_a_junit_suite_keeps_its_name_from_run_to_run():
    assert (
        f'name="{FAULTS / "rare.rules"}"'
        in cli("check", FAULTS / "rare.rules", FAULTS / "rare-blank.csv", "--junit", "-").out
    )
