"""One decision, whatever the form in which the modules ship."""

import json
import random

import pytest
from archives import ar_of, tar_of, zip_of
from command import run, run_json
from forge import host_object, module, shared_library
from verdicts import survey, write, write_all

BUILDS = ["sm_75 sm_80 sm_90 sm_120", "sm_80 sm_90", "sm_75 compute_75", "compute_80", "sm_75", "sm_80"]
BUILDS += ["sm_90", "sm_90a", "sm_120a", "sm_120f", "sm_100 sm_120"]
GAPS = [{}, {"kernels": "gemm"}, {"widest_modules": True}, {"gpus": "9.0"}]


def random_module(chance, number):
    kernels = [chance.choice(["gemm", "scan"]) + str(number)] * (chance.random() < 0.85)
    odd = {"kind": 0x100} if chance.random() < 0.1 else {}
    return module(chance.choice(BUILDS), kernels, "12.9", **odd)


def random_options(chance, folder):
    options = [
        "--gpu",
        ",".join(chance.sample(["7.5", "8.0", "8.7", "9.0", "12.1"], chance.choice([1, 1, 2]))),
    ]
    gaps = json.dumps([{"files": "lib*", "reason": "listed", **chance.choice(GAPS)}])
    unknown = chance.choice(["--allow", "--deny"])
    for words in (
        ["--driver", chance.choice(["11.8", "12.4", "13.0"])],
        ["--allow", "partial"],
        ["--allow", "optional"],
        [unknown, "unknown"],
        ["--deny", "jit"],
        ["--deny", "none"],
        ["--strict"],
        ["--kernel", "gemm"],
        ["--expect", write(folder, gaps.encode(), "gaps.json")],
    ):
        options += words if chance.random() < 0.3 else []
    return options


@pytest.mark.parametrize("seed", range(8))
def test_the_same_modules_give_the_same_decision_in_every_form(tmp_path, seed):
    chance = random.Random(seed)
    statuses = set()
    for _ in range(6):
        name = chance.choice(["cudnn", "mine"])
        registered = [random_module(chance, number) for number in range(chance.randint(1, 4))]
        own = [random_module(chance, 9) for _ in range(chance.choice([0, 0, 1]))]
        shared = shared_library(tmp_path / f"lib{name}.so", *registered, unregistered=own)
        objects = [*map(host_object, registered), *(host_object(unregistered=[each]) for each in own)]
        static = ar_of({f"{number}.o": data for number, data in enumerate(objects)})
        files = {shared.name: shared.read_bytes()}
        forms = [
            write(tmp_path, static, f"lib{name}_static.a"),
            write_all(tmp_path / name, files),
            write(tmp_path, tar_of({f"lib{name}_static.a": static}, "gz"), "a.tar.gz"),
            write(tmp_path, zip_of(files), "a.whl"),
        ]
        for _ in range(4):
            options = random_options(chance, tmp_path)
            expected, status = run_json("check", shared, *options)
            statuses.add(status)
            for form in forms:
                report, own_status = run_json("check", form, *options)
                assert (report["verdict"], own_status) == (expected["verdict"], status), (form, options)
    assert len(statuses) > 1


JIT_AND_MISSING = [module("compute_80", "a", "12.0"), module("sm_75", "b")]
UNKNOWN_AND_MISSING = [module("sm_90", "a"), module("sm_75", "b"), module("sm_90", "c", kind=0x100)]


@pytest.mark.parametrize(
    "modules, options, status",
    [
        (JIT_AND_MISSING, "--allow partial", 0),
        (JIT_AND_MISSING, "--allow partial --deny jit", 1),
        (JIT_AND_MISSING, "--allow partial --deny unknown", 0),
        (UNKNOWN_AND_MISSING, "--allow partial --deny jit", 0),
        (UNKNOWN_AND_MISSING, "--allow partial --deny unknown", 1),
        ([module("compute_80", "a"), module("sm_90", "c", kind=0x100)], "--allow unknown --deny jit", 1),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_deny_sees_every_condition_of_a_file(tmp_path, modules, options, status):
    assert survey(write(tmp_path, host_object(*modules)), *options.split())[2] == status


def baseline_of(folder, *arguments):
    return write(folder, run("inspect", *arguments, "--json").stdout.encode(), "baseline.json")


def test_allowing_missing_kernels_does_not_allow_a_new_jit(tmp_path):
    path = write(tmp_path, host_object(module("sm_90")), "a.o")
    words = ["check", path, "--baseline", baseline_of(tmp_path, path), "--allow"]
    path.write_bytes(host_object(*JIT_AND_MISSING))
    report, status = run_json(*words, "partial")
    assert ({loss["kind"] for loss in report["baseline"]["losses"]}, status) == ({"jit"}, 1)
    assert run(*words, "partial,jit").returncode == 0


def test_a_missing_library_stops_a_check_against_a_baseline(tmp_path):
    needed = shared_library(tmp_path / "libneeded.so")
    path = shared_library(
        tmp_path / "a.so", module("sm_90"), needs=[needed], flags=[f"-Wl,-rpath,{tmp_path}"]
    )
    words = ["check", path, "--deps", "--baseline", baseline_of(tmp_path, path, "--deps")]
    assert run(*words).returncode == 0
    needed.unlink()
    assert [run(*words, *more).returncode for more in ([], ["--deny", "unknown"])] == [2, 1]


def test_a_baseline_with_a_driver_from_before_the_gpu_loses_nothing(tmp_path):
    path = write(tmp_path, module("sm_103", toolkit="12.9"))
    supports = [{"gpu": "10.3", "verdict": "native", "oldest_driver": "12.9"}]
    stored = json.dumps({"schema": 1, "files": [{"path": str(path), "supports": supports}]})
    assert run("check", path, "--baseline", write(tmp_path, stored.encode(), "old.json")).returncode == 0


@pytest.mark.parametrize("gap", [{"files": "old.o"}, {"files": "libops.a/o*.o", "kernels": "b"}])
def test_a_gap_may_name_one_object_of_a_static_library(tmp_path, gap):
    objects = {"new.o": host_object(module("sm_90", "a")), "old.o": host_object(module("sm_75", "b"))}
    path = write(tmp_path, ar_of(objects), "libops.a")
    gaps = write(tmp_path, json.dumps([{**gap, "reason": "unused"}]).encode(), "gaps.json")
    assert survey(path) == ({"new.o": "native", "old.o": "fails"}, {}, 1)
    assert survey(path, "--expect", gaps) == ({"new.o": "native", "old.o": "expected"}, {}, 0)
