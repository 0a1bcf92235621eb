"""Keyword options as the API and the commands take them, and as a model remembers them."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any, TypedDict

from rulecover.errors import InputError, quoted, suggestion
from rulecover.learning.settings import Settings
from rulecover.reading.source import ReadOptions
from rulecover.rules.rulelist import RuleList, Setting


class Reading(TypedDict, total=False):
    delimiter: str | None
    encoding: str | None
    no_header: bool
    missing: Sequence[str]
    nominal: Sequence[str]
    date_format: str | None
    decimal: str | None


class Learning(Reading, total=False):
    algorithm: str
    target: str | None
    ignore: Sequence[str]
    use: Sequence[str]
    weight: str | None
    balance: bool
    threshold: float | None
    measure: str | None
    m: float | None
    beam: int | None
    search: str | None
    min_coverage: float | None
    max_conditions: int | None
    max_rules: int | None
    class_order: str | None
    only_class: str | None
    prune: bool
    no_restore: bool
    no_negation: bool


_LISTS = ("missing", "nominal", "ignore", "use")
_TEXTS = ("target", "weight", "only_class", "date_format", "decimal")
_READING = tuple(field.name for field in fields(ReadOptions))
# These say how one file is stored, not what its cells mean.
_NOT_REMEMBERED = ("delimiter", "encoding", "no_header", "algorithm", "target")


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are set, with each list as a tuple."""
    result = {}
    for name, value in options.items():
        if name not in Learning.__optional_keys__:
            advice = suggestion(name, sorted(Learning.__optional_keys__))
            raise InputError(f"unknown option {quoted(name)}; {advice}")
        if value is None or value is False:
            continue
        if name in _LISTS:
            value = tuple(map(str, [value] if isinstance(value, str | int | float) else value))
        result[name] = str(value) if name in _TEXTS else value
    return {name: value for name, value in result.items() if value != ()}


def read_options(options: Mapping[str, Any]) -> ReadOptions:
    return ReadOptions(**{k: v for k, v in given(options).items() if k in _READING})


def learning_options(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in given(options).items() if name not in _READING}


def remembered(reading: ReadOptions, settings: Settings) -> dict[str, Setting]:
    """Kept rules are in the model itself, so it need only say how many there are."""
    options = {**given(vars(reading)), **settings.given()}
    if settings.keep:
        options["keep"] = len(settings.keep)
    return {k.replace("_", "-"): v for k, v in options.items() if k not in _NOT_REMEMBERED}


def recalled(model: RuleList) -> tuple[dict[str, Any], int]:
    """The options that learned a model, and how many of its rules were kept."""
    if model.algorithm is None:
        raise InputError("--relearn needs a learned model; this one has no 'algorithm' line")
    options: dict[str, Any] = {k.replace("-", "_"): v for k, v in model.settings.items()}
    kept = options.pop("keep", 0)
    if not isinstance(kept, int):
        raise InputError("the model's 'option keep' must be a number of rules")
    return {**options, "algorithm": model.algorithm, "target": model.target}, kept
