"""The reports of `check`."""

from collections.abc import Sequence
from typing import Any

from rulecover.assessing.check import Check
from rulecover.reports.drawing.document import Document, Grid, Line, percent
from rulecover.reports.drawing.terminal import defused


def check_report(checks: Sequence[Check], subject: str) -> Document:
    failed = sum(not check.passed for check in checks)
    headline = f"FAILED {failed} of {len(checks)} checks" if failed else "PASSED"
    rows = [[check.name, _result(check), *_figures(check)] for check in checks]
    styles = ["green" if check.passed else "bold red" for check in checks]
    report: list[Line | Grid] = [
        Line(f"{headline}: {subject}", "bold red" if failed else "bold green"),
        Line(""),
        Grid(["Check", "Result", "Value", "Limit"], "==>>", rows, styles, 1),
    ]
    for check in checks:
        if check.causes:
            report += [Line(""), Line(check.name, "bold")]
            report += [Line(cause, bullet=True) for cause in check.causes]
    return report


def _result(check: Check) -> str:
    return "skipped" if check.value is None else "pass" if check.passed else "FAIL"


def _figures(check: Check) -> tuple[str, str]:
    if isinstance(check.value, int):
        return f"{check.value:,}", f"{check.limit:g}"
    return percent(check.value), f"{'>=' if check.is_minimum else '<='} {check.limit * 100:g}%"


def check_document(checks: Sequence[Check]) -> dict[str, Any]:
    keys = ("name", "passed", "value", "limit", "causes")
    return {
        "passed": all(check.passed for check in checks),
        "checks": [{key: getattr(check, key) for key in keys} for check in checks],
    }


def junit_xml(checks: Sequence[Check], subject: str) -> str:
    from xml.etree import ElementTree

    def legal(text: str) -> str:
        return defused(text).encode(errors="replace").decode().translate({0xFFFE: "?", 0xFFFF: "?"})

    totals = {
        "tests": str(len(checks)),
        "failures": str(sum(not check.passed for check in checks)),
        "errors": "0",
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, name=legal(subject))
    suite.set("skipped", str(sum(check.value is None for check in checks)))
    for check in checks:
        case = ElementTree.SubElement(suite, "testcase", classname="rulecover", name=check.name)
        if check.value is None:
            ElementTree.SubElement(case, "skipped", message=check.causes[0])
        elif not check.passed:
            message = "value {}, limit {}".format(*_figures(check))
            failure = ElementTree.SubElement(case, "failure", message=message)
            failure.text = legal("\n".join(check.causes))
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True).decode() + "\n"  # type: ignore[no-any-return]
