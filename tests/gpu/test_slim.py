"""Slimmed files on the driver itself: an environment, the twelve programs, and random fatbins."""

import json
import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from command import DATA, run_json
from marked_images import Packer, every_image, random_modules
from newer_programs import EXPECTED
from programs import ANSWERS, built_programs, needs_nvcc
from real_gpu import nvcc, own_arch
from tune import NVCC, toolkit_folder

from runtime import against_driver, finished, lines_of

MODES = {"default": [], "deep": ["--deep", "--compress"]}
NO_CACHE = {"CUDA_CACHE_DISABLE": "1"}


def slim(source, output, options):
    report, _ = run_json("slim", source, "--output", output, *options)
    assert report["errors"] == [] and not any(
        "did not pass" in str(file["reason"]) for file in report["files"]
    )
    return report["files"]


def run_workload(environment):
    command = [environment / "bin" / "python", Path(__file__).with_name("workload.py")]
    own_first = [*environment.glob("lib/*/site-packages/nvidia/*/lib"), os.environ.get("LD_LIBRARY_PATH", "")]
    env = {**os.environ, "LD_LIBRARY_PATH": ":".join(map(str, own_first))}
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=400)
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads(done.stdout.splitlines()[-1])


def test_an_environment_gives_the_same_bits(tmp_path):
    """KERNFIT_ENVIRONMENT names a virtual environment with PyTorch, torchvision, CuPy and JAX."""
    original = Path(os.environ.get("KERNFIT_ENVIRONMENT") or pytest.skip("KERNFIT_ENVIRONMENT is not set"))

    def slim_and_run(mode):
        files = slim(original, tmp_path / mode, MODES[mode])
        sizes = [(file["bytes_before"], os.stat(file["output"])) for file in files if file["output"]]
        print(
            f"{mode}: {len(files)} files of {sum(before for before, _ in sizes) >> 20} MiB came to",
            f"{sum(after.st_size for _, after in sizes) >> 20} MiB,",
            f"and {sum(after.st_blocks for _, after in sizes) >> 11} on disk",
        )
        return {file["path"] for file in files if file["status"] == "rewritten"}, run_workload(
            tmp_path / mode
        )

    with ThreadPoolExecutor() as pool:
        runs = {mode: pool.submit(slim_and_run, mode) for mode in MODES}
        expected = run_workload(original)["hashes"]
    print(f"{len(expected)} operations")
    for mode, future in runs.items():
        rewritten, seen = future.result()
        assert {name: result for name, result in seen["hashes"].items() if result != expected[name]} == {}, (
            mode
        )
        assert rewritten.isdisjoint(seen["libraries"])
        for name in (
            "torch_cuda",
            "cublasLt",
            "cudnn_engines_precompiled",
            "cufft",
            "cusolver",
            "cusparse",
            "nccl",
        ):
            assert {
                Path(path).is_relative_to(tmp_path / mode)
                for path in seen["libraries"]
                if f"lib{name}.so" in path
            } == {True}
    assert {name: result for name, result in expected.items() if result.startswith("failed")} == {}


@needs_nvcc
@pytest.mark.parametrize("mode", MODES)
def test_the_twelve_programs_print_the_same(tmp_path, mode):
    def compare(answer):
        original, result = built_programs() / answer["program"], tmp_path / answer["program"]
        (file,) = slim(original, result, MODES[mode])
        before, after = (lines_of(program, env=NO_CACHE) for program in (original, result))
        assert before == after and len(after) == 2
        return file["status"]

    with ThreadPoolExecutor(6) as pool:
        statuses = list(pool.map(compare, ANSWERS))
    print(f"{statuses.count('rewritten')} of {len(statuses)} were rewritten")
    assert "rewritten" in statuses


@needs_nvcc
@pytest.mark.parametrize("mode", MODES)
def test_a_static_library_still_links_and_runs(tmp_path, mode):
    sources = [DATA / "programs" / name for name in ("features.cu", "tripled.cu")]
    codes = [f"-gencode=arch=compute_{arch},code=[sm_{arch},compute_{arch}]" for arch in ("75", own_arch())]
    nvcc("-lib", "-rdc=true", "-DSEPARATE", *codes, *sources, "-o", tmp_path / "liba.a")
    (file,) = slim(tmp_path / "liba.a", tmp_path / "libb.a", MODES[mode])
    nvcc("-rdc=true", f"-arch=sm_{own_arch()}", tmp_path / "libb.a", "-o", tmp_path / "program")
    assert file["status"] == "rewritten" and lines_of(tmp_path / "program") == EXPECTED


@needs_nvcc
def test_random_fatbins_load_the_same_image(tmp_path):
    toolkit = re.search(r"release (\d+\.\d+)", finished(NVCC, "--version").stdout)[1]
    if float(toolkit) < 13:
        pytest.skip("the images need the tools of CUDA 13")
    modules = random_modules(
        every_image(toolkit), int(os.environ.get("KERNFIT_FATBINS", 2000)), 1, int(own_arch())
    )
    (tmp_path / "original").mkdir()
    names = [
        shutil.move(path, tmp_path / "original") and path.name
        for path in Packer(tmp_path, toolkit_folder() / "bin").write(modules)
    ]
    for mode, options in MODES.items():
        # --deep would remove the files that do not load, as code files for other GPUs.
        files = slim(tmp_path / "original", tmp_path / mode, [word for word in options if word != "--deep"])
        print(
            f"{mode}: {sum(file['status'] == 'rewritten' for file in files)} of {len(files)} were rewritten"
        )

    def errors_and_marks(folder):
        return [row[2:4] for row in against_driver([tmp_path / folder / name for name in names], NO_CACHE)]

    with ThreadPoolExecutor() as pool:
        expected, *seen = pool.map(errors_and_marks, ["original", *MODES])
    assert seen == [expected] * len(MODES) and sum(error == 0 for error, _ in expected) > len(names) / 3
