import os
import re
from collections import Counter

import pytest

import rulecover
from tests.support import FIXTURES, HOSTILE, TENNIS, as_csv, cli, in_memory, texts

SHORT = """\
# rulecover 1
target play
IF outlook = sunny AND humidity > 77.5 THEN no    # covers 3, correct 3
IF "wind speed" is missing THEN no                # covers 1, correct 1
ELSE yes                                          # covers 10, correct 8
"""
NEW_ROWS = "wind speed,outlook,humidity\n3,sunny,80\n,rainy,80\n3,sunny,\n"


@pytest.mark.parametrize("comments", [True, False])
def test_a_short_hand_written_model(file, comments):
    text = SHORT if comments else re.sub("#.*", "", SHORT).lower().replace("\n", "\r\n")
    rows = cli("predict", "-", file(NEW_ROWS), stdin=text).rows
    assert [(row["prediction"], row["rule"]) for row in rows] == [
        ("no", "1"),
        ("no", "2"),
        ("yes", "default"),
    ]
    assert [row["confidence"] for row in rows] == (
        ["0.8", "0.666667", "0.75"] if comments else [""] * 3
    )


@pytest.mark.parametrize("suffix", ["rules", "json"])
def test_format_1_opens_whole(suffix):
    model = rulecover.load(FIXTURES / f"format-1.{suffix}")
    assert texts(model) == [
        'IF "home town" = "New York" AND income > 3e-7 THEN "say \\"yes\\""',
        "IF joined <= 2024-01-31T12:00:00 AND plan != basic THEN no",
        "IF income is missing AND plan is known THEN no",
        "ELSE maybe",
    ]
    assert model.rules[0].counts[:4] == (10.5, 8, (("no", 2), ("maybe", 0.5)), (10.5, 8))
    assert model.content.settings == {
        "missing": ("-999", "n.a."),
        "max-rules": 3,
        "balance": True,
        "only-class": "1",
    }
    assert model.content.formats["joined"].spelling == "day-first"
    assert model.content.formats["home town"].labels == ("New York", "Köln", "007")
    assert (model.algorithm, model.target, model.rows) == ("compact", "answer", 40.5)


@pytest.mark.parametrize("suffix", ["rules", "json"])
def test_every_truncation_is_refused(suffix):
    whole = (FIXTURES / f"format-1.{suffix}").read_bytes().rstrip()
    for length in range(len(whole)):
        with pytest.raises(rulecover.InputError):
            rulecover.load(in_memory(whole[:length]))


@pytest.mark.parametrize(
    ("old", "new", "phrase"),
    [
        ("Outlook = Sunny", "Outlok = Sunny", "did you mean 'Outlook'?"),
        ("Outlook = Sunny", "Outlook = Suny", "did you mean 'Sunny'?"),
        ("Outlook = Sunny", "Outlook == Sunny", "did you mean '='?"),
        ("Outlook = Sunny", "Outlook > 3", "nominal"),
        ("Outlook = Sunny", "Outlook = 'Sunny'", "double quotes"),
        ("Outlook = Sunny", 'Outlook = "Sunny', "never closed"),
        ("Sunny AND", "Sunny OR", "a rule for each"),
        ("THEN No", "THNE No", "did you mean 'THEN'?"),
        ("THEN No", "THEN Nope", "did you mean 'No'?"),
        ("IF ", "IFF ", "did you mean 'IF'?"),
    ],
)
def test_a_mistake_gets_its_line_and_a_suggestion(old, new, phrase):
    saved = str(rulecover.learn(TENNIS))
    line = saved[: saved.index(old)].count("\n") + 1
    assert cli("show", "-", stdin=saved.replace(old, new, 1)).refused(f"line {line}:", phrase)


def test_a_later_format_asks_for_an_upgrade():
    assert cli("show", "-", stdin=SHORT.replace("rulecover 1", "rulecover 4")).refused("upgrade")


@pytest.mark.parametrize("suffix", ["rules", "json"])
@pytest.mark.parametrize("algorithm", ["prism", "threshold", "compact"])
def test_predict_gives_exactly_the_counts_that_learn_printed(file, tmp_path, algorithm, suffix):
    header = ['a "name"', "AND", "[red]class\n#"]
    rows = [
        [label, f"{size}e-7", HOSTILE[(at + (size > 3)) % len(HOSTILE)]]
        for at, label in enumerate(HOSTILE)
        for size in (1, 2, 3, 4, 5) * 3
    ]
    saved = tmp_path / f"model.{suffix}"
    printed = cli(
        "learn", file(as_csv(header, rows)), "-a", algorithm, "-o", saved, "--format", "json"
    )
    assert cli("show", saved, "--format", "json").out == printed.out
    reordered = file(as_csv(header[::-1], [row[::-1] for row in rows]), "reordered.csv")
    predicted = cli("predict", saved, reordered, "--raw").rows
    covered = Counter(row["rule"] for row in predicted)
    correct = Counter(row["rule"] for row in predicted if row["prediction"] == row[header[-1]])
    rules = {
        **{str(n): r for n, r in enumerate(printed.json["rules"], 1)},
        "default": printed.json["default"],
    }
    assert len(rules) > 20
    assert all((r["covered"], r["correct"]) == (covered[n], correct[n]) for n, r in rules.items())


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_old_model(file, tmp_path, monkeypatch, failure):
    def fail(_):
        raise failure

    old = file(SHORT, "model.rules")
    monkeypatch.setattr(os, "fsync", fail)
    assert cli("learn", TENNIS, "-o", old).status == (2 if isinstance(failure, OSError) else 130)
    assert old.read_text() == SHORT
    assert list(tmp_path.iterdir()) == [old]


def test_saving_follows_a_link_and_keeps_permissions(file, tmp_path):
    real = file(SHORT, "real.rules")
    real.chmod(0o600)
    (tmp_path / "link.rules").symlink_to(real)
    rulecover.learn(TENNIS).save(tmp_path / "link.rules")
    assert rulecover.load(real).target == "Play"
    assert real.stat().st_mode & 0o777 == 0o600
