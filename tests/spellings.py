"""Random tables whose true values are known, written in every spelling and format that we read."""

import csv
import io
import random
from datetime import datetime, timedelta
from typing import NamedTuple

import pyarrow as pa
from hypothesis import strategies as st
from pyarrow import parquet

from tests.support import as_csv, in_memory

START = datetime(2024, 1, 1)
TOWNS = ["Köln", "İzmir", "ΟΔΟΣ", "new york", "Oslo", 'the "Bay"', "a;b", "北京"]


def german(text):
    return text.translate(str.maketrans(",.", ".,"))


def clock(time):
    minutes, seconds = divmod(int(time.total_seconds()), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


class Kind(NamedTuple):
    draw: object
    types: list
    spellings: dict
    """The first is how a program writes it."""
    gaps: tuple = ("", "?", "NA", "n/a")


KINDS = {
    "amount": Kind(
        lambda r: r.randrange(-400, 4000) * 1.25,
        [pa.float64(), pa.float32(), pa.string()],
        {
            "plain": repr,
            "grouped": "{:,.2f}".format,
            "german": lambda x: german(f"{x:,.2f}"),
            "money": lambda x: f"{'-' * (x < 0)}${abs(x):,.2f}",
            "accounting": lambda x: f"({-x})" if x < 0 else repr(x),
            "unit": "{} kg".format,
            "abbreviated": lambda x: f"{x / 1000}K" if x >= 1000 else repr(x),
        },
    ),
    "share": Kind(
        lambda r: r.randrange(30) / 10,
        [pa.float64(), pa.float32()],
        {"plain": repr, "german": lambda x: german(repr(x)), "percent": "{}%".format},
    ),
    "count": Kind(
        lambda r: r.randrange(24),
        [pa.int64(), pa.int8(), pa.uint16(), pa.float64()],
        {"plain": str, "padded": "{:02}".format, "float": "{:.1f}".format},
    ),
    "flag": Kind(lambda r: r.randrange(2), [pa.int64(), pa.float64()], {"plain": str}),
    "day": Kind(
        lambda r: START + timedelta(r.randrange(360)),
        [pa.timestamp("ms"), pa.date32(), pa.timestamp("us", "UTC")],
        {
            "plain": "{:%Y-%m-%d}".format,
            "day first": "{:%d/%m/%Y}".format,
            "month first": "{:%m/%d/%y}".format,
            "dotted": "{:%d.%m.%Y}".format,
            "named": "{:%d-%b-%y}".format,
        },
    ),
    "moment": Kind(
        lambda r: START + timedelta(seconds=r.randrange(30_000_000)),
        [pa.timestamp("s"), pa.timestamp("ns")],
        {
            "plain": datetime.isoformat,
            "zoned": "{}+00:00".format,
            "short zone": "{}-00".format,
            "american": "{:%m/%d/%Y %I:%M:%S %p}".format,
        },
    ),
    "wait": Kind(
        lambda r: timedelta(seconds=r.randrange(80_000)),
        [pa.duration("s"), pa.duration("ns")],
        {"plain": clock, "pandas": lambda x: f"0 days {clock(x):0>8}"},
    ),
    "town": Kind(
        lambda r: r.choice(TOWNS),
        [pa.string(), pa.large_string(), pa.dictionary(pa.int8(), pa.string())],
        {"plain": str, "padded": " {} ".format},
        ("", "?"),
    ),
    "member": Kind(
        lambda r: r.random() < 0.5,
        [pa.bool_()],
        {"plain": lambda x: str(x).lower(), "words": lambda x: "yes" if x else "no"},
        ("",),
    ),
}


class Sample(NamedTuple):
    values: dict
    """By column, with None for a gap; the last is the class."""
    seed: int

    @property
    def size(self):
        return len(self.values["class"])

    def texts(self, plain=False):
        """Each column in one of its spellings."""
        draw, columns = random.Random(self.seed), {}
        for name, values in self.values.items():
            kind = KINDS.get(name, Kind(None, [], {"plain": str}))
            spell = kind.spellings["plain" if plain else draw.choice(list(kind.spellings))]
            gap = "" if plain else draw.choice(kind.gaps)
            columns[name] = [gap if value is None else spell(value) for value in values]
        return columns

    def csv(self, plain=False):
        delimiter = "," if plain else random.Random(self.seed).choice(",;\t|")
        rows = zip(*self.texts(plain).values(), strict=True)
        return as_csv(list(self.values), rows, delimiter=delimiter)

    def records(self):
        """The cells of the CSV file, as `csv.DictReader` gives them."""
        text = self.csv()
        delimiter = next(char for char in text if char in ",;\t|")
        return list(csv.DictReader(io.StringIO(text), delimiter=delimiter))

    def arff(self):
        types = {"day": "date yyyy-MM-dd", "moment": "date", "town": "string", "class": "string"}
        types |= {"member": "{false,true}"}
        header = "".join(f"@attribute {n} {types.get(n, 'numeric')}\n" for n in self.values)
        rows = zip(*self.texts(plain=True).values(), strict=True)
        lines = [",".join(repr(c) if set(c) & set(' "') else c or "?" for c in row) for row in rows]
        return f"@relation r\n{header}@data\n" + "\n".join(lines) + "\n"

    def arrow(self, narrow=True):
        draw, columns = random.Random(self.seed), {}
        for name, values in self.values.items():
            kind = draw.choice(KINDS[name].types) if name in KINDS else pa.string()
            kind = pa.float64() if kind == pa.float32() and not narrow else kind
            columns[name] = pa.array(values).cast(kind)
        return pa.table(columns)

    def parquet(self):
        parquet.write_table(self.arrow(), stored := io.BytesIO(), row_group_size=self.size // 3)
        return stored.getvalue()

    def forms(self):
        """Functions that each give the same table afresh. ARFF has no type for a duration."""
        stored = {"csv": self.csv(plain=True), "spelled": self.csv(), "parquet": self.parquet()}
        stored |= {} if "wait" in self.values else {"arff": self.arff()}
        forms = {
            name: lambda content=content: in_memory(content) for name, content in stored.items()
        }
        return forms | {"arrow": self.arrow, "pandas": lambda: self.arrow().to_pandas()}


def sample(seed, names, size=240):
    """Each column takes part in the class, and has gaps."""
    draw = random.Random(seed)
    values = {
        name: [None if draw.random() < 0.1 else KINDS[name].draw(draw) for _ in range(size)]
        for name in names
    }
    votes = [0] * size
    for column in values.values():
        pivot = sorted({value for value in column if value is not None})
        for row, value in enumerate(column):
            votes[row] += 1 if value is None else 2 * (value >= pivot[len(pivot) // 2])
    return Sample({**values, "class": [f"k{vote % 3}" for vote in votes]}, seed)


def samples():
    names = st.lists(st.sampled_from(list(KINDS)), min_size=1, max_size=3, unique=True)
    return st.builds(sample, st.integers(0, 10**6), names)


def every_kind():
    """A fixed set, for tests that are too slow to search."""
    return [
        sample(seed, [name]) for name in KINDS for seed in range(2 * len(KINDS[name].spellings))
    ]
