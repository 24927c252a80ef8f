"""The manual's commands and examples, run as they stand."""

import os
import re
import shutil

import pytest
from archives import docker_of, with_record, zip_of
from command import ROOT, run
from fake_driver import FakeMachine, h200
from fleets import record
from forge import host_object, module
from manual import PAGES, shell_in
from verdicts import write_all

LIBRARY = host_object(module("sm_75 sm_80 sm_90 compute_90", "_Z4gemmIfEvPT_"))


def blocks(language):
    return [
        pytest.param(block, id=f"{name}-{number}")
        for name, text in PAGES.items()
        for number, block in enumerate(re.findall(f"```{language}\n(.*?)```", text, re.DOTALL))
    ]


@pytest.fixture
def shell(tmp_path):
    """Runs a line among the files that the manual speaks of, on a machine with a fake H200."""
    wheel = zip_of(with_record({"solver/libsolver.so": LIBRARY}))
    files = dict.fromkeys(("libsolver.so", "app", ".venv/lib/libsolver.so"), LIBRARY)
    files |= {
        "dist/solver-2.whl": wheel,
        "released/solver-1.whl": wheel,
        "image.tar": docker_of({"a.so": LIBRARY}),
    }
    files["fleet.txt"] = files["nodes.jsonl"] = record("gpu01", ("NVIDIA H200", "9.0")).encode()
    write_all(tmp_path, files)
    shutil.copytree(ROOT / "examples" / "demo", tmp_path / "examples" / "demo")
    return shell_in(tmp_path, FakeMachine(tmp_path, [h200()]).env)


@pytest.mark.parametrize(
    "block",
    [
        block
        for block in blocks("sh")
        if block.values[0].startswith("kernfit ") and not block.id.startswith(("release", "environment"))
    ],
)
def test_commands_run(shell, block):
    for line in block.splitlines():
        done = shell(line)
        assert done.returncode in (0, 1) and done.stderr == "", line


@pytest.mark.parametrize(
    "block",
    [
        block
        for block in blocks("console")
        if "saxpy" in block.values[0] or block.id.startswith("flags")
    ],
)
def test_transcripts_are_what_is_printed(shell, block):
    line, shown = re.match(r"\$ ([^\n]*)\n(.*?)(?:^\$|\Z)", block, re.DOTALL | re.MULTILINE).groups()
    done = shell(line)
    assert done.stdout + done.stderr == shown


def test_every_option_in_the_manual_exists():
    known = "".join(
        run(command, "--help").stdout for command in ("check", "inspect", "extract", "devices", "flags")
    )
    text = "".join(PAGES[name] for name in ("command.md", "inputs.md", "json.md", "release.md", "rules.md"))
    others = {"--help", "--concat", "--enable", "--offload"}  # The last three are compilers'.
    assert {option for option in re.findall(r"(?<![\w-])--[a-z]+", text) if option not in known} <= others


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
    for source in (ROOT / "src").glob("*/*"):
        used = set(re.findall(r'#include "(\w+)/', source.read_text()))
        assert used <= set(order[: order.index(source.parent.name) + 1]), source
