import os
import shutil

import pytest
from markdown_it import MarkdownIt
from pyarrow import parquet

from rulecover.rules.words import word
from tests.support import cli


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
    assert not any(
        mark in text for mark in ("<b>", "src=", "href=", "url(", "@import", str(page.parent))
    )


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


@pytest.fixture(scope="module")
def browser():
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    quiet = ["background-networking", "component-update", "sync", "quic", "gpu"]
    for flag in ["--headless", "--no-first-run", *(f"--disable-{name}" for name in quiet)]:
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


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
    assert visible(browser, ".premise")[:-1] == [rule.premise for rule in case.model.rules]
    assert visible(browser, ".so-far")[-1] == "100.0%"
    ActionChains(browser).send_keys(Keys.TAB, Keys.TAB, Keys.DOWN).perform()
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
    assert visible(browser, ".premise") == [f"c1 > {n}" for n in range(1, 5000, 50)]


def test_markdown_fits_in_a_comment():
    rules = "".join(f"IF column{n} > {n} AND other{n} = value THEN a\n" for n in range(3000))
    text = cli("export", "-", "--to", "markdown", stdin=f"target t\n{rules}ELSE b\n").out
    assert 50_000 < len(text) < 65_536
    assert f"And {3001 - text.count('| a |'):,} more rows" in text
