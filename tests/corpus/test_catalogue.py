"""The catalogue, held against the real wheels that its rows stand for, and against their projects' claims."""

import pytest
from claims import CLAIMS, claimed, remaining
from command import ROOT, run_json
from registries import fetch

ROWS = {
    tuple(cells[:3]): cells
    for line in (ROOT / "data/catalogue.tsv").read_text().splitlines()
    if len(cells := line.split("\t")) > 9
}
GPUS = "5.2 6.1 7.0 7.5 8.0 8.6 8.9 9.0 10.0 12.0"
AMD_GPUS = "gfx803 gfx90a gfx942 gfx1030 gfx1100 gfx1201"
RUNS = ("native", "jit")


def row_of(file):
    name, version, *_, platform = file.removesuffix(".whl").split("-")
    systems = {"any": "any", "win_amd64": "windows-x86_64", "aarch64": "linux-aarch64"}
    system = next((systems[each] for each in systems if platform.endswith(each)), "linux-x86_64")
    return ROWS[name.replace("_", "-").lower(), version, system]


def results_of_row(row, gpus):
    """As the command reaches them, without the GPUs that the row has doubts about."""
    cuda, flags, targets, doubts = row[6:10]
    options = [f"--toolkit={cuda}"] * (cuda != "-") + ["--compression=zstd"] * ("zstd" in flags)
    report, _ = run_json("check", f"--targets={targets}", "--gpu", ",".join(gpus), *options)
    doubted = {word.partition("<")[0] for word in doubts.split()}
    return {each["gpu"]: each for each in report["results"] if not {each["gpu"], "*"} & doubted}


@pytest.mark.parametrize("file", [file for file in CLAIMS if file.endswith(".whl")])
def test_a_row_says_what_its_wheel_does(file):
    row = row_of(file)
    assert row[3] == "measured"
    if row[8] == "-":
        assert run_json("inspect", fetch(file))[0]["files"] == []
        return
    gpus = GPUS.split() * (row[6] != "-") + AMD_GPUS.split() * ("gfx" in row[8]) or GPUS.split()
    claims = claimed(CLAIMS[file]) | remaining(CLAIMS[file])
    results = run_json("check", fetch(file), "--gpu", ",".join(gpus))[0]["results"]
    for gpu, foretold in results_of_row(row, gpus).items():
        counted = [each for each in results if each["gpu"] == gpu and not each["expected_gap"]]
        failing = [each for each in counted if each["verdict"] not in (*RUNS, "none")]
        drivers = [float(each["oldest_driver"] or 0) for each in counted if each["verdict"] in RUNS]
        if foretold["verdict"] in RUNS:
            assert all(each["optional"] for each in failing) and claims.get(gpu) != "fails", gpu
            assert float(foretold["oldest_driver"] or 0) == max(drivers), gpu
        elif foretold["verdict"] == "fails":
            assert failing and claims.get(gpu) != "runs", gpu
