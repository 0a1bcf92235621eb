"""Load a model in either form, and write files so that a failure leaves the old one whole."""

import codecs
import os
import re
from pathlib import Path

from rulecover.errors import InputError
from rulecover.model.model import RuleModel
from rulecover.model.storage.json_writer import to_json
from rulecover.model.storage.text_writer import to_text
from rulecover.reading.files.blocks import read_text
from rulecover.reading.locating import Location, open_binary
lazy from rulecover.model.storage.json_reader import from_json
lazy from rulecover.model.storage.text_reader import from_text

_DATA_SUFFIXES = {
    "csv", "tsv", "tab", "psv", "arff", "dat", "data", "jsonl", "ndjson", "parquet", "pq", "arrow",
    "feather", "ipc", "orc", "avro", "xlsx", "xlsm", "xlsb", "xls", "ods", "db", "sqlite",
    "sqlite3", "duckdb", "ddb", "wal", "gz", "bz2", "xz", "zst", "zip",
}  # fmt: skip
_DATA_START = re.compile(
    rb"PAR1|ARROW1|PK\x03\x04|\x1f\x8b|BZh[1-9]|[^\0]*+\0"  # No text that we write holds a NUL.
    rb"|(?:\s++|%[^\r\n]*+)*+@(?i:relation)"
    rb"|\s*\[\s*[{\[]|\s*\{[^\n]*\}\s*\n\s*\{"  # A JSON array, or JSON Lines.
)
_MODEL_START = re.compile(rb'#\s*rulecover \d|\{\s*"rulecover"')


def load_model(location: Location) -> RuleModel:
    with open_binary(location) as (file, name):
        text = read_text(file, name)
    if not text.strip():
        raise InputError(f"{name}: the model is empty")
    if not text.lstrip().startswith("{"):
        return from_text(text, name)
    return from_json(text, name)


def save_model(model: RuleModel, location: Location) -> None:
    as_json = Path(location).suffix.lower() == ".json"
    write_atomically(location, to_json(model) if as_json else to_text(model))


def write_atomically(location: Location, text: str) -> None:
    try:
        if Path(location).exists() and not Path(location).is_file():
            Path(location).write_bytes(text.encode())  # A device or pipe must not be replaced.
        else:
            refuse_replacing_data(location)
            _replace(Path(os.path.realpath(location)), text.encode())
    except OSError as error:
        cause = str(error.strerror).lower()
        raise InputError(f"cannot write {os.fspath(location)}: {cause}") from None


def refuse_replacing_data(location: Location) -> None:
    """Refuse to write over a table or a database, since a query can read a file by any name."""
    if not (path := Path(os.path.realpath(location))).is_file():
        return
    with path.open("rb") as file:
        head = file.read(1 << 16).removeprefix(codecs.BOM_UTF8)
    if _MODEL_START.match(head.replace(b"\0", b"").lstrip(b"\xff\xfe")):  # Even in UTF-16.
        return
    suffixes = {name.suffix[1:].lower() for name in (path, Path(location))}
    if suffixes & _DATA_SUFFIXES or _DATA_START.match(head) or _is_delimited(head):
        raise InputError(
            f"cannot write {os.fspath(location)}: it is a table or a database; choose another name"
        )


def _is_delimited(head: bytes) -> bool:
    """Tell whether the first lines all have as many cells, as those of a CSV file do."""
    lines = re.sub(rb'"[^"]*"', b"", head).splitlines()[:5]
    counts = ({line.count(mark) for line in lines} for mark in b",;\t|")
    return len(lines) > 1 and any(len(own) == 1 and own != {0} for own in counts)


def _replace(path: Path, content: bytes) -> None:
    draft = path.with_name(f".rulecover-{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if path.exists():
                path.open("ab").close()  # Respect a file that is read-only.
                draft.chmod(path.stat().st_mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
