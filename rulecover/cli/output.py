"""Write results to standard output, and everything else to standard error. Both are UTF-8."""

import errno
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, TextIO

from rulecover.errors import InputError
from rulecover.model.model import RuleModel
from rulecover.model.storage.json_writer import json_text, to_json
from rulecover.model.storage.text_writer import to_text
from rulecover.reports.document import Document
from rulecover.reports.markdown import to_markdown
from rulecover.reports.notebook import Displayed
from rulecover.reports.show import rules_csv, rules_report
from rulecover.reports.terminal import draw, escape_controls, plain_text
from rulecover.reports.wrapping import wrapped


def is_terminal(stream: TextIO | None) -> bool:
    """Tell whether a person is watching. Windows calls NUL a terminal, but it has no size."""
    try:
        return (
            stream is not None and stream.isatty() and bool(os.get_terminal_size(stream.fileno()))
        )
    except OSError:
        return False


def write(content: str | bytes) -> bool:
    """Write a result, and return False if the reader has gone, as `head` does."""
    if is_terminal(sys.stdout):
        content = escape_controls(content if isinstance(content, str) else content.decode())
    return _send(content, sys.stdout)


def terminal_width(stream: TextIO | None) -> int | None:
    if stream is None or not is_terminal(stream):
        return None
    columns = os.environ.get("COLUMNS", "")
    return int(columns) if columns.isdecimal() else os.get_terminal_size(stream.fileno()).columns


def tell(text: str) -> None:
    with suppress(InputError):
        _send(escape_controls(text.rstrip("\n")) + "\n", sys.stderr)


def tell_notes(notes: Iterable[str]) -> None:
    for note in dict.fromkeys(notes):
        width = terminal_width(sys.stderr)
        tell(wrapped(f"note: {note}", width, 2) if width else f"note: {note}")


def _send(content: str | bytes, stream: TextIO | None) -> bool:
    if stream is None:
        return False
    rest = memoryview(content.encode(errors="replace") if isinstance(content, str) else content)
    try:
        while rest:  # An unbuffered stream may take only a part.
            rest = rest[stream.buffer.write(rest) :]
        stream.buffer.flush()
    except OSError as error:
        # Python flushes again as it exits, and would report the failure a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # Windows reports a closed pipe as an invalid argument.
        if error.errno not in (errno.EPIPE, errno.EINVAL):
            raise InputError(f"cannot write the output: {str(error.strerror).lower()}") from None
        return False
    return True


def show_report(report: Document, style: str = "table") -> bool:
    if style == "markdown":
        return write(to_markdown(report) + "\n")  # So that another report can follow in a summary.
    if is_terminal(sys.stdout):
        draw(report, lambda text: _send(text, sys.stdout))
        return True
    return write(plain_text(report))


def show_result(result: Displayed, style: str) -> None:
    if style == "json":
        show_json(result.json_document())
    else:
        show_report(result.report(), style)


def show_json(document: dict[str, Any]) -> None:
    write(json_text(document))


def show_model(model: RuleModel, style: str, *, raw: bool) -> None:
    if style in ("rules", "json"):
        write(to_text(model) if style == "rules" else to_json(model))
    elif style == "csv":
        write(rules_csv(model, raw=raw))
    else:
        show_report(rules_report(model))
