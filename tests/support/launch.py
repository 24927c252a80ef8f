"""Launches a kernel through the driver, in a process of its own because a trap ends the context."""

import ctypes
import json
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

Launch = namedtuple("Launch", "driver load_error launch_error mark printed")


def launch(file, kernel):
    """The kernel takes a pointer to an int, which starts as 0 and becomes the mark."""
    command = [sys.executable, __file__, file, kernel]
    *printed, answer = subprocess.check_output(command, text=True, timeout=60).splitlines()
    return Launch(*json.loads(answer), "\n".join(printed))


def main(file, kernel):
    cuda = ctypes.CDLL("libcuda.so.1")
    context, module, function, address = (ctypes.c_void_p() for _ in range(4))
    version, mark, size = ctypes.c_int(), ctypes.c_int(), ctypes.c_size_t(4)
    at = ctypes.byref
    assert cuda.cuInit(0) == cuda.cuDriverGetVersion(at(version)) == 0
    assert cuda.cuDevicePrimaryCtxRetain(at(context), 0) == cuda.cuCtxSetCurrent(context) == 0
    assert cuda.cuMemAlloc_v2(at(address), size) == cuda.cuMemcpyHtoD_v2(address, at(mark), size) == 0
    load_error = cuda.cuModuleLoadData(at(module), Path(file).read_bytes()) or cuda.cuModuleGetFunction(
        at(function), module, kernel.encode()
    )
    parameters = (ctypes.c_void_p * 2)(ctypes.addressof(address), ctypes.addressof(mark))
    launch_error = 0
    if not load_error:
        launch_error = (
            cuda.cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, None, parameters, None)
            or cuda.cuCtxSynchronize()
            or cuda.cuMemcpyDtoH_v2(at(mark), address, size)
        )
    ctypes.CDLL(None).fflush(None)
    driver = f"{version.value // 1000}.{version.value % 1000 // 10}"
    print(json.dumps([driver, load_error, launch_error, mark.value]))


if __name__ == "__main__":
    main(*sys.argv[1:])
