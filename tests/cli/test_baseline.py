"""check --baseline, and the "supports" lists of inspect that it reads."""

import json
import os
import subprocess
import zipfile

import pytest
from command import BUILD, DATA, run, run_json
from documented import commands_of
from forge import host_object, module, ptx
from verdicts import write

WIDE, NARROW = "sm_70 sm_80 sm_90 compute_90", "sm_80 sm_90 compute_90"


def release(folder, files):
    """`files` maps a path to its targets, or to its targets and toolkit."""
    builds = {path: (build, "12.4") if isinstance(build, str) else build for path, build in files.items()}
    return [write(folder, host_object(module(t, toolkit=kit)), path) for path, (t, kit) in builds.items()]


def baseline_of(folder, *paths):
    return write(folder, run("inspect", *paths, "--json").stdout.encode(), "baseline.json")


def losses_of(report):
    return {(loss["kind"], loss["gpu"], loss["driver"]) for loss in report["baseline"]["losses"]}


@pytest.fixture
def compare(tmp_path):
    def losses(old, new, *options):
        old, new = ({"lib.o": files} if not isinstance(files, dict) else files for files in (old, new))
        baseline = baseline_of(tmp_path, *release(tmp_path / "solver-1.9", old))
        report, status = run_json(
            "check", *release(tmp_path / "solver-2.0rc1", new), "--baseline", baseline, *options
        )
        assert status == bool(losses_of(report))
        return losses_of(report)

    return losses


def test_supports_is_what_check_says_and_not_the_union_of_targets(tmp_path):
    path = write(
        tmp_path, host_object(module("sm_75 sm_80 compute_80", "a"), module("sm_80 compute_80", "b"))
    )
    supports = {entry.pop("gpu"): entry for entry in run_json("inspect", path)[0]["files"][0]["supports"]}
    assert [tuple(supports[gpu].values()) for gpu in ("7.0", "7.5", "8.6", "9.0")] == [
        ("fails", None, None),
        ("partial", "12.0", None),
        ("native", "12.0", None),
        ("jit", "12.4", None),
    ]
    checked = run_json("check", path, "--gpu", "all")[0]["results"]
    assert {r["gpu"]: r["verdict"] for r in checked} == {gpu: s["verdict"] for gpu, s in supports.items()}


@pytest.mark.parametrize(
    "old, new, options, losses",
    [
        (WIDE, WIDE, "", []),
        (NARROW, WIDE, "", []),
        ("sm_80 sm_86 sm_87", "sm_80 sm_87", "", []),
        (WIDE, NARROW, "", [("gpu", "7.0", None), ("gpu", "7.5", None)]),
        (WIDE, NARROW, "--gpu a100,h100", []),
        (WIDE, "sm_70 sm_80 sm_90", "--gpu 9.0,12.0", [("gpu", "12.0", None)]),
        ("sm_90", ("sm_90", "13.0"), "", [("driver", "9.0", "12.0")]),
        ("sm_90", ("sm_90", "13.0"), "--driver 570", [("driver", "9.0", "12.8")]),
        ("sm_90", ("sm_90", "13.0"), "--driver 580", []),
        ("sm_90", ("sm_90", "12.8"), "", []),
        ("compute_90", ("compute_90", "12.8"), "--gpu 9.0", [("driver", "9.0", "12.4")]),
        ("sm_90", "compute_90", "", [("jit", "9.0", None), ("driver", "9.0", "12.0")]),
        ("sm_90", "compute_90", "--driver 550", [("jit", "9.0", None)]),
        ("sm_90", "compute_90", "--driver 550 --allow jit", []),
    ],
)
def test_what_counts_as_a_loss(compare, old, new, options, losses):
    assert compare(old, new, *options.split()) == set(losses)


@pytest.mark.parametrize(
    "old, new",
    [
        ("libfast.so.1.9", "libfast.so.2"),
        ("x.libs/libfast-1a2b3c4d.so.12", "x.libs/libfast-ffee0011.so.13"),
        ("x/_C.cpython-311-x86_64-linux-gnu.so", "x/_C.abi3.so"),
        ("x-1.9.data/a/libslow.so.1", "x-2.0.data/a/libslow.so.2"),
        ("x/before.so", "y/after.so"),
    ],
)
def test_a_renamed_file_is_held_to_its_own_past(compare, old, new):
    others = {"b/libslow.so.1": "sm_90"}
    assert compare({old: WIDE, **others}, {new: WIDE, **others}) == set()
    assert ("gpu", "7.0", None) in compare({old: WIDE, **others}, {new: NARROW, **others})


def wheel(folder, version, targets, toolkit="12.4"):
    folder.mkdir(exist_ok=True)
    with zipfile.ZipFile(folder / f"solver-{version}-py3-none-any.whl", "w", zipfile.ZIP_DEFLATED) as archive:
        code = host_object(module(targets, toolkit=toolkit))
        archive.writestr(f"solver-{version}.data/platlib/solver/libsolver.so.{version}", code)
        archive.writestr(
            "solver/_extra.so", host_object(module("sm_75 sm_80 sm_90 compute_90", toolkit=toolkit))
        )


def documented_gate_passes(folder, heading):
    env = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"}
    status = subprocess.run(["sh", "-ec", commands_of("release.md", heading)], cwd=folder, env=env).returncode
    assert status in (0, 1)
    return status == 0


@pytest.mark.parametrize(
    "build, keeps, covers",
    [
        ([WIDE], True, True),
        ([NARROW], False, False),
        (["sm_75 " + NARROW], False, True),
        ([WIDE, "13.0"], False, False),
    ],
)
def test_the_manuals_gates_on_wheels_of_two_versions(tmp_path, build, keeps, covers):
    wheel(tmp_path / "released", "1.9", WIDE)
    wheel(tmp_path / "dist", "2.0", *build)
    assert documented_gate_passes(tmp_path, "Compare with the last release") == keeps
    assert (
        run("check", *tmp_path.glob("dist/*"), "--gpu", "7.5,8.0,9.0", "--driver", "525").returncode != covers
    )


def test_an_unpacked_folder_is_compared_with_a_wheel(tmp_path):
    wheel(tmp_path / "released", "1.9", WIDE)
    baseline = baseline_of(tmp_path, *(tmp_path / "released").iterdir())
    release(tmp_path / "site", {"solver/libsolver.so.2.0": NARROW, "solver/_extra.so": WIDE})
    losses = run_json("check", tmp_path / "site", "--baseline", baseline)[0]["baseline"]["losses"]
    assert [loss["gpu"] for loss in losses] == ["7.0", "7.5"]
    assert losses[0]["baseline_path"].endswith(".whl/solver-1.9.data/platlib/solver/libsolver.so.1.9")
    assert losses[0]["path"] == f"{tmp_path}/site/solver/libsolver.so.2.0"


def test_files_for_one_gpu_each(compare):
    builds = {f"libk_sm{number}.so": f"sm_{number}" for number in (75, 90, 100)}
    assert compare(builds, builds) == set()
    assert compare(builds, dict(list(builds.items())[1:])) == {("gpu", "7.5", None)}


def test_a_new_file_must_run_wherever_the_whole_release_did(compare):
    old = {"a.so": WIDE, "b.so": NARROW}
    assert compare(old, {**old, "c.so": NARROW}) == set()
    assert compare(old, {**old, "c.so": "sm_90 compute_90"}, "--gpu", "7.0,8.0") == {("gpu", "8.0", None)}


def test_a_removed_file_is_a_loss_where_nothing_else_runs(compare):
    assert compare({"a.so": WIDE, "b.so": NARROW}, {"a.so": WIDE}) == set()
    assert compare({"a.so": WIDE, "b.so": NARROW}, {"b.so": NARROW}, "--gpu", "7.0") == {("gpu", "7.0", None)}


def test_alternative_builds_keep_the_drivers_of_the_oldest(compare):
    builds = {
        f"libbitsandbytes_cuda{kit.replace('.', '')}.so": ("sm_90", kit) for kit in ("11.8", "12.4", "13.0")
    }
    oldest, middle, newest = ({name: build} for name, build in builds.items())
    assert compare(oldest | middle, builds) == set()
    assert compare(builds, oldest | newest) == set()
    assert compare(builds, middle | newest) == {("driver", "9.0", "11.8")}


def test_an_expected_gap_accepts_a_loss(compare, tmp_path):
    gaps = write(tmp_path, b'[{"files": "lib.o", "gpus": ["7.0", "7.5"], "reason": "dropped in 2.0"}]')
    assert compare(WIDE, NARROW, "--expect", gaps) == set()


def test_a_build_without_device_code_loses_everything(tmp_path):
    baseline = baseline_of(tmp_path, *release(tmp_path, {"lib.o": "sm_90"}))
    done = run("check", write(tmp_path, host_object(), "lib.o"), "--baseline", baseline)
    assert done.returncode == 1 and "(9.0): was native, now none, since no device code is left" in done.stdout
    done = run("check", tmp_path / "absent", "--baseline", baseline)
    assert done.returncode == 2 and "not all could be compared" in done.stdout


def test_doubt_is_not_a_pass(tmp_path):
    baseline = baseline_of(tmp_path, write(tmp_path, module("sm_80 sm_87")))
    arguments = ["check", write(tmp_path, module("sm_80")), "--baseline", baseline]
    report, status = run_json(*arguments)
    assert (losses_of(report), status) == ({("unknown", "8.7", None)}, 2)
    assert run(*arguments, "--allow", "unknown").returncode == 1


def test_every_recorded_case_passes_against_itself(tmp_path):
    cases = sorted((DATA / "driver-truth" / "cases").iterdir())
    cases = [file["path"] for file in run_json("inspect", *cases)[0]["files"]]
    report, status = run_json("check", *cases, "--baseline", baseline_of(tmp_path, *cases))
    assert len(cases) > 200 and (report["baseline"]["losses"], report["baseline"]["gone"], status) == (
        [],
        [],
        0,
    )


def test_embedded_ptx_is_compared_only_if_the_baseline_covers_it(tmp_path):
    (library,) = release(tmp_path, {"libsolver.so.1": WIDE})
    embedded = write(tmp_path, host_object(data=ptx("compute_70") + b"\0"), "libgraph.so")
    done = run("check", library, embedded, "--baseline", DATA / "stored" / "baseline-schema-1.json")
    assert done.returncode == 0 and "Make the baseline again" in done.stdout
    done = run("check", library, embedded, "--baseline", baseline_of(tmp_path, library))
    assert done.returncode == 1 and "now jit, in libgraph.so (new)" in done.stdout


def test_text_in_an_unchanged_file_is_no_loss_against_a_baseline_that_did_not_see_it(tmp_path):
    text = ptx("compute_70", toolkit="12.8") + b"\0"
    library = write(tmp_path, host_object(module(WIDE), data=text), "libsolver.so.1")
    for baseline in DATA / "stored" / "baseline-schema-1.json", baseline_of(tmp_path, library):
        done = run("check", library, "--baseline", baseline)
        assert done.returncode == 0, done.stdout


def test_a_baseline_of_schema_1_still_opens(tmp_path):
    stored = DATA / "stored" / "baseline-schema-1.json"
    assert run("check", *release(tmp_path, {"libsolver.so.2": WIDE}), "--baseline", stored).returncode == 0
    done = run("check", *release(tmp_path, {"libsolver.so.2": NARROW}), "--baseline", stored)
    assert done.returncode == 1 and "Volta (7.0): was native, now fails, in libsolver.so.2" in done.stdout


def file_with(**changes):
    return {
        "files": [
            {"path": "a", "supports": [{"gpu": "9.0", "verdict": "jit", "oldest_driver": None, **changes}]}
        ]
    }


@pytest.mark.parametrize(
    "content, words",
    [
        ({"schema": 2, "files": "of another shape"}, "a newer kernfit wrote this in schema 2"),
        ({"schema": 1, "results": []}, "not a baseline"),
        ({"schema": 1, "files": []}, "nothing to compare"),
        ({"files": [{"path": "a"}]}, 'file 1: it lacks "path" or "supports"'),
        (file_with(verdict="great"), "'great' is not a verdict"),
        (file_with(gpu=9), "is damaged"),
        (file_with(oldest_driver=12.4), "is not a CUDA version"),
    ],
)
def test_a_wrong_baseline_is_refused(tmp_path, content, words):
    done = run("check", "--targets", "sm_90", "--baseline", write(tmp_path, json.dumps(content).encode()))
    assert (done.returncode, done.stdout) == (2, "") and words in done.stderr


@pytest.mark.parametrize("pattern", ["lib/kernel{}.o", "lib/{}/kernel.o", "{0}/lib/kernel{0}.o"])
def test_each_of_many_files_with_like_names_is_held_to_its_own_promise(compare, pattern):
    files = {pattern.format(number): WIDE if number % 2 else NARROW for number in range(150)}
    assert compare(files, files) == set()
    swapped = {**files, pattern.format(76): WIDE, pattern.format(77): NARROW}
    assert {gpu for _, gpu, _ in compare(files, swapped)} == {"7.0", "7.5"}
