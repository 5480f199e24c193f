"""Answers as plain data. Their fields are the keys that the command prints with `--json`.

The native half fills them by name. What is unknown is `None`.
"""

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True, slots=True)
class Frame:
    """A function, and a place in it: the instruction's own, or that of an inlined call."""

    function: str | None
    """The demangled name."""
    linkage_name: str | None
    file: str | None
    """The path on the machine that compiled it."""
    line: int
    """From 1, or 0 where the compiler gave none. So is `column`."""
    column: int


@dataclass(frozen=True, slots=True)
class Site:
    """What lies at a PC."""

    pc: int
    address: int
    """The ELF address."""
    file_offset: int | None
    size: int | None
    """The instruction's size in bytes."""
    text: str | None
    """The instruction, as LLVM prints it. Host code has none."""
    instruction_address: int | None
    """The instruction's ELF address, if the PC is not at its start."""
    symbol: str | None
    """The mangled name of the function that holds the code."""
    symbol_offset: int | None
    frames: tuple[Frame, ...]
    """The inline stack, innermost first. It is empty without debug info."""
    frames_incomplete: bool
    """Whether the inlined calls are unknown, because a `.dwo` or `.dwp` file is missing.

    The one frame then has the innermost call's place, under the outermost function's name.
    """
    object: int | None
    """In an address space or a recording, the id of the load."""
    object_offset: int | None
    """The distance from that load's base."""
    binary: str | None
    """For host code, the path of its program or library."""


@dataclass(frozen=True, slots=True)
class Function:
    """A kernel or device function."""

    symbol: str
    name: str
    """The demangled name."""
    address: int
    size: int
    is_kernel: bool
    wave_size: int


@dataclass(frozen=True, slots=True)
class Argument:
    """An argument of a kernel, as far as its metadata describes it."""

    offset: int | None
    size: int | None
    kind: str | None
    address_space: str | None
    name: str | None
    type: str | None


@dataclass(frozen=True, slots=True)
class Kernel:
    """What a kernel needs of the GPU."""

    symbol: str
    name: str
    """The demangled name."""
    target: str
    waves_per_simd: int | None
    """The occupancy."""
    vgpr_spills: int | None
    sgpr_spills: int | None
    scratch_bytes: int
    """For each lane."""
    vgprs: int | None
    agprs: int | None
    sgprs: int | None
    lds_bytes: int
    dynamic_lds_bytes: int | None
    """What the launch adds. `None` if the kernel uses some, and the size is not known."""
    wave_size: int
    code_size: int
    max_waves_per_simd: int | None
    waves_is_upper_bound: bool | None
    """Whether fewer waves may fit, because `dynamic_lds_bytes` is not known."""
    limited_by: str | None
    """What keeps the occupancy below the maximum. Limits that tie are joined by `+`."""
    dynamic_stack: bool
    max_workgroup_size: int | None
    workgroup_size: int | None
    """If the launch says, or the kernel allows only one."""
    config: str | None
    """The options that Triton compiled it with, such as `warps=4 stages=2`."""
    uses: int | None
    """How many of its instructions match `uses`, if that was given."""
    origin: str
    """Where the figures come from. Those of a `descriptor` may be rounded up."""
    address: int
    object: int
    """The index of its code object in `ls`."""
    file: str
    arguments: tuple[Argument, ...] | None
    """If they were asked for, and the object records them."""


@dataclass(frozen=True, slots=True)
class Loop:
    """A loop of a function."""

    header: int
    """The address of the first instruction of the block through which it is entered."""
    label: str
    depth: int
    """1 if it is in no other loop."""
    irreducible: bool
    """Whether it can be entered elsewhere too."""
    own_instructions: int
    """Those that are in no inner loop."""
    instructions: int
    """With those of the loops inside it, as `classes` and `mix` are."""
    classes: dict[str, int]
    mix: dict[str, int]
    """Matrix, vector, loads, stores, LDS, waits, barriers, spills and AGPR moves."""
    file: str | None
    line: int | None


@dataclass(frozen=True, slots=True)
class Spill:
    """An instruction that puts registers aside, or brings them back."""

    address: int
    kind: str
    reload: bool
    guess: bool
    """Whether it may as well be an access to a stack array."""
    loop: int | None
    """The header of the innermost loop that it is in."""
    file: str | None
    line: int | None


@dataclass(frozen=True, slots=True)
class Wait:
    """An instruction that waits for a counter."""

    address: int
    causes: tuple[int, ...]
    """The addresses of the instructions that it may wait for, nearest first."""
    distance: int | None
    """How many instructions after the nearest it comes."""


@dataclass(frozen=True, slots=True)
class Explanation:
    """What the code of one function shows. It prints as `wavesym explain` does."""

    symbol: str
    name: str
    target: str
    address: int
    object: int
    file: str
    config: str | None
    kernel: bool
    approximate: bool
    """Whether some of the code could not be followed."""
    vgprs: int | None
    waves_per_simd: int | None
    waves_is_upper_bound: bool | None
    vgprs_for_one_more_wave: int | None
    peak_vgprs: int | None
    peak_address: int | None
    instructions: int
    classes: dict[str, int]
    mix: dict[str, int]
    loops: tuple[Loop, ...]
    spills: tuple[Spill, ...]
    waits: tuple[Wait, ...]
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, slots=True)
class Register:
    """Registers in a row: `v[4:5]` is 2 of the file `vector`, from 4."""

    file: str
    """Such as `scalar`, `vector`, `accumulator`, `vcc`, `exec` or `m0`."""
    first: int
    count: int
    half: Literal["low", "high"] | None
    """The half that a 16-bit operand names, from gfx11 on."""


@dataclass(frozen=True, slots=True)
class Operand:
    """One item of an instruction's text."""

    name: str
    """The field's name, such as `vdst`, `src0`, `offset` or `vmcnt`."""
    kind: Literal["register", "integer", "float", "literal", "symbol", "mnemonic"]
    value: Register | int | float | str
    """Of a literal, its bits; of a symbol, its text; of a mnemonic, a VOPD pair's second half."""
    code: int | None
    """For a symbol, such as `vmcnt(3)`, the number in its field."""
    access: Literal["read", "write", "read_write"]
    negate: bool
    absolute: bool
    sign_extend: bool


@dataclass(frozen=True, slots=True)
class MemoryAccess:
    """An instruction's access to memory."""

    kind: Literal["load", "store", "atomic", "prefetch"]
    space: str
    """Such as `global`, `flat`, `scratch`, `buffer` or `lds`."""
    bytes: int | None
    """The bytes at each lane's address, unless a format or a descriptor decides that."""
    offset: int
    """The constant part of the address."""


@dataclass(frozen=True, slots=True)
class Effects:
    """What an instruction does."""

    flow: Literal["next", "jump", "branch", "call", "return", "trap", "end"]
    reads: tuple[str, ...]
    """Single registers, implicit ones too. One that is partly kept is also read."""
    writes: tuple[str, ...]
    raises: tuple[str, ...]
    """The counters that are raised until it has finished, such as `vmcnt`."""
    waits: dict[str, int | None]
    """The counters that it waits for, each with its count unless a register holds that."""
    memory: MemoryAccess | None
    passes: int | None
    """The passes of an MFMA or SMFMAC."""


@dataclass(frozen=True, slots=True)
class Load:
    """Where an object lies in a process."""

    id: int
    base: int
    size: int
    delta: int
    """A run-time address minus its ELF address."""


@dataclass(frozen=True, slots=True)
class FuncmapEntry:
    """A function, kernel, scope or point of a funcmap."""

    kind: str
    id: int | None
    """The id in its markers. A kernel has none."""
    name: str
    demangled: str
    location: str | None
    address: int | None
    payload: int
    """How many records after each of its markers are data."""
    ambiguous: bool
    """Whether another linked module uses its id too."""
    module: int
    row: int


@dataclass(frozen=True, slots=True)
class Marker:
    """What a marker word says. With neither `enter` nor `exit` it is a point."""

    id: int
    enter: bool
    exit: bool
    """Whether the innermost scope ends first."""
    clock: int | None
    """The bits of the shader clock that it carries, each at its own place."""


@dataclass(frozen=True, slots=True)
class SourcePlace:
    """A line of a source file."""

    file: str | None
    line: int


@dataclass(frozen=True, slots=True)
class Branch:
    """A conditional branch, and the way that it goes."""

    address: int
    taken: bool


@dataclass(frozen=True, slots=True)
class Finding:
    """A fault that `check` found. From `register` on, only waits and hazards have values."""

    kind: Literal["wait", "hazard", "no_code", "undefined_symbol", "missing_kernel"]
    id: str
    """What accepts it. It stays the same when code moves."""
    message: str
    fix: str | None
    symbol: str | None
    name: str | None
    file: str
    object: int | None
    target: str | None
    register: str | None
    address: int | None
    """That of the instruction that comes too early."""
    text: str | None
    frames: tuple[SourcePlace, ...] | None
    """Its inline stack, innermost first."""
    cause: int | None
    """The address of the earlier instruction."""
    cause_text: str | None
    cause_frames: tuple[SourcePlace, ...] | None
    path: tuple[Branch, ...] | None
    """The branches between the two. If there are any, the path may be impossible."""


@dataclass(frozen=True, slots=True)
class Check:
    """What `check` found, and what it could not look at."""

    findings: tuple[Finding, ...]
    """Those that need the fewest branch decisions come first."""
    accepted: int
    """How many findings were left out."""
    functions: int
    """How many functions were checked."""
    caveats: tuple[str, ...]
    """What was left unchecked, such as the hazards of a processor that has no rules here."""


class Total(dict[str, Any]):
    """A row of a report. Its keys depend on what was recorded, and are also its attributes."""

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"this total has no {name}, only {', '.join(self)}") from None
