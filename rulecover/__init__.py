"""Learn short, readable IF-THEN rules from tables.

>>> model = rulecover.learn("datasets/contact-lenses.arff")
>>> model.predict("new.csv")
"""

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

# This is not imported from typing, because Ctrl-C prints a traceback until the program starts.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from rulecover.api import (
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
    from rulecover.errors import InputError
    from rulecover.evaluation.results import Evaluation
    from rulecover.table.table import Table
else:

    def __getattr__(name):
        """Import a name on first use, so that a run loads only what it needs."""
        if name not in __all__:
            raise AttributeError(f"module 'rulecover' has no attribute {name!r}")
        module = "evaluation.results" if name == "Evaluation" else "api"
        return getattr(__import__(f"rulecover.{module}", fromlist=[name]), name)

    def __dir__():
        return [*__all__, "__version__"]
