import re
from xml.etree import ElementTree

import pytest

from tests.support import ROOT, cli, noisy_csv

FRESH = noisy_csv(400, seed=7, noise=0.03)


def failures(model, text, *options):
    result = cli("check", model, "-", "--format", "json", *options, stdin=text)
    failed = {c["name"]: " ".join(c["causes"]) for c in result.json["checks"] if not c["passed"]}
    assert result.status == (not result.json["passed"]) == bool(failed)
    return failed


def test_data_that_fits_passes(model):
    limits = (
        "--min-accuracy .9 --min-recall .8 --min-rule-accuracy .8 --max-default .7 --max-unseen 0"
    )
    assert failures(model, FRESH, *limits.split(), "--no-dead-rules") == {}


@pytest.mark.parametrize(
    ("text", "options", "name", "cause"),
    [
        (FRESH.replace("depth", "height"), "", "columns", "no column 'depth'"),
        (FRESH + "red,box,1,deep,low\n", "", "columns", "line 402"),
        (
            re.sub("(?m)^(red|green|blue|grey)", lambda m: str(len(m[0])), FRESH),
            "",
            "columns",
            "was nominal",
        ),
        (FRESH + "red,box,1,1,vast\n", "", "classes", "'vast', first on line 402"),
        (noisy_csv(400, noise=0.4), "", "max-drop", "wrong on lines"),
        (FRESH, "--min-accuracy 1", "min-accuracy", "is right on"),
        (FRESH, "--min-recall 1", "min-recall", "recall"),
        (FRESH, "--min-rule-accuracy 1", "min-rule-accuracy", "rule"),
        (FRESH, "--max-default 0.01", "max-default", "matched no rule"),
        (FRESH + "pink,box,1,1,mid\n", "--max-unseen 0", "max-unseen", "'pink'"),
        (FRESH.replace("red,", "grey,"), "--no-dead-rules", "no-dead-rules", "never fired"),
    ],
    ids=lambda value: value[:20],
)
def test_a_failure_points_at_its_cause(model, text, options, name, cause):
    assert cause in failures(model, text, *options.split())[name]


@pytest.mark.parametrize(
    "text",
    [
        "",
        FRESH.partition("\n")[0],
        re.sub("high|mid|low", "", FRESH),
        FRESH.replace("grade", "other"),
    ],
    ids=["empty", "header", "unlabelled", "no target"],
)
def test_it_cannot_pass_by_accident(model, text):
    assert cli("check", model, "-", stdin=text).refused("standard input")


@pytest.mark.parametrize(
    "options",
    ["", "--balance --max-rules 2 --ignore shape", "--beam 2 --threshold 0.9", "--keep {}"],
)
def test_relearn_uses_the_saved_settings(data, file, tmp_path, options):
    expert = file("target grade\nIF depth > 18 THEN low\nELSE low\n", "expert.rules")
    model = tmp_path / "saved.rules"
    assert cli("learn", data, "-o", model, *options.format(expert).split()).status == 0
    assert failures(model, data.read_text(), "--relearn") == {}
    assert (
        "IF "
        in failures(
            model,
            data.read_text().replace(",6,mid", ",6,low").replace(",high", ",mid", 40),
            "--relearn",
        )["relearn"]
    )


def test_junit_and_markdown(model, tmp_path):
    report = tmp_path / "report.xml"
    result = cli(
        "check",
        model,
        "-",
        "--junit",
        report,
        "--format",
        "markdown",
        stdin=FRESH + "red,box,1,1,<b>\x01\n",
    )
    assert "| classes | FAIL | 1 | 0 |" in result.out
    assert "<b>" not in result.out
    suite = ElementTree.parse(report).find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("8", "1")
    assert "new class" in suite.find("testcase[@name='classes']/failure").text


@pytest.mark.parametrize(
    "table",
    [p for p in sorted((ROOT / "datasets").iterdir()) if p.suffix in (".arff", ".csv")],
    ids=lambda p: p.name,
)
def test_the_committed_models_fit_their_tables(table):
    result = cli("check", table.with_suffix(".rules"), table, "--relearn", "--no-dead-rules")
    assert result.status == 0, result


def test_only_rules_that_decayed_are_blamed(file):
    model = file(
        "target y\nIF x = a THEN p  # covers 10, correct 8\nELSE q  # covers 10, correct 10\n",
        "two.rules",
    )
    rows = "x,y\n" + "a,p\n" * 8 + "a,q\n" * 2 + "b,q\n" * 5 + "b,p\n" * 5
    causes = failures(model, rows)["max-drop"]
    assert "the default is right on 5 of 10" in causes
    assert "rule 1" not in causes
