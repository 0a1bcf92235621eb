"""Lay out the result of `check`, as a report, as JSON and as JUnit XML."""

from collections.abc import Callable
from typing import Any
lazy from xml.etree import ElementTree

from rulecover.errors import plural
from rulecover.evaluation.verdict import Check, Verdict
from rulecover.model.residuals import spelled_amount
from rulecover.reports.document import Document, Grid, Line, amount, decimal, percent
from rulecover.reports.notebook import Displayed
from rulecover.reports.terminal import escape_controls

_GROUP_COLUMNS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "group": ("Group", str),
    "rows": ("Rows", amount),
    "scores": ("Scores' PSI", decimal),
    "flagged": ("Flagged", percent),
    "accuracy": ("Accuracy", percent),
    "auc": ("AUC", decimal),
    "r2": ("R²", decimal),
}


class CheckResult(Verdict, Displayed):
    """What `rulecover.check` returns."""

    def report(self) -> Document:
        return check_report(self, "the model")

    def json_document(self) -> dict[str, Any]:
        return check_document(self)


def check_report(verdict: Verdict, model: str) -> Document:
    checks, subject = verdict.checks, f"{model} on {verdict.data}, {plural(verdict.rows, 'row')}"
    failed = sum(not check.passed for check in checks)
    headline = f"FAILED {failed} of {len(checks)} checks" if failed else "PASSED"
    rows = [[check.name, _result(check), *_figures(check)] for check in checks]
    styles = ["green" if check.passed else "bold red" for check in checks]
    report: list[Line | Grid] = [
        Line(f"{headline}: {subject}", "bold red" if failed else "bold green"),
        Line(""),
        Grid(["Check", "Result", "Value", "Limit"], "==>>", rows, styles, 1),
    ]
    if verdict.groups:
        names = list(verdict.groups[0])
        cells = [[_GROUP_COLUMNS[n][1](group[n]) for n in names] for group in verdict.groups]
        titles = [_GROUP_COLUMNS[name][0] for name in names]
        report += [Line(""), Grid(titles, "<".ljust(len(titles), ">"), cells)]
    alike: dict[tuple[str, ...], list[str]] = {}
    for check in checks:
        alike.setdefault(check.causes, []).append(check.name)
    sections = {", ".join(names): causes for causes, names in alike.items()}
    sections["worth a look"] = tuple(verdict.remarks)
    for title, lines in sections.items():
        if lines:
            report += [Line(""), Line(title, "bold"), *(Line(text, bullet=True) for text in lines)]
    return report


def _result(check: Check) -> str:
    return "skipped" if check.value is None else "pass" if check.passed else "FAIL"


def _figures(check: Check) -> tuple[str, str]:
    if check.value is None:
        return "-", "-"
    if isinstance(check.value, int):
        return f"{check.value:,}", f"{check.limit:g}"
    sign = ">=" if check.is_minimum else "<="
    if check.name in ("errors", "bias", "max-mae"):
        return spelled_amount(check.value), f"{sign} {spelled_amount(check.limit)}"
    if "auc" in check.name or "r2" in check.name or check.name in ("drift", "scores"):
        return f"{check.value:z.3f}", f"{sign} {check.limit:g}"
    return percent(check.value), f"{sign} {round(check.limit * 100, 2):g}%"


def check_document(verdict: Verdict) -> dict[str, Any]:
    keys = ("name", "passed", "value", "limit", "causes")
    return {
        "passed": verdict.passed,
        "checks": [{key: getattr(check, key) for key in keys} for check in verdict.checks],
        "remarks": verdict.remarks,
        **({"by": verdict.groups} if verdict.groups else {}),
    }


def junit_xml(verdict: Verdict, model: str) -> str:
    """Write the checks as JUnit XML. The suite's name never changes, since CI services track it."""
    checks = verdict.checks

    def legal(text: str) -> str:
        return (
            escape_controls(text)
            .encode(errors="replace")
            .decode()
            .translate({0xFFFE: "?", 0xFFFF: "?"})
        )

    totals = {
        "tests": str(len(checks)),
        "failures": str(sum(not check.passed for check in checks)),
        "errors": "0",
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, name=legal(model))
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
