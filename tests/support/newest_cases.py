"""Holds a verdict on a file of tests/data/newest against what a driver did with it."""

from verdicts import check

NO_COMPILER_LIBRARY = 221


def assert_agrees(case, gpu, driver, load_error, mark):
    result = check(case, gpu=gpu, driver=driver)
    if result["verdict"] == "unknown":
        assert result["reason"] in ("tile-unknown", "concat-unknown", "needs-link")
        return
    # A verdict takes the driver to be whole, and conda's cuda-compat lacks the Tile IR compiler.
    excused = case.name.startswith("tile") and load_error == NO_COMPILER_LIBRARY
    assert (result["cuda_error"] or 0) == (0 if excused else load_error)
    if case.name.startswith("concat") and not load_error:
        assert result["verdict"] == ("native" if mark == int(gpu) else "jit")
