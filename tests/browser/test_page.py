"""The page of check --html, in Chromium."""

import shutil

import pytest
from command import run, run_json
from fleets import A100, T4, record
from forge import host_object, module
from selenium import webdriver
from selenium.webdriver import Keys
from verdicts import write

MARKUP = """<img src=x onerror="document.title='run'">&amp;"""


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    # Chromium's sandbox does not start as root. It opens only this test's files, and resolves no name.
    for argument in ("--headless", "--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        driver.set_window_size(1280, 900)
        yield driver


@pytest.fixture
def show(browser, tmp_path):
    def open_page(*arguments, **options):
        report, _ = run_json("check", *arguments, "--html", tmp_path / "page.html", **options)
        browser.get((tmp_path / "page.html").as_uri())
        return report

    yield open_page
    assert browser.get_log("browser") == []


@pytest.fixture
def files(tmp_path):
    return [
        write(tmp_path, host_object(module("sm_80 compute_80")), "portable.o"),
        write(tmp_path, host_object(module("sm_75 sm_90", "a"), module("sm_90", "b")), "uneven.o"),
    ]


def select(browser, selector):
    return browser.find_elements("css selector", selector)


def shown_reasons(browser):
    return [reason.text for reason in select(browser, ".reason") if reason.is_displayed()]


def test_each_cell_is_labelled_coloured_and_one_click_from_its_reason(browser, show, files):
    results = show(*files, "--gpu", "t4,a100,h100")["results"]
    cells = select(browser, "#grid tbody a")
    assert [cell.text for cell in cells] == ["fails", "native", "jit", "partial", "fails", "native"]
    assert len({cell.value_of_css_property("background-color") for cell in cells}) == 4
    assert shown_reasons(browser) == []
    for cell, result in zip(cells, results):
        browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", cell)
        cell.click()
        (reason,) = shown_reasons(browser)
        assert all(words in reason for words in [result["path"], f"({result['gpu']})", *result["advice"]])
    browser.find_element("link text", "Close").click()
    assert shown_reasons(browser) == []
    cells[0].send_keys(Keys.ENTER)
    assert "You would see" in shown_reasons(browser)[0]


def test_columns_stay_under_their_heads_and_the_page_fits_a_phone(browser, show, files):
    results = show(files[0], "--gpu", "all")["results"]
    heads, cells = select(browser, "#grid thead th[scope=col]")[1:], select(browser, "#grid tbody td")
    assert [head.rect["x"] for head in heads] == [cell.rect["x"] for cell in cells]
    seen = browser.execute_script(
        "return arguments[0].map((head, i) => [head.firstChild.data, arguments[1][i].textContent.trim()])",
        heads,
        cells,
    )
    assert seen[::-1] == [[result["gpu"], result["verdict"]] for result in results]
    browser.set_window_size(500, 800)
    overflow = browser.execute_script("return document.documentElement.scrollWidth - window.innerWidth")
    browser.set_window_size(1280, 900)
    assert overflow <= 0


def test_bars_are_in_proportion_to_bytes(browser, show, files):
    show(*files, "--gpu", "h100")
    stored = {}
    for file in run_json("inspect", *files)[0]["files"]:
        for target, size in file["bytes"].items():
            stored[target] = stored.get(target, 0) + size["stored"]
    targets = [head.text for head in select(browser, "#chart tbody th")]
    widths = [bar.rect["width"] for bar in select(browser, ".bar")]
    assert targets == ["sm_75", "sm_80", "sm_90", "compute_80"] and max(widths) > 300
    assert widths == pytest.approx([max(widths) * stored[t] / max(stored.values()) for t in targets], abs=2)


def test_names_stay_text(browser, show, tmp_path):
    code = host_object(module("sm_75 sm_80", ["a"]), module("sm_80", [MARKUP]))
    file = write(tmp_path, code, f"{MARKUP}/{MARKUP}")
    fleet = record(MARKUP, (MARKUP, T4[1]), A100) + record("b", state=MARKUP, cause=MARKUP)
    show(file, tmp_path / f"absent{MARKUP}", "--fleet", "-", input=fleet)
    assert select(browser, "img, script") == [] and MARKUP in browser.title
    for place in ("h1", "#summary", "#notes", "#grid thead", "#grid tbody th"):
        assert MARKUP in select(browser, place)[0].text
    assert select(browser, "#grid tbody th")[0].get_attribute("title") == str(file)
    select(browser, "#grid a.partial")[0].click()
    assert shown_reasons(browser)[0].count(MARKUP) == 4


def test_a_release_page_opens_with_its_losses(browser, show, files, tmp_path):
    (tmp_path / "last.json").write_text(run("inspect", files[0], "--json").stdout)
    show(files[1], "--baseline", tmp_path / "last.json")
    assert "Ampere (8.0): was native, now fails" in select(browser, "#summary")[0].text
