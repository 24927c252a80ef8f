"""Folders, the packages in them, and the libraries that programs load."""

import os
import subprocess

import pytest
from archives import ar_of, with_record, zip_of
from command import run, run_json
from forge import host_object, module, shared_library
from verdicts import survey, write, write_all

NEW, OLD = host_object(module("sm_90")), host_object(module("sm_70"))


def test_each_file_counts_once_under_its_own_name(tmp_path):
    root = write_all(tmp_path / "env", {"lib/libx.so.1.2": NEW, "lib/notes.txt": b"text", "weights": b"\0\1"})
    write_all(tmp_path, {"beside.so": OLD, "store/outside.so": NEW})
    os.link(root / "lib/libx.so.1.2", root / "lib/second")
    os.mkfifo(root / "fifo")
    links = {
        "lib/libx.so": "libx.so.1.2",
        "a64": "lib",
        "lib/up": "..",
        "up": "..",
        "root": "/",
        "self": "self",
    }
    for name, target in {**links, "dangling.so": "absent", "more": "../store"}.items():
        (root / name).symlink_to(target)
    assert survey(root) == ({"lib/libx.so.1.2": "native", "more/outside.so": "native"}, {}, 0)


def test_formats_are_told_by_content(tmp_path):
    write_all(
        tmp_path,
        {"a.txt": NEW, "b": zip_of({"c.py": OLD}), "libc.so": b"GROUP ( libc.so.6 )", "libcuda.so.1": b""},
    )
    assert survey(tmp_path) == ({"a.txt": "native", "b/c.py": "fails"}, {}, 1)


def test_only_damage_to_binaries_and_packages_is_an_error(tmp_path):
    cut = zip_of({"data": bytes(range(256)) * 9})[:60]
    write_all(tmp_path, {"ok.so": NEW, "cut.so": NEW[:-9], "zeroed.so.1": bytes(99), "cut.whl": cut})
    write_all(tmp_path, {"empty.so": b"", "lfs.so": b"version https://git-lfs.example/spec/v1\n"})
    write_all(tmp_path, {"sample.npz": cut, "pkg/testdata/bad.zip": cut, "mac.so": b"\xcf\xfa\xed\xfe\0\0"})
    verdicts, errors, status = survey(tmp_path)
    assert (verdicts, status) == ({"ok.so": "native"}, 2)
    assert set(errors) - {"cut.whl/data"} == {"cut.so", "cut.whl", "zeroed.so.1", "empty.so", "lfs.so"}


@pytest.mark.parametrize(
    "options, kept",
    [
        ("--include *cuda12*", ["a/libcuda12.so", "w.whl/a/libcuda12.so"]),
        ("--include b", ["b/libcuda13.so"]),
        ("--exclude a", ["b/libcuda13.so", "w.whl/c.so"]),
        ("--exclude *.whl --exclude b/*", ["a/libcuda12.so"]),
        ("--include w.whl --exclude c.so", ["w.whl/a/libcuda12.so"]),
    ],
)
def test_include_and_exclude(tmp_path, options, kept):
    wheel = zip_of({"a/libcuda12.so": NEW, "c.so": NEW})
    root = write_all(tmp_path / "a" / "b", {"a/libcuda12.so": NEW, "b/libcuda13.so": NEW, "w.whl": wheel})
    assert list(survey(root, *options.split())[0]) == kept


def test_an_include_that_matches_nothing_passes_no_gate(tmp_path):
    done = run("check", write_all(tmp_path, {"a.so": OLD}), "--gpu", "9.0", "--include", "cuda124")
    assert done.returncode == 2 and "no file matches --include 'cuda124'" in done.stderr


def environment(folder):
    site = folder / "lib" / "site-packages"
    write_all(
        site,
        with_record({f"big/ops{n}.so": OLD for n in range(200)} | {"big/triton_ops.py": b"#"}, "big-2.1"),
    )
    write_all(site, with_record({"fine/a,b.so": NEW, "fine/libs.a": ar_of({"x.o": NEW})}, "fine_lib-0.3"))
    write_all(site, with_record({"triton/compiler.py": b"#"}, "triton-3.0"))
    return write_all(folder, {"bin/tool": host_object(module("compute_80"))})


def test_files_belong_to_the_package_that_lists_them(tmp_path):
    report, _ = run_json("check", environment(tmp_path), "--gpu", "9.0")
    owners = {os.path.basename(result["path"]): result["package"] for result in report["results"]}
    assert [owners[name] for name in ("ops7.so", "a,b.so", "x.o", "tool")] == [
        "big",
        "fine_lib",
        "fine_lib",
        None,
    ]
    (note,) = report["notes"]
    assert "compiled at run time" in note and note.endswith("from big (Triton).")


def test_a_report_on_many_files_leads_with_the_answer_and_fits_a_screen(tmp_path):
    lines = run("check", environment(tmp_path), "--gpu", "h100").stdout.splitlines()
    assert lines[0] == f"{tmp_path} on H100 (9.0): fails" and len(lines) < 24
    assert "200 fail, 1 jit, 2 native" in lines[1]
    assert "    big 2.1: ops0.so, ops1.so, ops10.so and 197 more" in lines
    assert run("check", tmp_path, "--gpu", "h100", "--verbose").stdout.count(" on H100") == 204


def library(path, *modules, needs=(), flags=()):
    path.parent.mkdir(parents=True, exist_ok=True)
    return shared_library(path, *modules, needs=needs, flags=flags)


def loaded_by(program, env=None):
    report, status = run_json(
        "check", program, "--deps", "--gpu", "9.0", env={"LD_LIBRARY_PATH": "", **(env or {})}
    )
    found = [os.path.relpath(result["path"], program.parents[1]) for result in report["results"]]
    return found, [missing["name"] for missing in report["missing_libraries"]], status


@pytest.mark.parametrize(
    "tags, library_path, found, missing",
    [
        ("--disable-new-dtags", "other", ["lib/libinner.so", "lib/libouter.so"], []),
        ("--enable-new-dtags", "absent", ["lib/libouter.so"], ["libinner.so"]),
        ("--enable-new-dtags", "other", ["other/libinner.so", "other/libouter.so"], []),
    ],
)
def test_deps_searches_as_the_loader_does(tmp_path, tags, library_path, found, missing):
    for folder in "other", "lib":
        inner = library(tmp_path / folder / "libinner.so", module("sm_90"))
        outer = library(tmp_path / folder / "libouter.so", module("sm_90"), needs=[inner])
    program = library(
        tmp_path / "bin" / "app",
        needs=[outer, "-lm"],
        flags=[f"-Wl,{tags},-rpath,/absent:${{ORIGIN}}/../lib"],
    )
    env = {"LD_LIBRARY_PATH": str(tmp_path / library_path)}
    assert loaded_by(program, env) == (found, missing, 2 if missing else 0)
    traced = subprocess.run(
        ["ldd", program], env={**os.environ, **env}, capture_output=True, text=True
    ).stdout
    assert all(name in traced for name in found) and ("not found" in traced) == bool(missing)


@pytest.mark.parametrize(
    "run_path, library_path",
    [
        ("$ORIGIN/$LIB", ""),
        ("$ORIGIN/a;b", ""),
        ("$ORIGIN/$LIBS", ""),
        ("/absent", "/absent:"),
        ("/absent", "/absent;a"),
    ],
)
def test_deps_reads_a_search_path_as_the_loader_does(tmp_path, run_path, library_path):
    needed = library(tmp_path / "libx.so", module("sm_90"))
    folders = ["a", "a;b", "$LIBS", "lib64", f"lib/{os.uname().machine}-linux-gnu"]
    write_all(tmp_path, {f"{folder}/libx.so": needed.read_bytes() for folder in folders})
    program = library(tmp_path / "app", needs=[needed], flags=[f"-Wl,-rpath,{run_path}"])
    where = {"env": {"PATH": os.environ["PATH"], "LD_LIBRARY_PATH": library_path}, "cwd": tmp_path}
    traced = subprocess.run(["ldd", program], capture_output=True, text=True, **where).stdout
    (loaded,) = [line.split()[-2] for line in traced.splitlines() if "libx.so" in line]
    (result,) = run_json("check", program, "--deps", "--gpu", "9.0", **where)[0]["results"]
    assert (tmp_path / result["path"]).samefile(tmp_path / loaded)


def test_a_missing_runtime_is_reported_and_a_missing_driver_is_not(tmp_path):
    needs = [library(tmp_path / "gone" / name) for name in ("libcudart.so.99", "libcuda.so.1")]
    program = library(tmp_path / "bin" / "app", module("sm_90"), needs=needs)
    assert loaded_by(program) == (["bin/app"], ["libcudart.so.99"], 2)
    assert (
        f"Missing: {program} needs libcudart.so.99." in run("check", program, "--deps", "--gpu", "9.0").stdout
    )


def test_deps_passes_over_a_library_for_another_processor(tmp_path):
    real = library(tmp_path / "lib" / "libx.so", module("sm_90"))
    write(tmp_path, real.read_bytes()[:18] + b"\x15" + real.read_bytes()[19:], "first/libx.so")
    program = library(
        tmp_path / "bin" / "app", needs=[real], flags=["-Wl,-rpath,$ORIGIN/../first:$ORIGIN/../lib"]
    )
    assert loaded_by(program) == (["lib/libx.so"], [], 0)


def test_nor_does_an_exclude_that_matches_everything(tmp_path):
    done = run("check", write_all(tmp_path, {"a.so": OLD}), "--gpu", "9.0", "--exclude", "*")
    assert done.returncode == 2 and "leaves no file" in done.stderr


def test_a_report_names_a_package_before_nvidias_that_came_with_it(tmp_path):
    for name in [f"nvidia_lib{number}" for number in range(9)] + ["torch"]:
        write_all(tmp_path, with_record({f"{name}/lib.so": OLD}, f"{name}-1"))
    assert "(10 files)\n    torch 1: lib.so" in run("check", tmp_path, "--gpu", "9.0").stdout


def test_the_sources_of_installed_packages_are_counted_and_not_opened(tmp_path):
    names = ["site-packages/a/x.py", "site-packages/a/include/x.h", "site-packages/a/x.so", "other/x.py"]
    root = write_all(tmp_path, dict.fromkeys(names, NEW))
    assert set(survey(root)[0]) == {"site-packages/a/x.so", "other/x.py"}
    assert run_json("check", root / names[0], "--gpu", "9.0")[0]["results"]
    assert run("check", root, "--gpu", "9.0", "--include", "*.h").returncode == 0
    assert "no file matches" in run("check", root, "--gpu", "9.0", "--include", "*.hpp").stderr
