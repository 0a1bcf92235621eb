"""Load a model in either form, and write files so that a failure leaves the old one whole."""

import os
from pathlib import Path

from rulecover.errors import InputError
from rulecover.model.model import RuleModel
from rulecover.model.storage.json_writer import to_json
from rulecover.model.storage.text_reader import from_text
from rulecover.model.storage.text_writer import to_text
from rulecover.reading.files.blocks import read_text
from rulecover.reading.locating import Location, open_binary


def load_model(location: Location) -> RuleModel:
    with open_binary(location) as (file, name):
        text = read_text(file, name)
    if not text.strip():
        raise InputError(f"{name}: the model is empty")
    if not text.lstrip().startswith("{"):
        return from_text(text, name)
    from rulecover.model.storage.json_reader import from_json

    return from_json(text, name)


def save_model(model: RuleModel, location: Location) -> None:
    as_json = Path(location).suffix.lower() == ".json"
    write_atomically(location, to_json(model) if as_json else to_text(model))


def write_atomically(location: Location, text: str) -> None:
    try:
        if Path(location).exists() and not Path(location).is_file():
            Path(location).write_bytes(text.encode())  # A device or pipe must not be replaced.
        else:
            _replace(Path(os.path.realpath(location)), text.encode())
    except OSError as error:
        cause = str(error.strerror).lower()
        raise InputError(f"cannot write {os.fspath(location)}: {cause}") from None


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
