import os
import shutil

import pytest
from real_environments import RealEnvironment


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    """A cache for each file of tests bounds the room that a run takes. UV_CACHE_DIR names one to keep."""
    folder = tmp_path_factory.mktemp("cache")
    yield os.environ.get("UV_CACHE_DIR", folder)
    shutil.rmtree(folder)


@pytest.fixture
def install(cache, tmp_path):
    yield lambda packages: RealEnvironment.install(tmp_path / "env", cache, packages)
    shutil.rmtree(tmp_path)
