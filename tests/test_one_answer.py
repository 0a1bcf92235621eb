"""However a table is spelled or stored, and whatever applies the model, there is one answer."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rulecover
from tests.spellings import samples
from tests.support import cli, fit, in_memory, python_export

ALGORITHMS = st.sampled_from(["compact", "prism"])


def some(test):
    return settings(max_examples=settings().max_examples // 5)(test)


@pytest.fixture(params=["careful", "fast"], autouse=True)
def either_path(request):
    if request.param == "fast":
        request.getfixturevalue("small_blocks")


def meaning(model):
    """A truth value keeps the file's spelling."""
    rules = [(str(rule), rule.counts) for rule in model.with_default]
    return [(text.replace("yes", "true").replace("= no ", "= false "), n) for text, n in rules]


@some
@given(samples(), st.sampled_from(["csv", "arff", "parquet"]))
def test_rows_out_equal_rows_in(file, sample, form):
    stored = getattr(sample, "csv" if "wait" in sample.values and form == "arff" else form)()
    model = file(cli("learn", "-", "--format", "rules", stdin=stored).out, "model.rules")
    classes = sample.values["class"]
    assert [row["class"] for row in cli("predict", model, "-", stdin=stored).rows] == classes
    lines = cli("predict", model, "-", "--format", "jsonl", stdin=stored).out.splitlines()
    assert [json.loads(line)["class"] for line in lines] == classes
    lines = cli("predict", model, "-", "--format", "table", stdin=stored).out.splitlines()
    assert [line.split()[-4] for line in lines if line[-1].isdigit()] == classes


@some
@given(samples(), ALGORITHMS)
def test_a_saved_model_gives_its_own_counts_on_its_own_table(sample, algorithm):
    for form in sample.forms().values():
        model = fit(form(), algorithm=algorithm, max_rules=12)
        loaded = rulecover.load(in_memory(str(model)))
        assert loaded == model
        assert rulecover.recount(loaded, form()) == model


@some
@given(samples(), ALGORITHMS)
def test_every_form_gives_the_same_rules_and_predictions(sample, algorithm):
    forms = sample.forms()
    models = {n: fit(f(), algorithm=algorithm, max_rules=12) for n, f in forms.items()}
    expected = models["csv"].predict(forms["csv"]())
    for name, model in models.items():
        assert meaning(model) == meaning(models["csv"]), name
        assert model.predict(forms[name]()) == model.predict(forms["arrow"]()) == expected, name
    # A model that never met this spelling may refuse it, but may not misread it.
    with suppress(rulecover.InputError):
        assert models["csv"].predict(forms["spelled"]()) == expected


@some
@given(samples(), ALGORITHMS)
def test_the_python_export_agrees_with_predict(sample, algorithm):
    model = fit(in_memory(sample.csv()), algorithm=algorithm, max_rules=12)
    predict, expected = python_export(model)["predict"], model.predict(in_memory(sample.csv()))
    assert list(map(predict, sample.records())) == expected
    assert list(map(predict, sample.arrow(narrow=False).to_pylist())) == expected
    model = fit(sample.arrow(), algorithm=algorithm, max_rules=12)
    predict = python_export(model)["predict"]
    assert list(map(predict, sample.arrow().to_pylist())) == expected
    assert list(map(predict, sample.arrow().to_pandas().to_dict("records"))) == expected
