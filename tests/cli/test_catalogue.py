"""The built-in catalogue, and the script that makes it, on an index of stand-ins."""

import functools
import http.server
import subprocess
import sys
import threading
import zipfile

from command import KERNFIT, ROOT, run, run_json
from forged_environments import library

BUILT_IN = ROOT / "data/catalogue.tsv"


def test_each_row_can_be_read():
    done = run("pick", "torch", "--gpu=A100", "--python-version=3.12", env={"KERNFIT_DATA": str(BUILT_IN)})
    assert (done.returncode, done.stderr) == (0, "") and "://" not in BUILT_IN.read_text()


def publish(folder, version, libraries):
    with zipfile.ZipFile(folder / f"torch-{version}-cp312-cp312-manylinux_2_28_x86_64.whl", "w") as wheel:
        wheel.writestr(
            f"torch-{version}.dist-info/METADATA", "Requires-Dist: triton==3; os_name == 'posix'\n"
        )
        for name, targets in libraries.items():
            wheel.writestr(f"torch/lib/{name}", library(name, targets, data=bytes(len(targets))))


def test_the_script_reads_each_last_patch_once(tmp_path):
    folder, catalogue, asked = tmp_path / "simple/torch", tmp_path / "catalogue.tsv", []
    folder.mkdir(parents=True)
    publish(folder, "2.30.0", {"libtorch_cuda.so": "sm_60"})
    publish(
        folder, "2.30.1", {"libtorch_cuda.so": "sm_70 sm_80 sm_90", "libtorch_cuda_linalg.so": "sm_60 sm_80"}
    )

    class Index(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Index, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        script = [
            sys.executable,
            "-B",
            ROOT / "scripts/catalogue/refresh.py",
            "torch",
            f"--kernfit={KERNFIT}",
        ]
        script += [f"--catalogue={catalogue}", f"--index=http://127.0.0.1:{server.server_port}/simple"]
        statuses = [subprocess.run(script, check=False).returncode for _ in range(2)]
        fetched = sum(path.endswith(".whl") for path in asked)
        shipped = (ROOT / "data/catalogue.tsv").read_text()
        (tmp_path / "whole.tsv").write_text(shipped)
        subprocess.run([*script, f"--catalogue={tmp_path}/whole.tsv"], check=True)
        server.shutdown()
    of_others = {line for line in shipped.splitlines() if line.startswith("torchvision\t")}
    assert of_others and of_others <= set((tmp_path / "whole.tsv").read_text().splitlines())
    assert statuses == [0, 0] and fetched == 1
    assert catalogue.read_text().endswith("\ttriton==3\n")

    def status(version, gpu):
        env = {"KERNFIT_DATA": str(catalogue)}
        return run_json("doctor", "-", "--gpu", gpu, input=f"torch=={version}", env=env)[0]["packages"][0][
            "status"
        ]

    # The main file lacks 6.0, though the wheel has some code for it.
    assert [status("2.30.1", gpu) for gpu in ("6.0", "8.0", "9.0")] == ["broken", "ok", "broken"]
    assert status("2.30.0", "6.0") == "unknown"
