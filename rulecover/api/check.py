from contextlib import nullcontext
from typing import Any

from rulecover.api.model import ModelSource, content_of
from rulecover.applying.application import Application, open_rows
from rulecover.assessing.counting import tally_of
from rulecover.assessing.diff import diff_rules
from rulecover.assessing.gate.checks import run_checks
from rulecover.assessing.gate.verdict import Check, Limits, Verdict, none_of
from rulecover.errors import InputError
from rulecover.learning.observer import Observer
from rulecover.learning.study import recalled
from rulecover.model.model import RuleModel
from rulecover.options import refuse_unknown
from rulecover.populations.studying import open_study
from rulecover.reading.locating import Data, rereadable
from rulecover.reading.options import ReadOptions

MOST_CHANGES = 200


def check(model: ModelSource, data: Data, *, relearn: bool = False, **options: Any) -> Verdict:
    """Whether the data still fits the model. The options are the command's."""
    refuse_unknown(options, Limits, ReadOptions)
    limits, reading = Limits.among(options), ReadOptions.among(options).given()
    content = content_of(model)
    with rereadable(data) if relearn else nullcontext(data) as table:
        with open_rows(table, reading, each_counts=False) as source:
            tally = tally_of(Application(content, source, forgiving=True))
        checks = list(run_checks(tally, limits))
        if relearn:
            checks.append(_relearn(content, table, reading, is_broken=not checks[0].passed))
    remarks = tally.application.absent_values()
    return Verdict(checks, source.name, tally.confusion.rows, remarks, tally.notes())


def _relearn(model: RuleModel, data: Data, reading: dict[str, Any], *, is_broken: bool) -> Check:
    options, kept = recalled(model)
    try:
        with open_study(data, kept, options | reading) as study:
            changes = diff_rules(model, study.learn(Observer()))
    except InputError as error:
        if not is_broken:
            raise
        return none_of("relearn", [str(error)])
    return none_of("relearn", list(map(str, changes)), MOST_CHANGES)
