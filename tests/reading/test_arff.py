import json
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rulecover
from tests.support import FIXTURES, cells, contents, read

CASES = FIXTURES / "arff-cases"
EXPECTED = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))
HEADER = "@relation r\n@attribute x numeric\n@attribute c {a,'b b','?'}\n@data\n"


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("name", EXPECTED)
def test_case(name, large, request):
    if large:
        request.getfixturevalue("small_blocks")
    expected = EXPECTED[name]
    if expected == "refuse":
        with pytest.raises(rulecover.InputError, match=name):
            rulecover.read(CASES / name)
        return
    table = rulecover.read(CASES / name)
    columns = zip(
        table.columns, expected["attributes"], zip(*expected["rows"], strict=True), strict=True
    )
    for column, attribute, values in columns:
        assert column.name == attribute["name"]
        assert column.kind == attribute["type"].replace("string", "nominal")
        assert list(column.labels) == attribute.get("values", list(column.labels))
        if column.kind == "date":
            values = [value and datetime.fromisoformat(value).timestamp() for value in values]
        assert cells(column) == list(values)
    weights = [1] * table.size if table.counts is None else table.counts.tolist()
    assert weights == expected["weights"]


ODD_LINES = [
    "% note",
    "",
    "{0 2}",
    "3,a,{2}",
    "4 a",
    '5,"b b"',
    "6 , 'b b' ",
    "7,a % why",
    "?,'?'",
    "8,?",
    "9,a,",
]


@given(
    st.lists(st.tuples(st.integers(0, 300), st.sampled_from(ODD_LINES)), max_size=4),
    st.sampled_from(["\n", "\r\n"]),
)
def test_the_fast_path_agrees_with_the_general_one(small_blocks, odd, end):
    lines = [f"{n / 8},{'a' if n % 3 else repr('b b')}" for n in range(300)]
    for at, line in odd:
        lines.insert(at, line)
    fast = read(HEADER + end.join(lines))
    general = read(HEADER + "".join(f"{line} % slow{end}" for line in lines))
    assert contents(fast) == contents(general)
    assert str(fast.counts) == str(general.counts)


@pytest.mark.parametrize("bad", ["1,zebra", "one,a", "1,a,a", ",a", "1,'a"])
def test_a_late_error_has_its_own_line_number(small_blocks, bad):
    rows = "".join(f"{n},a\n" for n in range(400))
    with pytest.raises(rulecover.InputError, match="line 406:"):
        read(f"{HEADER}% comment\n{rows}{bad}\n{rows}")


@pytest.mark.parametrize(
    ("pattern", "text", "moment"),
    [
        ("yyMMdd", "930614", "1993-06-14T00:00Z"),
        ("ss.S", "07.5", "1970-01-01T00:00:07.005Z"),
        ("HH:mm:ss", "08:30:01", "1970-01-01T08:30:01Z"),
        ("'yyyy-MM-dd kk:mm zzz'", "'2021-03-04 24:10 PST'", "2021-03-04T08:10Z"),
        ("'yyyy-LL-dd KK a X'", "'2021-03-04 00 PM +01'", "2021-03-04T11:00Z"),
        ("\"G yyyy-DDD h 'o''clock'\"", '"AD 2021-032 5 o\'clock"', "2021-02-01T05:00Z"),
        ('"EEE, d MMM yyyy h:mm a"', "'Thu, 4 Mar 2021 8:30 PM'", "2021-03-04T20:30Z"),
        (
            "\"yyyy-MM-dd'T'HH:mm:ss.SSSZ\"",
            "2021-03-04T08:30:00.250+0100",
            "2021-03-04T07:30:00.25Z",
        ),
    ],
)
def test_java_date_patterns(pattern, text, moment):
    table = read(f"@relation r\n@attribute d date {pattern}\n@data\n{text}\n")
    assert cells(table["d"]) == [datetime.fromisoformat(moment).timestamp()]


@pytest.mark.parametrize(("pattern", "letter"), [("yyyy-ww", "w"), ("YYYY-'W'ww-u", "Y")])
def test_a_pattern_letter_that_depends_on_the_locale_is_named(pattern, letter):
    with pytest.raises(rulecover.InputError, match=f"line 2: .*the letter '{letter}'"):
        read(f'@relation r\n@attribute d date "{pattern}"\n@data\n2021-09\n')


def test_keel_outputs_name_the_target():
    table = read(
        "@relation r\n@attribute c {a,b}\n@attribute x {u,v}\n@outputs c\n@data\na,u\nb,v\n"
    )
    assert rulecover.learn(table).target == "c"


def test_a_sparse_table_too_large_to_hold_is_refused():
    header = "".join(f"@attribute a{n} numeric\n" for n in range(5000))
    with pytest.raises(rulecover.InputError, match="limit"):
        read(f"@relation r\n{header}@data\n" + "{1 1}\n" * 150_000)
