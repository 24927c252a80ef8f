"""What must hold of the whole manual. Each page's examples are in a test file of its own."""

import os
import re

from command import ROOT, run
from manual import PAGES, examples


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z]+(?:-[a-z]+)*", text))


def test_each_page_with_examples_has_a_test_of_them():
    tests = "".join(
        path.read_text() for path in (ROOT / "tests").glob("*/test_*.py") if path.stem != "test_docs"
    )
    assert [page for page in PAGES if examples(page) and f'"{page}"' not in tests] == []


def options_by_command():
    commands = re.findall(r"^  ([a-z]+) ", run("--help").stdout, re.MULTILINE)
    assert {"check", "doctor", "repair"} <= set(commands)
    return {command: options_in(run(command, "--help").stdout) | {"--help"} for command in commands}


def test_every_option_in_the_manual_exists():
    known, text = options_by_command(), "\n".join(PAGES.values())
    for command, options in known.items():
        # A call ends where its code span does, or where the shell starts another command.
        calls = re.findall(rf"\bkernfit {command}\b((?:(?! -- )[^\n`|;&()])*)", text)
        assert calls and options_in(" ".join(calls)) - options == set(), command
    of_other_tools = {"--exclusive", "--gpus-per-node", "--break-system-packages"}
    alone = options_in(" ".join(re.findall(r"`(--[a-z-]+)", text)))
    assert alone.difference(of_other_tools, *known.values()) == set()


def test_each_command_takes_the_options_that_its_help_lists():
    for command in options_by_command():
        for option in re.findall(r"^  (--[a-z-]+)", run(command, "--help").stdout, re.MULTILINE):
            said = run(command, option, "--help", "--help").stderr
            assert "does not take" not in said, said


def test_every_reason_is_described():
    names = re.findall(r'{KF_REASON_\w+, "([a-z-]+)"', (ROOT / "src/advice/reasons.c").read_text())
    assert len(names) > 20 and [name for name in names if f"`{name}`" not in PAGES["json.md"]] == []


def test_links_lead_somewhere():
    links = {
        link
        for text in PAGES.values()
        for link in re.findall(r"\]\((?:docs/)?([\w-]+\.md)#?([\w-]*)\)", text)
    }
    assert {page for page, _ in links} == set(PAGES) - {"README.md"}
    for page, anchor in links:
        headings = re.findall(r"^#+ (.*)", PAGES[page], re.MULTILINE)
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
        ], page


def test_folders_use_only_those_before_them():
    order = re.findall(r"^\| `src/(\w+)` \|", PAGES["architecture.md"], re.MULTILINE)
    assert sorted(order) == sorted(os.listdir(ROOT / "src"))
    for source in (ROOT / "src").rglob("*.[ch]"):
        used = set(re.findall(r'#include "(\w+)/', source.read_text()))
        assert used <= set(order[: order.index(source.relative_to(ROOT).parts[1]) + 1]), source
