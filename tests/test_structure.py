"""The package's shape: imports flow one way, and the API's types say what it accepts."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest

import rulecover
from rulecover import keywords
from rulecover.datasets.roles import Roles
from rulecover.datasets.selection import Selection
from rulecover.evaluation.evaluate import Method
from rulecover.evaluation.verdict import Limits
from rulecover.learning.settings import Cutoff, Settings
from rulecover.reading.options import ReadOptions
from tests.support import LOANS, ROOT, cli


def test_no_module_imports_itself_by_way_of_others():
    imports = {}
    for path in (ROOT / "rulecover").rglob("[!_]*.py"):
        name = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        nodes = ast.walk(ast.parse(path.read_text("utf-8")))
        imports[name] = {
            module
            for node in nodes
            if isinstance(node, ast.ImportFrom)
            for module in (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))
        }
    assert set(TopologicalSorter(imports).static_order()) >= imports.keys()


@pytest.mark.parametrize(
    ("typed", "options"),
    [
        (keywords.ReadKeywords, ReadOptions),
        (keywords.RoleKeywords, Roles),
        (keywords.CutoffKeywords, Cutoff),
        (keywords.SettingKeywords, Settings),
        (keywords.MethodKeywords, Method),
        (keywords.SelectionKeywords, Selection),
        (keywords.LimitKeywords, Limits),
    ],
)
def test_the_keywords_are_the_declared_options(typed, options):
    assert typed.__annotations__.keys() == options.declared().keys()
    for name, declared in options.declared().items():
        annotation = str(getattr(own := typed.__annotations__[name], "__value__", own))
        assert all(repr(choice) in annotation for choice in declared.choices)
        assert declared.kind not in (bool, int, float) or declared.kind.__name__ in annotation


def test_mypy_rejects_a_wrong_keyword_type_or_attribute(tmp_path):
    pytest.importorskip("mypy")
    lines = [
        "import rulecover",
        "model = rulecover.learn('a.csv', max_rules=5, ignore=['id'], algorithm='risk')",
        "print(model.rules[0].conditions[0].attribute, rulecover.evaluate('a.csv').accuracy)",
        "rulecover.learn('a.csv', max_rule=5)",
        "rulecover.learn('a.csv', max_rules='5')",
        "model.rulez",
    ]
    (script := tmp_path / "script.py").write_text("\n".join(lines))
    run = subprocess.run(
        [sys.executable, "-m", "mypy", script],
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=False,
    )
    errors = [line for line in run.stdout.splitlines() if ": error:" in line]
    assert [int(line.split(".py:")[1].partition(":")[0]) for line in errors] == [4, 5, 6]


def test_a_message_names_an_option_as_its_user_types_it():
    flags = "--beam does not go with -a risk; it needs -a threshold"
    assert cli("learn", LOANS, "-a", "risk", "--beam", 2).refused(flags)
    with pytest.raises(rulecover.InputError, match="beam= does not go with algorithm='risk'"):
        rulecover.learn(LOANS, algorithm="risk", beam=2)
