import builtins
from collections.abc import Iterable, Iterator
from typing import Any, Literal, Protocol, Self, TypeAlias, TypedDict, Unpack, final

from _typeshed import StrPath
from typing_extensions import Buffer

from ._columns import Columns
from ._records import (
    Check,
    Effects,
    Explanation,
    FuncmapEntry,
    Function,
    Kernel,
    Load,
    Marker,
    Operand,
    Site,
    Total,
)

__all__ = [
    "AddressSpace",
    "Entry",
    "Funcmap",
    "Instruction",
    "Module",
    "Recorder",
    "Recording",
    "Report",
    "__version__",
    "check",
    "decode",
    "demangle",
    "explain",
    "kernels",
    "ls",
    "open",
    "report",
    "run",
]
__version__: str

class _Array(Protocol):
    def __array__(self) -> Any: ...

class _Options(TypedDict, total=False):
    threads: int | None
    limits: dict[str, int] | None
    mmap: bool

_Source: TypeAlias = StrPath | Buffer
_Paths: TypeAlias = StrPath | Iterable[StrPath]
_Integers: TypeAlias = _Array | Buffer | Iterable[int]
_Remap: TypeAlias = dict[Any, Any]
_By: TypeAlias = Literal["kernel", "function", "line", "instruction", "class", "stall"]

def open(
    source: _Source,
    *,
    arch: str | None = None,
    object: int | None = None,
    wave_size: int | None = None,
    **options: Unpack[_Options],
) -> Module:
    """Open the one code object that `source` has, or that `arch` and `object` choose in it.

    `source` is a path or `file://` URI, or the content of a file. It may be a code object, a
    library, a bundle, an archive, a wheel or a folder. `arch` is a GPU, such as `"gfx942"`, and
    `object` an index from `ls`. `wave_size` overrides what the object says.
    """

def ls(
    source: _Source,
    *,
    arch: str | None = None,
    object: int | None = None,
    **options: Unpack[_Options],
) -> list[Entry]:
    """List the GPU code in `source`, which is anything that `open` takes."""

def kernels(
    source: _Source,
    *,
    arch: str | None = None,
    object: int | None = None,
    kernel: str | None = None,
    uses: str | None = None,
    dynamic_lds: int | None = None,
    workgroup: int | None = None,
    arguments: bool = False,
    **options: Unpack[_Options],
) -> list[Kernel]:
    """List the kernels of the chosen code objects in `source`, which is anything `open` takes.

    `kernel` is a regular expression for the mangled or demangled name. `dynamic_lds` is the bytes
    of LDS that the launch adds, and `workgroup` the work-items in each workgroup. For a Triton
    kernel, both are read from the JSON beside it. `uses` keeps the kernels with instructions whose
    text matches it, and counts those.
    """

def explain(
    source: _Source,
    *,
    arch: str | None = None,
    object: int | None = None,
    kernel: str | None = None,
    dynamic_lds: int | None = None,
    workgroup: int | None = None,
    **options: Unpack[_Options],
) -> list[Explanation]:
    """Explain each function of the chosen code objects in `source`, which is anything `open` takes.

    An explanation has the function's loops, its peak of live registers, its spills and its waits.
    The other arguments are those of `kernels`.
    """

def check(
    source: _Source,
    *,
    arch: str | None = None,
    object: int | None = None,
    kernel: str | None = None,
    strict: bool = False,
    accept: Iterable[str] | None = None,
    **options: Unpack[_Options],
) -> Check:
    """Find missing waits and wait states, and code that will not load, in what `open` takes.

    `kernel` is a regular expression for the mangled or demangled name. `strict` adds the rules that
    only LLVM has. `accept` has the ids of the findings to leave out.
    """

def decode(
    code: Buffer | str, arch: str, *, wave_size: int | None = None, address: int = 0
) -> list[Instruction]:
    """Decode machine code for a processor, such as `"gfx942"`. The first byte lies at `address`.

    `code` is a buffer, or hex as `wavesym decode` takes it. The wave size is 32 from gfx10 on and
    64 before, unless it is given.
    """

def report(
    profiles: _Paths,
    *,
    code_objects: _Paths | None = None,
    remap: _Remap | None = None,
    unsampled: bool = False,
    **options: Unpack[_Options],
) -> Report:
    """Read and merge profiles: one or more of the files and folders that the command takes.

    Code objects are also looked for in `code_objects`, and `remap` says where another machine's
    folders are here. `unsampled` keeps the instructions without samples, for `write_html`.
    """

def demangle(symbol: str) -> str:
    """The C++ or Rust name that a symbol stands for, or else the symbol itself."""

def run(argv: list[str]) -> int:
    """Run the `wavesym` command on the process's standard streams, and return its status."""

@final
class Module:
    """A code object, from `wavesym.open`. Its addresses are those of its ELF symbols.

    It holds no file open, may be used from any thread, and pickles with its bytes.
    """

    @property
    def target(self) -> str:
        """What it was built for, such as `gfx90a:xnack-`."""

    @property
    def debug_info(self) -> bool:
        """Whether it has source lines."""

    def lookup(self, pc: int) -> Site:
        """What lies at an ELF address. Raises `AddressError` if that is not code."""

    def lookup_all(self, pcs: _Integers) -> Columns:
        """Look up an array, buffer or iterable of ELF addresses, without the interpreter lock.

        One that has no answer raises nothing: its row has an `error`.
        """

    def functions(self) -> list[Function]:
        """Every kernel and device function, by address."""

    def function(self, symbol: str) -> Function:
        """The function with this mangled name. Raises `KeyError` if there is none."""

    def kernels(
        self,
        *,
        dynamic_lds: int | None = None,
        workgroup: int | None = None,
        arguments: bool = False,
    ) -> list[Kernel]:
        """Each kernel's registers, spills, memory and occupancy, by address.

        `dynamic_lds` and `workgroup` describe the launch, as for `wavesym.kernels`.
        """

    def disassemble(self, symbol: str | None = None) -> Iterator[Instruction]:
        """Iterate over the instructions of the function with this mangled name, or else of all
        the code, padding included.
        """

    def listing(
        self,
        kernel: str | None = None,
        *,
        line: str | None = None,
        live: bool = False,
        lines: bool = False,
    ) -> str:
        """The text of `wavesym disasm`, with labels, loops and what each wait waits for.

        `kernel` is a regular expression for the names of the functions to list. `line` keeps what a
        source line became, such as `"kernels.py:21"`. `live` adds the live registers, and `lines`
        the inline stacks.
        """

    def funcmap(self) -> Funcmap | None:
        """What its thread trace markers stand for, or `None` if it was not instrumented."""

    def __bytes__(self) -> bytes: ...

@final
class Entry:
    """A piece of GPU code that `ls` found. Its bytes are only read when they are asked for."""

    @property
    def index(self) -> int:
        """Its place in the input, from 0: the `object` that chooses it."""

    @property
    def target(self) -> str | None:
        """What it was built for, such as `gfx90a:xnack-`."""

    @property
    def size(self) -> int:
        """Its size in bytes, inflated."""

    @property
    def uri(self) -> str | None:
        """A `file://` URI for it. Inside compression there is none."""

    @property
    def kernels(self) -> int | None:
        """How many kernels it has, if it is a sound code object."""

    @property
    def debug_info(self) -> bool | None:
        """Whether it has source lines, if it is a sound code object."""

    @property
    def version(self) -> int | None:
        """Its code object version, if it is a sound code object for ROCm."""

    @property
    def kind(self) -> str:
        """The form that the code is in. Only machine code can be opened."""

    @property
    def file(self) -> str:
        """The file that holds it."""

    @property
    def members(self) -> tuple[str, ...]:
        """Its names in the archives inside that file, outermost first."""

    def read(self) -> bytes:
        """Its bytes, inflated."""

    def open(self, *, wave_size: int | None = None) -> Module:
        """Open it as a code object."""

@final
class Instruction:
    """An instruction, or a word that is none. Its text and operands are made on request."""

    @property
    def address(self) -> int:
        """The address of its first byte."""

    @property
    def size(self) -> int:
        """Its size in bytes."""

    @property
    def valid(self) -> bool:
        """Whether it is an instruction."""

    @property
    def text(self) -> str:
        """LLVM's text or, for what is no instruction, the directive that would assemble to it."""

    @property
    def bytes(self) -> builtins.bytes:
        """Its encoding."""

    @property
    def symbol(self) -> str | None:
        """The mangled name of the function that holds it."""

    @property
    def branch_target(self) -> int | None:
        """Where it goes, if it is a direct branch or call."""

    @property
    def mnemonic(self) -> str | None:
        """The text's first word, such as `v_add_f32_e32`."""

    @property
    def encoding(self) -> str | None:
        """The format of its bits, such as `vop2`."""

    @property
    def class_(self) -> str | None:
        """What kind of work it does, such as `vector_memory`."""

    @property
    def operands(self) -> tuple[Operand, ...]:
        """The registers, constants and modifiers that the text shows, in its order."""

    @property
    def effects(self) -> Effects | None:
        """What it reads, writes and waits for."""

@final
class Funcmap:
    """The functions, kernels, scopes and points that a module's thread trace markers stand for."""

    @property
    def entries(self) -> tuple[FuncmapEntry, ...]:
        """Every entry, in the order of the rows."""

    @property
    def wave_size(self) -> int | None:
        """The wave size that it states."""

    def find(self, id: int) -> tuple[FuncmapEntry, ...]:
        """The entries with this id: none, one, or one for each linked module that uses it."""

    def marker(self, word: int) -> Marker:
        """Read a marker word of a thread trace."""

@final
class AddressSpace:
    """The code loaded into a process. Any thread may load, unload and look up at any time."""

    def __new__(cls, *, limits: dict[str, int] | None = None) -> Self: ...
    def load(
        self, source: Module | _Source, *, id: int, base: int, size: int, delta: int | None = None
    ) -> list[Load]:
        """Load a code object, given as a module, a path, a `file://` URI or its bytes.

        The numbers are the runtime's `code_object_id`, `load_base`, `load_size` and `load_delta`.
        Returns the loads that it displaced: one with its id, and those that it overlaps.
        """

    def load_process(self, pid: int) -> list[Load]:
        """Load the program and libraries of a running Linux process.

        Returns the loads that they displaced. Call it again after `dlopen` or `dlclose`.
        """

    def unload(self, id: int) -> Load | None:
        """Free an object's addresses; its id still resolves. Returns its load, if it was loaded."""

    def forget(self, id: int) -> Load | None:
        """Unload an object, forget its id and free its memory. Returns its load, if any."""

    def loads(self) -> list[Load]:
        """What is loaded now, by address."""

    def lookup(self, pc: int, *, object: int | None = None) -> Site:
        """What lies at a run-time address, or at an offset from the base of an `object`.

        Raises `AddressError` if that is not code.
        """

    def lookup_all(self, pcs: _Integers, *, objects: _Integers | None = None) -> Columns:
        """Look up many PCs, as `Module.lookup_all` does. `objects` has an id or 0 for each."""

@final
class Recorder:
    """Records a process's loads and unloads.

    `copy` says which objects it keeps a copy of: `"all"`, those that no file holds (`"memory"`),
    or `"none"`.
    """

    def __new__(
        cls, *, copy: Literal["all", "memory", "none"] = "all", limits: dict[str, int] | None = None
    ) -> Self: ...
    def load(
        self,
        uri: str,
        data: Buffer | None = None,
        *,
        id: int,
        base: int,
        size: int,
        time: int,
        delta: int | None = None,
    ) -> None:
        """Record a load, with the numbers of `AddressSpace.load` and a time by any clock.

        `data` is the object's bytes, without which `uri` must be a `file://` URI.
        """

    def unload(self, id: int, *, time: int) -> Load | None:
        """Record an unload. Returns the object's load, if it was loaded."""

    def recording(self) -> Recording:
        """All that it has recorded so far."""

@final
class Recording:
    """An address space with a history, from a `Recorder` or from the folder that it was saved in.

    `remap` says where the folders of files that were not copied are now.
    """

    def __new__(
        cls, folder: StrPath, *, remap: _Remap | None = None, limits: dict[str, int] | None = None
    ) -> Self: ...
    def save(self, folder: StrPath) -> None:
        """Write it into a folder, whole or not at all."""

    def lookup(self, pc: int, *, object: int | None = None, time: int | None = None) -> Site:
        """What lay at a PC at `time`, as `AddressSpace.lookup` tells it.

        Without a time, an address or id that several loads had in turn raises `AddressError`.
        """

    def lookup_all(
        self, pcs: _Integers, *, objects: _Integers | None = None, times: _Integers | None = None
    ) -> Columns:
        """Look up many PCs, as `AddressSpace.lookup_all` does. `times` has a time for each."""

@final
class Report:
    """The samples of one or many processes, from `wavesym.report`. `Report()` is an empty one.

    It is plain data that never changes. It pickles, and reports add with `+`, `sum` and `merge`.
    """

    def __new__(cls) -> Self: ...
    @property
    def unit(self) -> Literal["samples", "cycles"]:
        """What the weights count: `samples`, or a thread trace's `cycles`."""

    @property
    def samples(self) -> int:
        """The weight of everything, resolved or not."""

    @property
    def files(self) -> list[str]:
        """The files that the samples came from."""

    @property
    def complete(self) -> bool:
        """Whether every file could be read, and to its proper end."""

    @property
    def notes(self) -> list[str]:
        """Caveats, such as files that were cut off and objects that are missing or inferred."""

    def totals(self, by: _By = "kernel", *, inclusive: bool = False) -> list[Total]:
        """The totals by kernel, function, line, instruction, class or stall, largest first.

        `inclusive` ranks functions and lines with all that was inlined into them. Samples that
        have nothing of the kind get rows too, so the `samples` always add up to the report's.
        """

    def only(self, kernel: str) -> Report:
        """A report of the kernels whose mangled or demangled name matches a regular expression."""

    @staticmethod
    def merge(reports: Iterable[Report]) -> Report:
        """The sum of any number of reports, taken one at a time. Their order does not matter."""

    def write_html(self, path: StrPath, *, source: bool = True) -> list[str]:
        """Write one page with a flame graph, and return the source files that it has a copy of."""

    def write_pprof(self, path: StrPath) -> None:
        """Write a profile for pprof."""

    def write_folded(self, path: StrPath) -> None:
        """Write stacks for flame graph tools."""

    def write_csv(self, path: StrPath, by: _By = "kernel", *, inclusive: bool = False) -> None:
        """Write the `totals` for a spreadsheet."""

    def __add__(self, other: Report, /) -> Report: ...
    def __radd__(self, other: int, /) -> Report: ...
