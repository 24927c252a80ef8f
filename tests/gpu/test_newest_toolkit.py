"""Files from nvcc 13.5. To ask a newer driver, put the folder of cuda-compat in LD_LIBRARY_PATH."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from command import DATA
from launch import launch
from newest_cases import assert_agrees
from real_gpu import own_arch

from runtime import record

CASES = sorted((DATA / "newest" / "cases").iterdir())


@pytest.fixture(scope="module")
def launches():
    with ThreadPoolExecutor(8) as pool:
        done = dict(zip(CASES, pool.map(lambda case: launch(case, "marker"), CASES)))
    rows = [(case.name, *row[:4]) for case, row in done.items()]
    header = ("case", "driver", "load_error", "launch_error", "mark")
    record(f"newest-{rows[0][1]}.tsv", [header, *rows])
    return done


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_verdict_is_what_the_driver_does(launches, case):
    assert_agrees(case, own_arch(), launches[case].driver, launches[case].load_error, launches[case].mark)
