"""The page's form and budget control, in a browser."""

import pytest

import rulecover
from tests.support import churn, rules

pytestmark = pytest.mark.browser
TABLE = churn(3000)
SET = """arguments[0].value = arguments[1];
arguments[0].dispatchEvent(new Event("input", {bubbles: true}))"""


def opened(driver, model, tmp_path):
    (path := tmp_path / "page.html").write_text(rulecover.export(model, "html"), encoding="utf-8")
    driver.get(path.as_uri())
    return driver


@pytest.mark.parametrize("scale", [{}, {"pdo": 20}])
def test_the_form_gives_what_predict_does(browser, tmp_path, scale):
    from selenium.webdriver.support.select import Select

    model = rulecover.learn(TABLE, algorithm="scorecard", **scale)
    fields = opened(browser, model, tmp_path).find_elements(
        "css selector", "#case-form [data-kind]"
    )
    for row in model.predict_frame(churn(25, seed=3)).to_dict("records"):
        for field, name in zip(fields, model.content.tested, strict=True):
            if field.tag_name == "select":
                Select(field).select_by_visible_text(row[name])
            else:
                browser.execute_script(SET, field, row[name] if row[name] == row[name] else "")
        decision = "flagged" if row["prediction"] == "yes" else "not flagged"
        expected = f"Score {row['score']}: a risk of {row['probability']:.1%}, {decision}."
        assert browser.find_element("id", "result").text == expected


def test_the_form_reads_dates_and_times(browser, tmp_path):
    lines = "IF weekday(at) = Sun THEN +1\nIF hour(at) >= 18 THEN +2\nIF at > 2024-03-01 THEN +4\n"
    card = rules(
        f"target y\nrisk of a\nSTART 0\n{lines}IF month(at) = Mar THEN +8\nIF t > 9:30 THEN +16"
    )
    fields = opened(browser, card, tmp_path).find_elements("css selector", "#case-form [data-kind]")
    for field, value in zip(fields, ["2024-03-31T19:00", "9:45"], strict=True):
        browser.execute_script(SET, field, value)
    assert browser.find_element("id", "result").text.startswith("Score 31:")


@pytest.mark.parametrize("algorithm", ["risk", "scorecard"])
def test_the_budget_control_works_by_keyboard(browser, tmp_path, algorithm):
    from selenium.webdriver import Keys

    model = rulecover.learn(TABLE, algorithm=algorithm)
    opened(browser, model, tmp_path).find_element("id", "share").send_keys(Keys.RIGHT * 5)
    text = browser.find_element("id", "picked").text
    assert "15% are 450 rows" in text
    assert f"{model.content.ranking().recall_at(0.15):.1%} of the real cases" in text
