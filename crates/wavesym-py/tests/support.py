"""The fixtures, LLVM's answers for them, and the installed command."""

import dataclasses
import json
import subprocess
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[3]
FIXTURES = ROOT / "fixtures"
IMAGE = FIXTURES / "objects/image-gfx942.co"
LIBRARY = FIXTURES / "containers/libimage.so"
PROFILE = FIXTURES / "profiles/image_results.json"
COMMAND = Path(sysconfig.get_path("scripts")) / "wavesym"
BASE = 0x7F00_0000_0000


def llvm_sites(name: str) -> Iterator[tuple[Any, ...]]:
    """Each instruction as (address, size, symbol, offset, text, *frames)."""
    for line in (FIXTURES / f"expected/{name}.tsv").read_text().splitlines():
        address, size, symbol, offset, *rest = line.split("\t")
        yield int(address, 16), int(size), symbol, int(offset), *rest


def rows(*args: object) -> list[dict[str, Any]]:
    """What the command prints with --json."""
    command = [COMMAND, *map(str, args), "--json"]
    return list(map(json.loads, subprocess.check_output(command).splitlines()))


def known(row: Any) -> dict[str, Any]:
    """A record or a row as JSON has it, without the keys that the command may leave out."""
    row = dataclasses.asdict(row) if dataclasses.is_dataclass(row) else row
    row = row | {"frames_incomplete": row.get("frames_incomplete") or None}
    return {key: value for key, value in json.loads(json.dumps(row)).items() if value is not None}
