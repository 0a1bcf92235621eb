import base64
import io
import re

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from pyarrow import parquet

import rulecover
from rulecover.exports.html.wording import in_words
from rulecover.model.words import word
from tests.support import churn, cli, rules


@pytest.fixture
def page(case, tmp_path):
    data, page = tmp_path / "data.parquet", tmp_path / "page.html"
    parquet.write_table(case.table.append_column(case.model.target, [case.expected]), data)
    assert cli("export", case.path, "--to", "html", "--data", data, "-o", page).status == 0
    return page


def test_the_page_escapes_text_and_refers_to_nothing(page):
    text = page.read_text(encoding="utf-8")
    assert text.count("<script") == 1
    assert "{{ 7*7 }}" in text
    assert not any(mark in text for mark in ("<b>", "src=", "url(", "@import", str(page.parent)))
    assert all(link.startswith("#") for link in re.findall(r'href="([^"]*)', text))


def test_markdown_renders_every_rule_as_its_own_text(case):
    tokens = (
        MarkdownIt("commonmark")
        .enable("table")
        .parse(cli("export", case.path, "--to", "markdown").out)
    )
    inlines = [token.children for token in tokens if token.type == "inline"][1:]
    assert {child.type for children in inlines for child in children} == {"text"}
    shown = [
        "".join(child.content for child in children).replace("\u200b", "") for children in inlines
    ]
    assert shown[4:-3:3] == [rule.premise for rule in case.model.rules]
    assert shown[5:-3:3] == [word(rule.label) for rule in case.model.rules]


def visible(browser, part):
    rules = (
        "[...document.querySelectorAll('.rule')].filter(r => getComputedStyle(r).display != 'none')"
    )
    return browser.execute_script(f"return {rules}.map(r => r.querySelector('{part}').textContent)")


@pytest.mark.browser
def test_hostile_text_stays_text_and_the_keyboard_filters(case, page, browser):
    from selenium.webdriver import ActionChains, Keys

    browser.get(page.as_uri())
    assert browser.execute_script(
        "return [window.hacked, performance.getEntriesByType('resource')]"
    ) == [None, []]
    assert visible(browser, ".premise")[:-1] == [
        ", and ".join(
            "".join(piece.text for piece in phrase) for phrase in in_words(rule.conditions)
        )
        for rule in case.model.rules
    ]
    assert visible(browser, ".so-far")[-1] == "100.0%"
    links = len(browser.find_elements("css selector", "nav a"))
    ActionChains(browser).send_keys(Keys.TAB * (links + 2), Keys.DOWN).perform()
    assert set(visible(browser, ".label")) == {case.model.classes[0]}
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    assert not browser.find_element("id", "class").is_displayed()
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})


@pytest.mark.browser
def test_five_thousand_rules_filter_by_column(tmp_path, browser):
    from selenium.webdriver.support.select import Select

    rules = "".join(
        f"IF c{n % 50} > {n} THEN k{n % 3}  # covers 2, correct 1\n" for n in range(5000)
    )
    cli(
        "export",
        "-",
        "--to",
        "html",
        "-o",
        tmp_path / "long.html",
        stdin=f"target t\n{rules}ELSE k0\n",
    )
    browser.get((tmp_path / "long.html").as_uri())
    Select(browser.find_element("id", "column")).select_by_visible_text("c1")
    assert visible(browser, ".premise") == [f"c1 is over {n}" for n in range(1, 5000, 50)]


def words_of(page):
    return " ".join(re.sub(r"<[^>]*>", "", page.split("<main>")[1]).split())


def test_conditions_are_in_plain_words():
    text = """target t
    IF "home town" not in ["New York", b] AND c != "x y" AND 1 < n <= 2 THEN "a b"
    IF weekday(d) in [Sat, Sun] AND d >= 2024-01-01 AND n is missing THEN z
    ELSE y"""
    words = words_of(rulecover.export(rules(text), "html"))
    assert (
        "home town is not one of New York, b, and c is not x y, and n is over 1 and at most 2 a b"
        in words
    )
    assert (
        "weekday of d is one of Sat, Sun, and d is no earlier than 2024-01-01, and n is missing"
        in words
    )


@pytest.mark.parametrize("algorithm", ["risk", "scorecard", "compact"])
def test_the_first_screen_has_the_true_figures_and_says_whose_they_are(algorithm):
    training, fresh = churn(3000), churn(2000, 1)
    model = rulecover.learn(
        training,
        algorithm=algorithm,
        **({"balance": True} if algorithm == "compact" else {"cost": 4}),
    )
    for data, rows, trust in (
        (None, training, "Not a test"),
        (training, training, "Not a test"),
        (fresh, fresh, "Measured on other rows"),
    ):
        words = words_of(rulecover.export(model, "html", data=data))
        flagged, real = np.array(model.predict(rows)) == "yes", rows["churn"] == "yes"
        assert f"Flagged {flagged.sum():,} {flagged.mean():.1%} of all" in words
        assert f"{(flagged & real).sum()} of the {real.sum()} real cases" in words
        assert f"{real[flagged].mean():.1%} Picking at random: {real.mean():.1%}" in words
        assert trust in words
        assert ("✗ wrong" in words) == (data is not None)


def many_classes():
    x, y = np.random.default_rng(0).integers(260, size=(2, 40_000))
    return pd.DataFrame(
        {
            "x": x + 0.25,
            "y": y,
            "letter": [f"class{chr(65 + n)}" for n in (x + (y > 250) * 10) // 10 % 26],
        }
    )


BROKEN_WORDS = """
const walker = document.createTreeWalker(document.querySelector('main'), NodeFilter.SHOW_TEXT);
const broken = [];
document.querySelectorAll('details').forEach(d => d.open = true);
while (walker.nextNode()) for (const word of walker.currentNode.data.matchAll(/[\\w.,%]+/g)) {
  const range = new Range();
  range.setStart(walker.currentNode, word.index);
  range.setEnd(walker.currentNode, word.index + word[0].length);
  if (new Set([...range.getClientRects()].map(r => r.top)).size > 1) broken.push(word[0]);
}
return [broken, document.documentElement.scrollWidth <= document.documentElement.clientWidth];
"""


@pytest.mark.browser
@pytest.mark.parametrize("algorithm", ["compact", "risk", "scorecard"])
def test_no_word_or_number_breaks_on_any_screen(algorithm, browser, file):
    table = many_classes() if algorithm == "compact" else churn(40_000)
    page = rulecover.export(rulecover.learn(table, algorithm=algorithm), "html", data=table)
    browser.get(file(page, "page.html").as_uri())
    for width in (390, 800, 1280):
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        assert browser.execute_script(BROKEN_WORDS) == [[], True]
        assert (
            browser.execute_script(
                "return document.querySelector('.trust').getBoundingClientRect().bottom"
            )
            < 800
        )
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


@pytest.mark.browser
def test_paper_holds_every_column_every_heading_and_the_filter(browser, file):
    from pypdf import PdfReader
    from selenium.webdriver.support.select import Select

    def printed():
        return [
            page.extract_text()
            for page in PdfReader(io.BytesIO(base64.b64decode(browser.print_page()))).pages
        ]

    model = rulecover.learn(many_classes())
    browser.get(file(rulecover.export(model, "html"), "page.html").as_uri())
    pages = printed()
    assert len(ruled := [page for page in pages if "x is " in page]) > 1
    assert all("So far" in page for page in ruled)
    headings = "".join(re.findall(r"Predicted\s*→(.*?)Total", " ".join(pages), re.S))
    assert all(label in "".join(headings.split()) for label in model.classes)

    Select(browser.find_element("id", "class")).select_by_visible_text("classB")
    assert f"of {len(model.rules)} rules that say classB" in " ".join(printed()[0].split())
    assert not any(cell.is_displayed() for cell in browser.find_elements("css selector", ".so-far"))


@pytest.mark.browser
def test_an_empty_filter_says_so_and_can_be_cleared(browser, file):
    from selenium.webdriver.support.select import Select

    model = rules("target t\nIF a > 1 THEN x\nIF b > 1 THEN y\nELSE z")
    browser.get(file(rulecover.export(model, "html"), "page.html").as_uri())
    for name, choice in (("column", "a"), ("class", "y")):
        Select(browser.find_element("id", name)).select_by_visible_text(choice)
    assert browser.find_element("id", "shown").text == "There are no rules that test a and say y."
    browser.find_element("id", "clear").click()
    assert len(visible(browser, ".premise")) == 3


def test_markdown_fits_in_a_comment():
    rules = "".join(f"IF column{n} > {n} AND other{n} = value THEN a\n" for n in range(3000))
    text = cli("export", "-", "--to", "markdown", stdin=f"target t\n{rules}ELSE b\n").out
    assert 50_000 < len(text) < 65_536
    assert f"And {3001 - text.count('| a |'):,} more rows" in text
