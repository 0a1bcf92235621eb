"""Any bytes give a table, a model or a clear error; anything valid survives a round trip."""

import json
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

import rulecover
from rulecover.model.storage.json_writer import to_json
from rulecover.table.formats.labels import fold
from rulecover.table.formats.text import tidy
from tests.support import FIXTURES, LENSES, as_csv, cells, cli, in_memory, noisy_csv, read

PIECES = [
    *(bytes([byte]) for byte in b"\"',;\t\n\r %{}\\?#=<>[]:-.01e\x00\xff\xe9"),
    *b"@attribute @data date string numeric nominal IF AND THEN ELSE end column option is".split(),
    *b"in START risk reference".split(),
    *(b"1e999", b"-inf", b"nan", b"\\ud800", b"\\u0000", b"1/2/2024"),
    *(b"9999-12-31", b"9" * 400, b"null", b"true"),
]  # fmt: skip
SAMPLE_TABLES = [
    LENSES.read_bytes(),
    noisy_csv(12).encode(),
    b'a;day;c\n1,5;31/01/2024;"x"\n2;01/02/2024;y\n',
    *(path.read_bytes() for path in sorted((FIXTURES / "arff-cases").glob("[desw]*.arff"))),
]
SAMPLE_MODELS = [path.read_bytes() for path in sorted(FIXTURES.glob("format-*"))]


@st.composite
def damaged(draw, samples):
    data = draw(st.sampled_from(samples))
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(data)))
        new = b"".join(draw(st.lists(st.sampled_from(PIECES), max_size=3)))
        data = data[:at] + new + data[at + draw(st.sampled_from([0, 0, 1, 3, 9, 9999])) :]
    return data


NOISE = st.binary(max_size=60) | st.lists(st.sampled_from(PIECES), max_size=30).map(b"".join)


@given(NOISE | damaged(SAMPLE_TABLES), st.sampled_from(["learn", "describe", "evaluate"]))
def test_a_table_or_a_clear_error(data, command):
    result = cli(command, "-", "--format", "json", stdin=data)
    assert result.json if result.status == 0 else result.refused()


@given(damaged(SAMPLE_TABLES))
def test_what_can_be_learned_can_be_predicted(small_blocks, data):
    with suppress(rulecover.InputError):
        model = rulecover.learn(in_memory(data), algorithm="prism")
        try:
            assert (
                abs(rulecover.evaluate(in_memory(data), model=model).accuracy - model.accuracy)
                < 1e-9
            )
        except rulecover.InputError as error:
            raise AssertionError(error) from error


@given(NOISE | damaged(SAMPLE_MODELS), st.sampled_from(["sql", "python", "html", "markdown"]))
def test_a_model_or_a_clear_error(data, export):
    result = cli("show", "-", "--format", "rules", stdin=data)
    if result.status:
        assert result.refused()
        return
    as_json = cli("show", "-", "--format", "json", stdin=result.out)
    assert cli("show", "-", "--format", "rules", stdin=as_json.out).out == result.out
    exported = cli("export", "-", "--to", export, stdin=data)
    assert exported.status == 0 or exported.refused()


TEXT = st.text(st.characters(exclude_categories=["Cs"]), max_size=8)


@given(st.lists(TEXT, min_size=2, max_size=5, unique=True))
def test_any_arff_label_survives_reading_saving_and_loading(labels):
    def literal(text):
        return "'" + "".join(f"\\{ord(c):03o}" if c < " " or c in "'\\" else c for c in text) + "'"

    values = [literal(label) for label in labels]
    header = "".join(f"@attribute {name} {{{','.join(values)}}}\n" for name in values[:2])
    table = read("@relation r\n" + header + "@data\n" + "".join(f"{v},{v}\n" for v in values))
    assert [cells(table[name]) for name in labels[:2]] == [labels, labels]
    model = rulecover.learn(table, algorithm="prism")
    for saved in (str(model), to_json(model.content)):
        assert rulecover.load(in_memory(saved)) == model
    assert json.loads(to_json(model.content))["target"] == labels[1]


@given(
    st.lists(
        TEXT.filter(str.isprintable).map(lambda t: tidy(f"k{t}")),
        min_size=2,
        max_size=6,
        unique_by=fold,
    ),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_csv_label_survives_reading(labels, delimiter, encoding):
    text = as_csv(["first", "second"], [[label, label] for label in labels], delimiter=delimiter)
    assert cells(read(text.encode(encoding))["second"]) == labels
