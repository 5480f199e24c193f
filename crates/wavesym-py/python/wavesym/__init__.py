"""From an AMD GPU program counter to its instruction, function, source line and inline stack.

>>> import wavesym
>>> site = wavesym.open("fixtures/objects/image-gfx942.co").lookup(0x1B60)
>>> site.text
'v_fmac_f32_e32 v4, s4, v0'
>>> [frame.line for frame in site.frames]
[8, 12, 7]

`open`, `ls`, `kernels`, `explain`, `check` and `report` also take these keywords:

- `threads`: how many threads may work at once. The default is one.
- `limits`: changes to the limits on input, such as `{"inflated_size": 8 << 30}`.
- `mmap`: map files instead of reading them. A mapped file that shrinks kills the process.
"""

from ._columns import Column, Columns
from ._errors import AddressError, Error, InputWarning
from ._native import (
    AddressSpace,
    Entry,
    Funcmap,
    Instruction,
    Module,
    Recorder,
    Recording,
    Report,
    check,
    decode,
    demangle,
    explain,
    kernels,
    ls,
    open,
    report,
)
from ._native import __version__ as __version__
from ._records import (
    Argument,
    Branch,
    Check,
    Effects,
    Explanation,
    Finding,
    Frame,
    FuncmapEntry,
    Function,
    Kernel,
    Load,
    Loop,
    Marker,
    MemoryAccess,
    Operand,
    Register,
    Site,
    SourcePlace,
    Spill,
    Total,
    Wait,
)

__all__ = [
    "AddressError",
    "AddressSpace",
    "Argument",
    "Branch",
    "Check",
    "Column",
    "Columns",
    "Effects",
    "Entry",
    "Error",
    "Explanation",
    "Finding",
    "Frame",
    "Funcmap",
    "FuncmapEntry",
    "Function",
    "InputWarning",
    "Instruction",
    "Kernel",
    "Load",
    "Loop",
    "Marker",
    "MemoryAccess",
    "Module",
    "Operand",
    "Recorder",
    "Recording",
    "Register",
    "Report",
    "Site",
    "SourcePlace",
    "Spill",
    "Total",
    "Wait",
    "check",
    "decode",
    "demangle",
    "explain",
    "kernels",
    "ls",
    "open",
    "report",
]
