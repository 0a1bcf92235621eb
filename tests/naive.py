"""PRISM and threshold covering straight from the pseudocode: slow, and easy to believe.

A row is a dict, with None for a gap and its class under "class". A test is (column, operator,
value), where a threshold is the highest training value on its low side.
"""

import math
from fractions import Fraction


def passes(row, test):
    name, operator, value = test
    cell = row[name]
    if operator in ("is missing", "is known"):
        return (cell is None) == (operator == "is missing")
    if cell is None:
        return False
    if operator in ("=", "!="):
        return (cell == value) == (operator == "=")
    if operator in ("in", "not in"):
        return (cell in value) == (operator == "in")
    return {"<": cell < value, "<=": cell <= value, ">": cell > value, ">=": cell >= value}[
        operator
    ]


def covered(rows, rule):
    return [row for row in rows if all(passes(row, test) for test in rule)]


def all_tests(rows):
    tests = []
    for name in [name for name in rows[0] if name != "class"]:
        values = sorted({row[name] for row in rows} - {None})
        numeric = bool(values) and not isinstance(values[0], str)
        for operator in ("<=", ">") if numeric else ("=",):
            tests += [(name, operator, value) for value in (values[:-1] if numeric else values)]
        if values and any(row[name] is None for row in rows):
            tests.append((name, "is missing", None))
            if numeric and len(values) == 1:
                tests.append((name, "is known", None))
    return tests


def count(rows, rule, label):
    hits = covered(rows, rule)
    return sum(row["class"] == label for row in hits), len(hits)


def specialisations(rule, tests, rows, label):
    for test in tests:
        p, t = count(rows, [*rule, test], label)
        idle = test[1] in ("<=", ">") and t == len(covered(rows, rule))
        if p and test not in rule and not idle:
            yield [*rule, test]


def rarest_first(rows):
    labels = [row["class"] for row in rows]
    return sorted(sorted(set(labels)), key=labels.count)


def prism(rows, restore=True, max_conditions=math.inf):
    tests, rules, remaining = all_tests(rows), [], rows
    for label in rarest_first(rows):
        remaining = rows if restore else remaining
        while any(row["class"] == label for row in remaining):

            def merit(rule, remaining=remaining, label=label):
                p, t = count(remaining, rule, label)
                return Fraction(p, t), p

            rule = []
            while merit(rule)[0] < 1 and len(rule) < max_conditions:
                if not (options := list(specialisations(rule, tests, remaining, label))):
                    break
                rule = max(options, key=merit)
            if not rule:
                break
            rules.append((rule, label))
            remaining = [row for row in remaining if not covered([row], rule)]
    return rules


def threshold(rows, limit, measure, beam, seeded=False):
    everything, rules, classes = all_tests(rows), [], rarest_first(rows)
    for label in classes:
        prior = Fraction(count(rows, [], label)[0], len(rows))
        remaining = rows
        while positives := [row for row in remaining if row["class"] == label]:

            def merit(rule, remaining=remaining, label=label, prior=prior):
                p, t = count(remaining, rule, label)
                if measure == "m-estimate":
                    return (p + 2 * prior) / (t + 2), p
                return Fraction(p + 1, t + len(classes)) if measure == "laplace" else Fraction(
                    p, t
                ), p

            tests = [test for test in everything if not seeded or passes(positives[0], test)]
            best, candidates = [], [[]]
            while candidates:
                impure = [r for r in candidates if len(set(count(remaining, r, label))) > 1]
                grown = [new for r in impure for new in specialisations(r, tests, remaining, label)]
                candidates = []
                for rule in sorted(grown, key=merit, reverse=True):
                    if len(candidates) < beam and set(rule) not in map(set, candidates):
                        candidates.append(rule)
                best = max([best, *candidates], key=merit)
            if not best or merit(best)[0] < Fraction(str(limit)):
                break
            rules.append((Fraction(*count(remaining, best, label)), best, label))
            remaining = [r for r in remaining if r["class"] != label or not covered([r], best)]
    return [(rule, label) for _, rule, label in sorted(rules, key=lambda entry: -entry[0])]
