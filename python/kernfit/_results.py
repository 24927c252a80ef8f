"""The command's JSON as dataclasses, field for field. Versions and capabilities are text, such as "12.4"."""

# Python 3.9 evaluates these annotations, and lacks X | None.
from dataclasses import dataclass, field
from typing import Any, Literal, Optional

Verdict = Literal["native", "jit", "partial", "fails", "unknown", "none"]


@dataclass(frozen=True)
class Answer:
    json: dict[str, Any] = field(repr=False, compare=False)  # all that the command printed


@dataclass(frozen=True)
class FileError:
    path: str
    message: str


@dataclass(frozen=True)
class MissingLibrary:
    name: str
    needed_by: str


@dataclass(frozen=True)
class Survey(Answer):
    errors: list[FileError]
    notes: list[str]
    missing_libraries: list[MissingLibrary]


@dataclass(frozen=True)
class ModuleCounts:
    native: int
    jit: int
    missing: int
    other_gpus: int
    unknown: int


@dataclass(frozen=True)
class Trial:
    loaded: int
    refused: int
    not_tried: int
    cuda_errors: list[Optional[int]]  # of each module
    failure: Optional[str]


@dataclass(frozen=True)
class Result:
    """One binary on one GPU and driver."""

    path: str
    package: Optional[str]
    gpu: str
    gpu_name: Optional[str]
    driver: Optional[str]
    driver_version: Optional[str]
    verdict: Verdict
    reason: Optional[str]
    reasons: list[str]
    cuda_error: Optional[int]
    expected_gap: Optional[str]
    oldest_driver: Optional[str]
    modules: ModuleCounts
    jit_bytes: int
    missing_kernels: list[str]
    advice: list[str]
    loads: Optional[list[Optional[int]]] = None  # with modules=True
    hosts: Optional[list[str]] = None  # with a fleet
    trial: Optional[Trial] = None  # with try_load=True
    optional: bool = False
    processor: Optional[str] = None


@dataclass(frozen=True)
class MissingTarget:
    path: str
    target: str
    verdict: Verdict


@dataclass(frozen=True)
class Claims:
    targets: list[str]
    missing: list[MissingTarget]


@dataclass(frozen=True)
class Report(Survey):
    """True when it passes: when the command exits with 0."""

    verdict: Verdict  # the worst
    ok: bool
    results: list[Result]
    repair_commands: list[str]  # each would cure a file, or spare it the JIT
    claims: Optional[Claims] = None  # with paths and targets
    size: Optional[dict[str, Any]] = None  # with max_size

    def __bool__(self) -> bool:
        return self.ok


@dataclass(frozen=True)
class Runtime:
    linkage: Literal["static", "dynamic"]
    cuda: Optional[str]


@dataclass(frozen=True)
class Sizes:
    stored: int
    decompressed: int
    download: int = 0


@dataclass(frozen=True)
class Image:
    module: int
    image: int
    target: str
    section: Optional[str]
    role: str
    compression: str
    offset: int
    stored_bytes: int
    bytes: int
    ptx_version: Optional[str]
    debug: bool


@dataclass(frozen=True)
class Kernel:
    name: str
    demangled: str
    target: str
    module: int
    registers: Optional[int]
    shared_bytes: Optional[int]
    stack_bytes: Optional[int]
    local_bytes: Optional[int]
    constant_bytes: Optional[int]
    code_bytes: int
    stub: Optional[str] = None


@dataclass(frozen=True)
class Support:
    gpu: str
    verdict: Verdict
    oldest_driver: Optional[str]
    expected_gap: Optional[str]


@dataclass(frozen=True)
class Binary:
    path: str
    package: Optional[str]
    format: str
    modules: int
    images: int
    toolkit: Optional[str]
    runtime: Optional[Runtime]
    oldest_driver: Optional[str]
    oldest_driver_for_ptx: Optional[str]
    targets: dict[str, int]  # images of each
    bytes: dict[str, Sizes]
    supports: list[Support]
    image_list: Optional[list[Image]] = None  # with images=True
    kernels: Optional[list[Kernel]] = None  # with kernels=True
    unlisted_images: Optional[int] = None  # likewise: those whose kernels cannot be listed
    templates: Optional[list[dict[str, Any]]] = None  # with templates=True


@dataclass(frozen=True)
class Inspection(Survey):
    files: list[Binary]
    totals: dict[str, Any] = field(default_factory=dict)
    covers_embedded_ptx: bool = False
    downloads: list[dict[str, Any]] = field(default_factory=list)
    growth: Optional[dict[str, Any]] = None  # with a baseline


@dataclass(frozen=True)
class Driver:
    version: Optional[str]
    cuda: Optional[str]
    library: Optional[str] = None
    force_jit: bool = False
    disable_jit: bool = False
    lacks_jit_compiler: bool = False


@dataclass(frozen=True)
class Gpu(Answer):
    """The quick probe gives the name and capability only. The full one puts every other spec in `json`."""

    name: str
    capability: Optional[str] = None
    generation: Optional[str] = None
    ordinal: Optional[int] = None
    uuid: Optional[str] = None
    pci_address: Optional[str] = None
    total_memory_bytes: Optional[int] = None
    free_memory_bytes: Optional[int] = None
    multiprocessors: Optional[int] = None


@dataclass(frozen=True)
class Machine(Answer):
    """True when a GPU is usable."""

    ok: bool
    host: str
    state: str
    driver: Optional[Driver]
    gpus: list[Gpu]
    cause: Optional[str] = None
    fix: Optional[str] = None
    cuda_error: Optional[int] = None
    doubts: list[str] = field(default_factory=list)
    processor: Optional[str] = None

    def __bool__(self) -> bool:
        return self.ok


@dataclass(frozen=True)
class Toolkits:
    oldest: str
    newest: Optional[str]


@dataclass(frozen=True)
class Flags(Answer):
    flags: str
    targets: list[str]
    toolkits: Optional[Toolkits]
    sufficient: bool  # one build with these flags covers every GPU named
    notes: list[str]

    def __str__(self) -> str:
        return self.flags
