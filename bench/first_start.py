"""first_start.py LIBXGBOOST: trains a model on the GPU, and prints the time and a hash of its results."""

from __future__ import annotations

import ctypes
import hashlib
import random
import sys
import time

ROWS, COLUMNS, ROUNDS = 2000, 10, 5


def main() -> None:
    started = time.perf_counter()
    xgboost = ctypes.CDLL(sys.argv[1])
    xgboost.XGBGetLastError.restype = ctypes.c_char_p

    def call(name: str, *arguments: object) -> None:
        if getattr(xgboost, name)(*arguments):
            raise SystemExit(xgboost.XGBGetLastError().decode().splitlines()[0])

    chance, size = random.Random(1), ctypes.c_uint64
    values = (ctypes.c_float * (ROWS * COLUMNS))(*(chance.random() for _ in range(ROWS * COLUMNS)))
    data, model = ctypes.c_void_p(), ctypes.c_void_p()
    call("XGDMatrixCreateFromMat", values, size(ROWS), size(COLUMNS), ctypes.c_float(-1), ctypes.byref(data))
    call("XGDMatrixSetFloatInfo", data, b"label", (ctypes.c_float * ROWS)(*values[::COLUMNS]), size(ROWS))
    call("XGBoosterCreate", ctypes.byref(data), size(1), ctypes.byref(model))
    call("XGBoosterSetParam", model, b"device", b"cuda")
    for number in range(ROUNDS):
        call("XGBoosterUpdateOneIter", model, number, data)
    count, predictions = size(), ctypes.c_void_p()
    call("XGBoosterPredict", model, data, 0, 0, 0, ctypes.byref(count), ctypes.byref(predictions))
    digest = hashlib.sha256(ctypes.string_at(predictions, 4 * count.value)).hexdigest()
    seconds, settings = time.perf_counter() - started, ctypes.c_char_p()
    call("XGBoosterSaveJsonConfig", model, ctypes.byref(count), ctypes.byref(settings))
    if b'"device":"cuda' not in (settings.value or b""):
        raise SystemExit("XGBoost fell back to the CPU.")
    print(f"{seconds:.2f} s, predictions {digest[:16]}")


if __name__ == "__main__":
    main()
