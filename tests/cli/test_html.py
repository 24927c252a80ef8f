"""check --html, as far as it can be tested without a browser; tests/browser has the rest."""

import os
from html.parser import HTMLParser

import pytest
from command import run
from forge import host_object, module
from forged_environments import Environment
from verdicts import write


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(path.read_bytes().decode())

    def handle_starttag(self, tag, attributes):
        self.elements.append({"tag": tag, **dict(attributes)})

    def handle_data(self, data):
        self.text += data

    def values(self, attribute):
        return [element[attribute] for element in self.elements if attribute in element]


@pytest.fixture
def library(tmp_path):
    return write(tmp_path, host_object(module("sm_80 compute_80")), "solver.o")


def test_the_page_comes_beside_the_usual_report_and_needs_nothing_else(tmp_path, library):
    arguments = ["check", library, "--gpu", "t4,a100,h100"]
    done = run(*arguments, "--html", tmp_path / "report")
    assert (done.stdout, done.returncode) == (run(*arguments).stdout, 1)
    page = Page(tmp_path / "report")
    cells = [element for element in page.elements if element["tag"] == "a" and "class" in element]
    assert [cell["class"] for cell in cells] == ["verdict fails", "verdict native", "verdict jit"]
    assert all(cell["href"][1:] in page.values("id") for cell in cells)
    assert all(link.startswith("#") for link in page.values("href")) and page.values("src") == []
    assert "url(" not in page.text and "arch=compute_75,code=sm_75" in page.text
    assert run(*arguments, "--html", tmp_path / "report").returncode == 1


def test_names_stay_text(tmp_path, library):
    named = library.rename(tmp_path / os.fsdecode(b'"><script>&lt;\xff\x1b'))
    run("check", named, "--gpu", "t4", "--html", tmp_path / "page.html")
    page = Page(tmp_path / "page.html")
    assert "script" not in page.values("tag") and '"><script>&lt;\\xff\\x1b' in page.text


def test_unreadable_files_and_no_device_code_are_shown(tmp_path):
    plain = write(tmp_path, host_object())
    run("check", plain, tmp_path / "absent", "--gpu", "t4", "--html", tmp_path / "page.html")
    text = Page(tmp_path / "page.html").text
    assert "Device code is in 0 of" in text and f"Could not read {tmp_path}/absent" in text


def test_a_forgotten_file_name_overwrites_nothing(library):
    before = library.read_bytes()
    done = run("check", "--gpu", "t4", "--html", library, library)
    assert done.returncode == 2 and "not a web page" in done.stderr and library.read_bytes() == before


def test_a_page_that_cannot_be_written_is_an_error(tmp_path, library):
    done = run("check", library, "--gpu", "a100", "--html", tmp_path / "absent" / "page.html")
    assert done.returncode == 2 and "cannot write" in done.stderr and "native" in done.stdout


def test_doctor_writes_a_page_with_the_command_in_sight(tmp_path):
    env = Environment(tmp_path / "<env>")
    env.install_torch()
    env.install_extension("torchvision", "0.21.0", requires=["torch==2.5.0"])
    report = env.doctor()
    done = env.run("doctor", "--gpu", "A100", "--html", tmp_path / "page.html")
    page = Page(tmp_path / "page.html")
    assert done.returncode == 1 and "<env>" in page.text and "env" not in page.values("tag")
    assert page.values("class").index("verdict broken", 1) < page.values("class").index("verdict ok")
    assert report["findings"][0]["command"] in page.text


def test_slim_writes_a_chart_of_what_stays_and_goes(tmp_path):
    path = write(tmp_path, module("sm_75 sm_80 sm_86 sm_90"), "<b>.fatbin")
    done = run("slim", path, "--gpu", "h100", "--dry-run", "--html", tmp_path / "page.html")
    page = Page(tmp_path / "page.html")
    kept, dropped = (float(style[6:-1]) for style in page.values("style"))
    assert done.returncode == 0 and "<b>.fatbin" in page.text and "b" not in page.values("tag")
    assert 20 < kept < 40 and kept + dropped == pytest.approx(100, abs=0.2)
