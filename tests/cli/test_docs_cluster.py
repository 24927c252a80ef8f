"""The examples of docs/cluster.md. Scripts stand in for the schedulers, which tests/cluster runs."""

import json

import pytest
from fake_driver import FakeMachine, h200
from fleets import A100, T4, node, node_list
from forge import host_object, module
from manual import blocks, examples, shell_in
from verdicts import write_all

TABLE, *TRANSCRIPTS = [each.values[0] for each in examples("cluster.md") if each.values[0].shown]
SLURM, SINFO, KUBERNETES = blocks("sh", "cluster.md")
STAND_INS = {
    "sinfo": 'test "$1" = -o && printf "a gpu:a100:4 ib\\nb gpu:4 t4\\n" || echo 2',
    "srun": 'shift 3; SLURMD_NODENAME=a "$@"; SLURMD_NODENAME=b CUDA_VISIBLE_DEVICES= "$@"',
    "sbatch": 'echo "$@"',
    "kubectl": 'test "$1" = get && cat nodes.json || echo "${5#--patch=}"',
}


@pytest.fixture
def shell(tmp_path):
    files = {f"bin/{name}": f"#!/bin/sh\n{script}\n".encode() for name, script in STAND_INS.items()}
    files["app"] = host_object(module("sm_80 sm_90"))
    files["fleet.csv"] = TABLE.shown.encode()
    files["nodes.json"] = node_list(node("a", A100), node("b", T4)).encode()
    write_all(tmp_path, files)
    for script in (tmp_path / "bin").iterdir():
        script.chmod(0o755)
    plain = shell_in(tmp_path, FakeMachine(tmp_path, [h200()]).env)
    return lambda line: plain(f'set -e; PATH="$PWD/bin:$PATH"\n{line}')


@pytest.mark.parametrize("number, status", [(0, 1), (1, 2)])
def test_transcripts(shell, number, status):
    assert len(TRANSCRIPTS) == 2
    TRANSCRIPTS[number].check(shell, status)


def test_a_job_is_kept_off_the_broken_node(shell):
    done = shell(SLURM)
    assert (done.stdout, done.returncode) == ("--exclude=b job.sh\n", 0)


def test_sinfo(shell):
    done = shell(SINFO)
    assert "1 can run it, 1 cannot" in done.stdout and "driver 580" in done.stdout
    assert (done.stderr, done.returncode) == ("", 1)


def test_the_patch_selects_the_node_that_passes(shell):
    done = shell(KUBERNETES)
    affinity = json.loads(done.stdout)["spec"]["template"]["spec"]["affinity"]["nodeAffinity"]
    (term,) = affinity["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"]
    selected = {each["key"]: each["values"] for each in term["matchExpressions"]}
    assert (selected["nvidia.com/gpu.compute.major"], done.returncode) == (["8"], 0)
