"""Each input row with its prediction, rule and confidence: as CSV, JSON lines or a grid."""

import json
from collections.abc import Iterator

from rulecover.applying.application import Application
from rulecover.reading.cells.joining import csv_cell, escaped, is_harmless, join_rows
from rulecover.reading.cells.text import Cells, TextCells
from rulecover.reading.source import Source
from rulecover.reports.drawing.document import Grid
from rulecover.rules.rulelist import RuleList

_json = json.JSONEncoder(ensure_ascii=False).encode


def csv_chunks(application: Application, *, raw: bool) -> Iterator[bytes]:
    source = application.source
    gap = _gap(source)

    def escape(text: str | None) -> str:
        return gap if text is None else csv_cell(text, raw=raw)

    header = ",".join(map(escape, _header(source))).encode() + b"\n"
    endings: list[str | None] = [
        f"{escape(label)},{number},{'' if confidence is None else confidence}\n"
        for label, number, confidence in _outcomes(application.model)
    ]
    for batch in application:
        columns = [
            cells if is_harmless(cells) else escaped(cells, escape) for cells in batch.chunk.cells
        ]
        # The header waits for the first rows, so that an early error leaves no output.
        yield header + join_rows([*columns, TextCells(endings, batch.fired)], len(batch.fired), ",")
        header = b""
    yield header


def json_chunks(application: Application) -> Iterator[bytes]:
    source = application.source
    *own, label_key, rule_key, confidence_key = map(
        _json, [*source.position, *_added_names(source)]
    )
    endings: list[str | None] = [
        f"{label_key}: {_json(label)}, {rule_key}: {_json(number)}, "
        f"{confidence_key}: {_json(confidence)}}}\n"
        for label, number, confidence in _outcomes(application.model)
    ]
    for batch in application:
        parts: list[Cells | str] = ["{"]
        for key, cells in zip(own, batch.chunk.cells, strict=True):
            if is_harmless(cells):
                parts += [f'{key}: "', cells, '", ']
            else:
                parts += [f"{key}: ", escaped(cells, _json), ", "]
        yield join_rows([*parts, TextCells(endings, batch.fired)], len(batch.fired))


def grids(application: Application) -> Iterator[Grid]:
    """A grid for each chunk of the input, so that this format streams too."""
    source = application.source
    gap = _gap(source)
    outcomes = [
        (_one_line(label), str(number), "" if confidence is None else f"{confidence:.3f}")
        for label, number, confidence in _outcomes(application.model)
    ]
    titles = [_one_line(name) for name in _header(source)]
    for batch in application:
        columns = [
            cells.distinct().mapped(lambda text: gap if text is None else _one_line(text)).to_list()
            for cells in batch.chunk.cells
        ]
        added = zip(*map(outcomes.__getitem__, batch.fired.tolist()), strict=True)
        rows = list(zip(*columns, *added, strict=True))
        yield Grid(titles, "=" * (len(titles) - 2) + ">>", rows)


def _one_line(text: str) -> str:
    return text if text.isprintable() else repr(text)[1:-1]


def _gap(source: Source) -> str:
    return "?" if source.verbatim else ""


def _header(source: Source) -> list[str]:
    return ["" if field.unnamed else field.name for field in source.fields] + _added_names(source)


def _added_names(source: Source) -> list[str]:
    """The input may have these columns already, as the output of another model does."""
    names = stems = ["prediction", "rule", "confidence"]
    copy = 1
    while any(name in source.position for name in names):
        copy += 1
        names = [f"{stem}_{copy}" for stem in stems]
    if copy > 1:
        source.notes.append(f"the input has such columns already, so added {', '.join(names)}")
    return names


def _outcomes(model: RuleList) -> list[tuple[str, int | str, float | None]]:
    confidences = map(model.confidence, model.with_default)
    return [
        (rule.label, model.number(position), confidence and round(confidence, 6))
        for position, (rule, confidence) in enumerate(
            zip(model.with_default, confidences, strict=True)
        )
    ]
