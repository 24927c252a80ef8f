"""Short ways to ask for one verdict."""

import subprocess

from command import run_json

EXIT_STATUS = {"native": 0, "jit": 0, "none": 0, "partial": 1, "fails": 1, "unknown": 2}


def check(*arguments, gpu, driver=None, **options):
    """The only result, after making sure that the summary and the exit status agree with it."""
    report, status = run_json(
        "check", *arguments, "--gpu", gpu, *(["--driver", driver] if driver else []), **options
    )
    assert report["errors"] == []
    (result,) = report["results"]
    assert (report["verdict"], status) == (result["verdict"], EXIT_STATUS[result["verdict"]])
    return result


def check_targets(targets, *arguments, **options):
    return check("--targets", targets, *arguments, **options)


def advice_of(result):
    return "\n".join(result["advice"])


def write(folder, data, name="file.bin"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def write_all(folder, files):
    for name, data in files.items():
        write(folder, data, name)
    return folder


def survey(path, *arguments, gpu="9.0", **options):
    """The verdicts and the errors, each by the path below `path`, and the exit status."""
    report, status = run_json("check", path, *arguments, "--gpu", gpu, **options)

    def below(entry):
        return entry["path"].removeprefix(str(path)).lstrip("/")

    verdicts = {
        below(result): "expected" if result["expected_gap"] else result["verdict"]
        for result in report["results"]
    }
    assert len(verdicts) == len(report["results"])
    return verdicts, {below(error): error["message"] for error in report["errors"]}, status


def piped(path):
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
        return survey("-", stdin=cat.stdout)
