"""What the tests of broken machines share."""

import ctypes
import os
from pathlib import Path

from command import run_json

TOOLKIT_STUB = Path("/usr/local/cuda/lib64/stubs/libcuda.so")
NO_DRIVER = {"libcuda": False, "nvml": False, "kernel_module": False}
NO_MODULE = {"kernel_module": False, "faults": {"nvmlInit_v2": 9, "cuInit": 100}}


def expect(machine, state, cause, fix, env=None, **options):
    """Both probes must tell the same story."""
    for probe in (["--quick"], []):
        report, status = run_json("devices", *probe, env={**machine.env, **(env or {})}, **options)
        assert (report["state"], status) == (state, 1)
        assert cause in report["cause"] and fix in report["fix"]
    return report


def obey_file_modes():
    """Root passes every permission check unless it gives up CAP_DAC_OVERRIDE."""
    drop_capability, dac_override = 24, 1
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).prctl(drop_capability, dac_override, 0, 0, 0) == 0
