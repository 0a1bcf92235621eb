"""Learn short, readable IF-THEN rule lists from tables.

>>> model = rulecover.learn("datasets/contact-lenses.arff")
>>> model.predict("new.csv")
"""

TYPE_CHECKING = False  # Not from typing: until the program starts, Ctrl-C prints a traceback.
if TYPE_CHECKING:
    from rulecover.api.check import check as check
    from rulecover.api.describe import describe as describe
    from rulecover.api.diff import diff as diff
    from rulecover.api.evaluate import evaluate as evaluate
    from rulecover.api.explain import explain as explain
    from rulecover.api.export import export as export
    from rulecover.api.learn import learn as learn
    from rulecover.api.model import Model as Model
    from rulecover.api.model import load as load
    from rulecover.api.read import read as read
    from rulecover.api.recount import recount as recount
    from rulecover.assessing.evaluation import Evaluation as Evaluation
    from rulecover.errors import InputError as InputError
    from rulecover.table.table import Table as Table

__version__ = "0.2.0"
_FUNCTIONS = "check describe diff evaluate explain export learn read recount"
_HOMES = {name: f"api.{name}" for name in _FUNCTIONS.split()} | {
    "load": "api.model",
    "Model": "api.model",
    "Evaluation": "assessing.evaluation",
    "InputError": "errors",
    "Table": "table.table",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    """Import a name on first use, so that a run loads only what it needs."""
    if name not in _HOMES:
        raise AttributeError(f"module 'rulecover' has no attribute {name!r}")
    return getattr(__import__(f"rulecover.{_HOMES[name]}", fromlist=[name]), name)
