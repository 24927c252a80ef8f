"""The examples of docs/python.md, with PyTorch for CUDA 13 installed and a fake H200."""

import dataclasses
import doctest
import inspect
import re
import shutil
import sys

from command import KERNFIT, ROOT
from fake_driver import FakeMachine, h200
from forged_environments import Environment
from manual import PAGES, blocks

sys.path.insert(0, str(ROOT / "python"))
import kernfit

PAGE = "python.md"


def test_the_sessions_print_what_is_shown(tmp_path, monkeypatch):
    environment = Environment(tmp_path / ".venv")
    environment.install_torch("2.11.0", cuda=13)
    shutil.copytree(ROOT / "examples" / "demo", tmp_path / "examples" / "demo")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(environment.site)
    monkeypatch.setattr(kernfit._command, "PROGRAM", KERNFIT)
    for name, value in FakeMachine(tmp_path, [h200()]).env.items():
        monkeypatch.setenv(name, value)
    session = doctest.DocTestParser().get_doctest("".join(blocks("pycon", PAGE)), {}, PAGE, None, 0)
    assert doctest.DocTestRunner(verbose=False).run(session) == (0, PAGES[PAGE].count(">>> "))


def test_the_reference_has_each_function_with_its_result():
    rows = re.findall(r"^\| `(\w+)\(.*` \| `(\w+)` \|.*\| (.*) \|$", PAGES[PAGE], re.MULTILINE)
    assert {name for name, _, _ in rows} == {name for name in kernfit.__all__ if name.islower()}
    for name, result, attributes in rows:
        returned = inspect.signature(getattr(kernfit, name)).return_annotation
        assert returned in (result, getattr(kernfit, result))
        fields = {field.name for field in dataclasses.fields(getattr(kernfit, result))}
        assert set(re.findall(r"\w+", attributes)) <= fields
