"""Learn short, readable IF-THEN rule lists from tables.

>>> model = rulecover.learn("datasets/contact-lenses.arff")
>>> model.predict("new.csv")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rulecover.api import Model, evaluate, learn, load, read
    from rulecover.assessing.validation import Evaluation
    from rulecover.errors import InputError
    from rulecover.table.table import Table

__version__ = "0.1.0"
__all__ = ["Evaluation", "InputError", "Model", "Table", "evaluate", "learn", "load", "read"]
_HOMES = {"Evaluation": "assessing.validation", "InputError": "errors", "Table": "table.table"}


def __getattr__(name: str) -> Any:
    """Import the API on first use, so that the command line can set up NumPy before it loads."""
    if name not in __all__:
        raise AttributeError(f"module 'rulecover' has no attribute {name!r}")
    return getattr(import_module(f"rulecover.{_HOMES.get(name, 'api')}"), name)
