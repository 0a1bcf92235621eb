"""Results show as their tables in a notebook, and as the command's JSON in `to_dict`."""

from html.parser import HTMLParser

import polars as pl
import pytest

import rulecover
from tests.support import HOSTILE, LOANS, ROOT, TENNIS, as_csv, charges, cli, fit, in_memory

RULES = LOANS.with_suffix(".rules")
RESULTS = {
    "show": (lambda: rulecover.load(RULES), [RULES]),
    "describe": (lambda: rulecover.describe(LOANS), [LOANS]),
    "evaluate": (lambda: rulecover.evaluate(LOANS, model=RULES), [LOANS, "--model", RULES]),
    "check": (lambda: rulecover.check(RULES, LOANS), [RULES, LOANS]),
    "diff": (lambda: rulecover.diff(RULES, RULES, LOANS), [RULES, RULES, "--data", LOANS]),
    "explain": (lambda: rulecover.explain(RULES, LOANS, 3), [RULES, LOANS, "--row", 3]),
}


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(text)

    def handle_starttag(self, tag, _):
        self.tags.add(tag)

    def handle_data(self, text):
        self.texts.append(text.strip())


@pytest.mark.parametrize("command", RESULTS)
def test_a_result_shows_what_the_command_prints(command):
    make, arguments = RESULTS[command]
    result, printed = make(), cli(command, *arguments).out
    assert result.to_dict() == cli(command, *arguments, "--format", "json").json
    texts = [text for text in Page(result._repr_html_()).texts[2:] if not text.startswith("Note:")]
    assert len(texts) > 3
    assert all(text in printed for text in texts)


def test_users_text_stays_text():
    rows = [[label, label] for label in HOSTILE] * 3
    model = fit(in_memory(as_csv(["<i>x", "y"], rows)), algorithm="prism")
    assert Page(model._repr_html_()).tags <= {
        "div",
        "p",
        "b",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }


def test_predictions_come_in_the_callers_kind_of_frame():
    frame = charges(300).set_axis(range(1000, 700, -1))
    model = fit(frame.reset_index(drop=True))
    found = model.predict_frame(frame, top=5)
    assert found["age"].equals(frame["age"][found.index])
    assert list(found)[5:] == ["prediction", "low", "high", "rule", "reasons"]
    assert model.predict_frame(pl.from_pandas(frame))["prediction"].to_list() == model.predict(
        frame
    )


def test_the_help_has_headings_and_starts_with_the_common_options():
    text = cli("learn", "--help").out
    places = [text.index(x) for x in ("Common options:", "--target COLUMN", "Columns:", "--beam")]
    assert places == sorted(places)


def test_the_prior_of_the_m_estimate():
    def trace(*options):
        return cli("learn", TENNIS, "-a", "threshold", "--trace", *options).out

    # Outlook = sunny covers 5 rows, of which 3 are no: (3 + 2 * 0.9) / (5 + 2).
    assert "3/5  0.686" in trace("--measure", "m-estimate", "--prior", 0.9)
    assert "0 is pure" in (by_entropy := trace("--measure", "entropy"))
    assert "-0.000" not in by_entropy


@pytest.mark.engines
def test_the_example_notebook_runs():
    import nbformat
    from nbclient import execute

    notebook = execute(nbformat.read(ROOT / "docs" / "example.ipynb", 4), cwd=ROOT / "docs")
    outputs = [cell.outputs[-1]["data"] for cell in notebook.cells if cell.cell_type == "code"]
    assert sum("<table" in output.get("text/html", "") for output in outputs) == 6
