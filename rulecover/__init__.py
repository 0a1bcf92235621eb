"""Learn short, readable IF-THEN rules from tables.

>>> model = rulecover.learn("datasets/contact-lenses.arff")
>>> model.predict("new.csv")
"""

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

__version__ = "0.3.0"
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
