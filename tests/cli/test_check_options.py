"""The command line of check: spellings, policies, exit statuses and this machine's GPUs."""

import os
import pty
import re
import subprocess
import time

import pytest
from archives import tar_of
from command import KERNFIT, run, run_json
from fake_driver import FakeMachine, gpu
from forge import elf, host_object, module
from verdicts import check_targets, write


@pytest.mark.parametrize(
    "targets",
    [
        "sm_80,sm_90,compute_90",
        "SM_80 sm_90 Compute_90",
        "8.0;9.0+PTX",
        "8.0 9.0+ptx",
        "80-real;90",
        "['sm_80', 'sm_90', 'compute_90']",
        "-gencode arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=[sm_90,compute_90]",
    ],
)
def test_spellings_of_targets(targets):
    report, _ = run_json("check", "--targets", targets, "--gpu", "7.5,a100", "--gpu", "sm_90,RTX 5090")
    assert [result["verdict"] for result in report["results"]] == ["fails", "native", "native", "jit"]


@pytest.mark.parametrize("driver", ["535.104.05", "535", "r535", "R535", "12.2", "536.23"])
def test_spellings_of_a_driver(driver):
    assert check_targets("sm_80", gpu="8.0", driver=driver)["driver"] == "12.2"


@pytest.mark.parametrize(
    "arguments, said",
    [
        ([], "needs a file"),
        (["--targets", "sm_80", "file", "--try"], "beside files excludes"),
        (["--targets", "sm_eighty", "--gpu", "8.0"], "sm_eighty"),
        (["--targets", "sm_80", "--gpu", "h1000"], "H100"),
        (["--targets", "sm_80", "--gpu", "8.0", "--driver", "new"], "new"),
        (["--targets", "sm_80", "--gpu", "8.0", "--jit", "maybe"], "force"),
        (["--targets", "sm_80", "--allow", "fails"], "partial or unknown"),
        (["--targets", "sm_80", "--compression", "rar"], "zstd, lz4 or none"),
        (["--targets", "sm_80", "--kernel", "k"], "needs a file"),
        (["file", "--toolkit", "12.4"], "describe --targets"),
        (["--targets", "8.0;9.0;12", "--gpu", "7.5"], "'12' is not a target"),
        (["file", "--driver", "535", "--driver", "570"], "--driver takes one value"),
        (["file", "--gpu"], "needs a value"),
        (["file", "--colour"], "does not take --colour"),
    ],
)
def test_a_wrong_call_gets_one_line(arguments, said):
    done = run("check", *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert said in done.stderr


FILES = {
    "none": elf([(".rodata", b"text")]),
    "jit": module("compute_80"),
    "partial": host_object(module("sm_90"), module("sm_80", "old")),
    "fails": module("sm_80"),
    "unknown": module("sm_90", kind=0x100),
    "native": module("sm_90"),
}


@pytest.mark.parametrize(
    "names, options, verdict, status",
    [
        ("none", "", "none", 0),
        ("none", "--strict", "none", 1),
        ("none native", "--strict", "native", 0),
        ("native jit", "", "jit", 0),
        ("native jit", "--deny jit", "jit", 1),
        ("jit unknown", "", "unknown", 2),
        ("unknown partial", "", "partial", 1),
        ("partial", "--allow partial", "partial", 0),
        ("partial unknown", "--allow partial", "partial", 2),
        ("partial fails", "--allow partial", "fails", 1),
        ("fails absent", "", "fails", 2),
        ("native absent", "", "unknown", 2),
    ],
)
def test_the_worst_verdict_counts(tmp_path, names, options, verdict, status):
    paths = [
        write(tmp_path, FILES[name], name) if name in FILES else tmp_path / name for name in names.split()
    ]
    report, exited = run_json("check", *paths, "--gpu", "9.0", *options.split())
    assert (report["verdict"], exited) == (verdict, status)


def test_a_kernel_that_is_nowhere_is_a_wrong_call(tmp_path):
    done = run("check", write(tmp_path, FILES["native"]), "--gpu", "9.0", "--kernel", "absent")
    assert done.returncode == 2 and "no kernel matches 'absent'" in done.stderr


def test_each_model_of_this_machines_gpus_gets_a_verdict(tmp_path):
    gpus = [gpu("NVIDIA A100", "8.0"), gpu("Tesla T4", "7.5"), gpu("NVIDIA A100", "8.0")]
    machine = FakeMachine(tmp_path, gpus, driver="535.104.05", cuda="12.2")
    report, status = run_json("check", "--targets", "sm_80", env=machine.env)
    found = {(result["gpu"], result["driver"], result["verdict"]) for result in report["results"]}
    assert (found, status) == ({("8.0", "12.2", "native"), ("7.5", "12.2", "fails")}, 1)


def test_jit_variables_count_only_for_this_machine(tmp_path):
    env = {**FakeMachine(tmp_path, [gpu("NVIDIA A100", "8.0")]).env, "CUDA_FORCE_PTX_JIT": "1"}
    assert run_json("check", "--targets", "8.0+PTX", env=env)[0]["verdict"] == "jit"
    assert run_json("check", "--targets", "8.0+PTX", "--gpu", "8.0", env=env)[0]["verdict"] == "native"


def test_with_no_gpu_it_says_why_and_shows_every_generation(tmp_path):
    text = run("check", "--targets", "8.0+PTX", env=FakeMachine(tmp_path, []).env).stdout
    assert text.startswith("This machine has no usable GPU (no-device)")
    rows = {line.split()[0]: line for line in text.splitlines()}
    assert "fails" in rows["7.5"] and "native" in rows["8.6"] and "jit" in rows["12.0"]


@pytest.mark.parametrize("no_color, coloured", [("", True), ("1", False)])
def test_colour_on_a_terminal(no_color, coloured):
    reader, terminal = pty.openpty()
    env = {**os.environ, "NO_COLOR": no_color, "TERM": "xterm"}
    subprocess.run(
        [KERNFIT, "check", "--targets", "sm_80", "--gpu", "8.0"], stdout=terminal, env=env, check=True
    )
    assert (b"\x1b[" in os.read(reader, 4096)) == coloured


def test_a_slow_scan_shows_progress_on_a_terminal_only(tmp_path):
    archive = tar_of({"a.so": FILES["native"], "b.so": bytes(1 << 20)})
    reader, terminal = pty.openpty()
    for errors in terminal, subprocess.PIPE:
        command = [KERNFIT, "check", "-", "--gpu", "9.0", "--exclude", "b.so"]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=errors
        ) as scan:
            # The write ends only once the scan is reading.
            scan.stdin.write(archive[: 1 << 19])
            time.sleep(0.5)
            assert not scan.communicate(archive[1 << 19 :])[1]
    os.set_blocking(reader, False)
    assert re.match(rb"\rReading: 1 files, 0 MiB.*\r +\r$", os.read(reader, 4096))


@pytest.mark.parametrize(
    "gpus, capabilities",
    [("(8, 6)", ["8.6"]), ("8.6 9.0+PTX", ["8.6", "9.0"]), ("7.5;RTX 4090 Laptop GPU", ["7.5", "8.9"])],
)
def test_gpus_as_pytorch_prints_them(gpus, capabilities):
    report, _ = run_json("check", "--targets", "sm_80", "--gpu", gpus)
    assert [result["gpu"] for result in report["results"]] == capabilities
