"""The recorder comes with the command. test_wheel.py has the same for the wheel."""

from command import BUILD
from installing import output_of
from watching import assert_watches


def test_a_source_build(prefix, tmp_path):
    assert_watches(prefix / "bin/kernfit", tmp_path)


def test_the_deb(tmp_path):
    output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", "DEB", "-B", tmp_path / "out")
    output_of("dpkg-deb", "-x", *(tmp_path / "out").glob("kernfit*"), tmp_path)
    assert_watches(tmp_path / "usr/bin/kernfit", tmp_path)
