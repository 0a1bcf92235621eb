"""Learn short, readable IF-THEN rules from tables.

>>> model = rulecover.learn("datasets/contact-lenses.arff")
>>> model.predict("new.csv")
"""

from rulecover.version import __version__ as __version__
lazy from rulecover.api import (
    Model,
    check,
    describe,
    diff,
    evaluate,
    explain,
    export,
    learn,
    load,
    read,
    recount,
    update,
)
lazy from rulecover.errors import InputError
lazy from rulecover.evaluation.results import Evaluation
lazy from rulecover.table.table import Table

__all__ = [
    "Evaluation",
    "InputError",
    "Model",
    "Table",
    "check",
    "describe",
    "diff",
    "evaluate",
    "explain",
    "export",
    "learn",
    "load",
    "read",
    "recount",
    "update",
]
