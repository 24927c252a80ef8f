"""The examples of docs/environment.md and explain.md, on a fake H200 whose driver is too old for CUDA 13."""

import re

import pytest
from command import ROOT, run_json
from fake_driver import FakeMachine, h200
from forged_environments import NEUTRAL, Environment
from manual import PAGES, examples, shell_in
from verdicts import write_all

PAGE = "environment.md"
FAILING = ("kernfit doctor", "kernfit doctor --fleet nodes.csv")


@pytest.mark.parametrize("example", examples(PAGE) + examples("explain.md"))
def test_examples(example, tmp_path):
    Environment(tmp_path / ".venv").install_torch("2.11.0", cuda=13)
    files = {"report.txt": b"CUDA error 209"}
    files["nodes.csv"] = b"host,gpu,driver\nnew1,H100,580\nnew2,A100,580\nold1,V100,580\n"
    write_all(tmp_path, files)
    machine = FakeMachine(tmp_path, [h200()], driver="570.86.15", cuda="12.8")
    shell = shell_in(tmp_path, {**NEUTRAL, **machine.env, "VIRTUAL_ENV": ".venv"})
    example.check(shell, int(example.line in FAILING))


def test_every_kind_status_and_field_is_described(tmp_path):
    names = re.findall(r'"([a-z-]+)"[,}]', (ROOT / "src/doctor/diagnosis.c").read_text())
    environment = Environment(tmp_path)
    environment.install_torch(targets=None)
    report, _ = run_json("doctor", tmp_path, "--gpu", "A100")
    names += [*report, *report["setups"][0], *report["packages"][0], *report["findings"][0]]
    names += run_json("explain", "209")[0]
    text = PAGES[PAGE] + PAGES["run.md"] + PAGES["explain.md"]
    assert {name for name in names if f"`{name}`" not in text} == {"schema"}
