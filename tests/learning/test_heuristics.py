"""Each heuristic of the binary learners must beat learning without it, on fresh rows."""

from statistics import mean
from unittest.mock import patch

import pytest

import rulecover
from rulecover.learning.falling_list import FallingDraft
from tests.support import churn, fit

FRESH = rulecover.read(churn(20_000, seed=99))


def fresh_results(size, **options):
    models = (fit(churn(size, seed), **options) for seed in range(6))
    return [rulecover.evaluate(FRESH, model=model) for model in models]


@pytest.mark.parametrize(
    ("algorithm", "constant", "without"),
    [
        ("risk", "risk_list.TEACHER_SHARE", 0),
        ("risk", "risk_list.FIRST_PASS_DISCOUNT", 1),
        ("risk", "risk_list.BRIER_WEIGHT", 0),
        ("risk", "risk_list.AUC_WEIGHT", 0),
        ("scorecard", "scorecard.SURCHARGE", 0),
    ],
)
def test_it_raises_the_auc(monkeypatch, algorithm, constant, without):
    def auc():
        size = 3000 if algorithm == "risk" else 1000
        return mean(result.auc for result in fresh_results(size, algorithm=algorithm))

    with_it = auc()
    monkeypatch.setattr(f"rulecover.learning.binary.{constant}", without)
    assert with_it > auc() + 0.002


def test_runners_up_save_searches(monkeypatch):
    def searches():
        with patch.object(
            FallingDraft, "proposals", autospec=True, side_effect=FallingDraft.proposals
        ) as proposals:
            for seed in range(3):
                fit(churn(4000, seed), algorithm="risk")
        return proposals.call_count

    with_them = searches()
    monkeypatch.setattr(FallingDraft, "runner_up_share", 0)
    assert with_them < 0.9 * searches()
