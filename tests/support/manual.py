"""Finds the examples on a page of the manual, and holds the command against them."""

import os
import re
import subprocess
from dataclasses import dataclass

import pytest
from command import BUILD, ROOT

PAGES = {
    page.name: page.read_text()
    for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
}


def blocks(language, page):
    return re.findall(f"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


def shell_in(folder, env=None):
    """Gives a function that runs a line in the folder, with the built command on PATH."""
    env = {**os.environ, **(env or {})}
    env["PATH"] = f"{BUILD}:{env['PATH']}"
    return lambda line: subprocess.run(
        ["sh", "-c", line], cwd=folder, env=env, capture_output=True, text=True
    )


@dataclass
class Example:
    line: str
    shown: str | None  # A command in an `sh` block shows no output.

    def check(self, shell, status):
        """A line of three dots in the manual stands for lines that it leaves out."""
        done = shell(self.line)
        printed = done.stdout + done.stderr
        if self.shown is None:
            assert done.stderr == ""
        else:
            parts = re.split(r"^ *\.\.\.\n", self.shown, flags=re.MULTILINE)
            if not re.fullmatch(r"(?:.*\n)+".join(map(re.escape, parts)), printed):
                assert printed == self.shown
        assert done.returncode == status, printed


def examples(page):
    """Every command of the page's `console` blocks, and those of its `sh` blocks that run kernfit."""
    found = [
        Example(line, shown)
        for block in blocks("console", page)
        for line, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE)
    ]
    found += [
        Example(line, None)
        for block in blocks("sh", page)
        for line in re.findall(r"^((?:.*\\\n)*.+)$", block, re.MULTILINE)
        if re.search(r"(^|\| |\$\()kernfit ", line)
    ]
    return [pytest.param(example, id=example.line[:70]) for example in found]
