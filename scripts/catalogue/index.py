"""Lists and downloads the wheels of a standard package index (PEP 503 and PEP 691)."""

import hashlib
import json
import os
import re
import subprocess
import sys
import urllib.parse
import urllib.request
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

from packaging.tags import Tag
from packaging.utils import (
    InvalidSdistFilename,
    InvalidWheelFilename,
    parse_sdist_filename,
    parse_wheel_filename,
)
from packaging.version import InvalidVersion, Version

Json = dict[str, Any]

SYSTEMS = {
    "linux-x86_64": r"(many)?linux.*_x86_64",
    "linux-aarch64": r"(many)?linux.*_aarch64",
    "windows-x86_64": r"win_amd64",
    "any": r"any",
}
TIMEOUT_SECONDS = 180


@dataclass(frozen=True)
class Wheel:
    filename: str
    name: str
    version: Version
    system: str
    tags: frozenset[Tag]
    url: str
    sha256: str | None
    requires_python: str


@dataclass(frozen=True)
class Listing:
    wheels: list[Wheel]
    sources: set[Version]  # the releases that have a source distribution


class Links(HTMLParser):
    """Collects the files of an HTML page in the shape that the JSON page has."""

    def __init__(self) -> None:
        super().__init__()
        self.files: list[Json] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = dict(attrs)
        if tag == "a" and (link := values.get("href")):
            url, fragment = urllib.parse.urldefrag(link)
            filename = urllib.parse.unquote(url.rpartition("/")[2])
            file: Json = {"filename": filename, "url": url, "hashes": dict(urllib.parse.parse_qsl(fragment))}
            file |= {"yanked": "data-yanked" in values, "requires-python": values.get("data-requires-python")}
            self.files.append(file)


def default_index() -> str:
    """The index that pip would use here, which its help names."""
    command = [sys.executable, "-m", "pip", "download", "--help"]
    text = subprocess.check_output(command, text=True, env={**os.environ, "COLUMNS": "999"})
    return str(re.findall(r"--index-url.*?\(default (\S+)\)", text, re.DOTALL)[0])


def wheel_of(file: Json, page: str) -> Wheel | None:
    try:
        name, version, _, tags = parse_wheel_filename(file["filename"])
    except (InvalidWheelFilename, InvalidVersion):
        return None
    systems = [each for each, form in SYSTEMS.items() if any(re.fullmatch(form, t.platform) for t in tags)]
    if not systems or file.get("yanked"):
        return None
    url = urllib.parse.urljoin(page, file["url"])
    sha256, pythons = file["hashes"].get("sha256"), file.get("requires-python") or ""
    return Wheel(file["filename"], name, version, systems[0], tags, url, sha256, pythons)


def source_of(file: Json) -> Version | None:
    try:
        return None if file.get("yanked") else parse_sdist_filename(file["filename"])[1]
    except (InvalidSdistFilename, InvalidVersion):
        return None


def listing_of(index: str, project: str) -> Listing:
    accepted = "application/vnd.pypi.simple.v1+json, text/html;q=0.1"
    request = urllib.request.Request(f"{index.rstrip('/')}/{project}/", headers={"Accept": accepted})
    with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as page:
        text, is_json, url = page.read().decode(), "json" in page.headers.get_content_type(), page.url
    links = Links()
    if not is_json:
        links.feed(text)
    files = json.loads(text)["files"] if is_json else links.files
    wheels = [wheel for file in files if (wheel := wheel_of(file, url))]
    return Listing(wheels, {version for file in files if (version := source_of(file))})


def download(wheel: Wheel, folder: Path) -> Path:
    path, digest = folder / wheel.filename, hashlib.sha256()
    with urllib.request.urlopen(wheel.url, timeout=TIMEOUT_SECONDS) as source, path.open("wb") as file:
        while block := source.read(1 << 22):
            digest.update(block)
            file.write(block)
    if wheel.sha256 not in (None, digest.hexdigest()):
        raise OSError("its hash is not the one that the index gives")
    return path
