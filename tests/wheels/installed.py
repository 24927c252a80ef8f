"""Tries an installed wheel on its own system, with nothing but Python. The machine must have no GPU."""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import kernfit

DEMO = Path(__file__).resolve().parents[2] / "examples/demo/saxpy.fatbin"

with tempfile.TemporaryDirectory() as scratch:
    archive = Path(scratch, "größe 大小.zip")
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        packed.write(DEMO, "saxpy.fatbin")
    report = kernfit.check(archive, gpu=["h100", "RTX 5090", "GTX 1080"])
    assert [result.verdict for result in report.results] == ["native", "jit", "fails"], report
    assert "größe 大小.zip" in report.results[0].path
    subprocess.run([sys.executable, "-m", "kernfit", "extract", archive, "--output", scratch], check=True)
    assert len(list(Path(scratch).glob("*.cubin"))) == 3
assert kernfit.devices().state == "no-driver"
assert kernfit.explain(209).cuda_error == 209
assert kernfit.doctor(gpu="h100").findings == []
assert any("Read 1 installed" in note for note in kernfit.check_package("pip", gpu="h100").notes)
print("The installed wheel works.")
