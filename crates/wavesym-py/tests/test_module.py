"""Opening, single lookups, kernels and funcmaps."""

import csv
import dataclasses
import mmap
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import wavesym
from support import FIXTURES, IMAGE, LIBRARY, known, llvm_sites, rows


@pytest.mark.parametrize("arch", ["gfx803", "gfx942", "gfx1030", "gfx1201"])
def test_sites_are_llvms(arch: str) -> None:
    module = wavesym.open(FIXTURES / f"objects/image-{arch}.co")
    for expected in llvm_sites(f"image-{arch}.co"):
        site = module.lookup(expected[0])
        frames = [f"{f.linkage_name} {f.file}:{f.line}:{f.column}" for f in site.frames]
        found = site.address, site.size, site.symbol, site.symbol_offset, site.text, *frames
        assert found == expected


def test_a_sites_attributes_are_the_commands_keys() -> None:
    module = wavesym.open(IMAGE)
    pcs = [0x1B60, 0x1B04, 0x1B80]  # Inlined code, the middle of an instruction, and padding.
    expected = rows("lookup", IMAGE, *map(hex, pcs))
    assert [known(module.lookup(pc)) for pc in pcs] == list(map(known, expected))
    assert expected[1]["instruction_address"] == 0x1B00


def test_sites_are_plain_values() -> None:
    site = wavesym.open(IMAGE).lookup(np.uint64(0x1B60))
    assert {site, pickle.loads(pickle.dumps(site)), dataclasses.replace(site)} == {site}
    with pytest.raises(dataclasses.FrozenInstanceError):
        site.pc = 0


def test_paths_uris_and_buffers_open_alike() -> None:
    content = IMAGE.read_bytes()
    with IMAGE.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
        buffers = [content, bytearray(content), memoryview(content), mapped]
        sources = [IMAGE, str(IMAGE), IMAGE.as_uri(), np.frombuffer(content, "u4"), *buffers]
        assert [bytes(wavesym.open(source)) for source in sources] == [content] * len(sources)
    assert bytes(wavesym.open(IMAGE, mmap=True, threads=2)) == content


def test_a_buffer_may_change_after_it_was_opened() -> None:
    content = bytearray(IMAGE.read_bytes())
    module = wavesym.open(content)
    content[:] = b""
    assert bytes(module) == IMAGE.read_bytes()


def test_a_library_needs_a_choice() -> None:
    assert wavesym.open(LIBRARY, arch="gfx942").target == "gfx942"
    assert wavesym.open(LIBRARY.read_bytes(), object=6).target == "gfx900"
    with pytest.raises(wavesym.Error, match=r"(?s)libimage\.so.*gfx90a:xnack-"):
        wavesym.open(LIBRARY)


@pytest.mark.parametrize(
    ("source", "keywords", "error", "message"),
    [
        ("absent.co", {}, FileNotFoundError, r"absent\.co"),
        (b"not an object", {}, wavesym.Error, "<bytes>"),
        (b"", {}, wavesym.Error, "<bytes>"),
        (7, {}, TypeError, "int"),
        (IMAGE, {"arch": "sm_90"}, ValueError, "sm_90"),
        (IMAGE, {"wave_size": 48}, ValueError, "32 or 64"),
        (IMAGE, {"limits": {"sise": 1}}, ValueError, "sise.*read_size"),
        (IMAGE, {"limits": {"read_size": 100}}, wavesym.Error, "read_size"),
        (IMAGE, {"thread": 2}, TypeError, "thread"),
    ],
)
def test_failures_name_their_cause(
    source: Any, keywords: dict[str, Any], error: type[Exception], message: str
) -> None:
    with pytest.raises(error, match=message):
        wavesym.open(source, **keywords)


def test_an_address_outside_the_code_raises() -> None:
    with pytest.raises(LookupError, match="outside the object's code") as caught:
        wavesym.open(IMAGE).lookup(0)
    assert type(pickle.loads(pickle.dumps(caught.value))) is wavesym.AddressError


def test_an_unknown_processor_keeps_its_lines() -> None:
    content = bytearray(IMAGE.read_bytes())
    content[48] = 0xFE  # The processor's number in e_flags.
    module = wavesym.open(content)
    with pytest.warns(wavesym.InputWarning, match="instructions are left out"):
        site = module.lookup(0x1B60)
    assert (site.text, site.frames[0].line) == (None, 8)
    with pytest.raises(wavesym.Error):
        module.disassemble()


def test_a_pickle_needs_no_file_and_keeps_its_choices(tmp_path: Path) -> None:
    path = tmp_path / "image.co"
    path.write_bytes((FIXTURES / "objects/image-gfx1100.co").read_bytes())
    usual, wide = wavesym.open(path), wavesym.open(path, wave_size=64)
    path.unlink()
    copy = pickle.loads(pickle.dumps(wide))
    texts = [[each.text for each in module.disassemble()] for module in (copy, wide, usual)]
    assert texts[0] == texts[1] != texts[2]
    assert copy.kernels() == wide.kernels()


def test_functions_are_found_by_symbol() -> None:
    module = wavesym.open(IMAGE)
    starts = {site[2]: site[0] for site in llvm_sites(IMAGE.name) if site[3] == 0}
    assert {function.symbol: function.address for function in module.functions()} == starts
    assert module.function("_Z4fadePfPKffi").name == "fade(float*, float const*, float, int)"
    with pytest.raises(KeyError):
        module.function("absent")


def test_entries_are_the_commands() -> None:
    entries, expected = wavesym.ls(LIBRARY), rows("ls", LIBRARY)
    keys = expected[0].keys() - {"input"}
    found = [known({key: getattr(entry, key) for key in keys}) for entry in entries]
    assert found == [known({key: row[key] for key in keys}) for row in expected]
    assert [entry.read() for entry in entries] == [bytes(entry.open()) for entry in entries]


def test_a_damaged_part_warns_and_costs_nothing_else(tmp_path: Path) -> None:
    (tmp_path / "good.co").write_bytes(IMAGE.read_bytes())
    (tmp_path / "cut.hipfb").write_bytes((FIXTURES / "containers/zstd-v2.hipfb").read_bytes()[:99])
    with pytest.warns(wavesym.InputWarning, match=r"cut\.hipfb"):
        assert len(wavesym.kernels(tmp_path)) == 3


def test_a_name_cannot_drive_the_terminal_through_a_message(tmp_path: Path) -> None:
    (tmp_path / "good\x1b.co").write_bytes(IMAGE.read_bytes())
    (tmp_path / "cut\x1b.hipfb").write_bytes(b"CCOB")
    with pytest.warns(wavesym.InputWarning, match=r"cut\\u\{1b\}"):
        [entry] = wavesym.ls(tmp_path)
    assert "\x1b" not in repr(entry) + repr(entry.open())
    with pytest.raises(wavesym.Error, match=r"cut\\u\{1b\}"):
        wavesym.open(tmp_path / "cut\x1b.hipfb")


def test_kernels_are_llvms() -> None:
    with (FIXTURES / "expected/kernels/occupancy-gfx942.tsv").open() as table:
        expected = list(csv.DictReader(table, delimiter="\t"))
    kernels = wavesym.open(FIXTURES / "kernels/occupancy-gfx942.co").kernels()
    assert {k.symbol: (k.vgprs, k.waves_per_simd) for k in kernels} == {
        row["symbol"]: (int(row["vgpr_count"]), int(row["occupancy"])) for row in expected
    }


@pytest.mark.parametrize("path", [LIBRARY, FIXTURES / "kernels/arguments.co"])
def test_kernels_are_the_commands(path: Path) -> None:
    kernels = wavesym.kernels(path, arguments=True)
    assert list(map(known, kernels)) == list(map(known, rows("kernels", path, "--args")))
    assert kernels == [
        k for entry in wavesym.ls(path) for k in entry.open().kernels(arguments=True)
    ]


def test_kernels_are_chosen_by_name() -> None:
    assert [k.symbol for k in wavesym.kernels(IMAGE, kernel=r"^fade\(")] == ["_Z4fadePfPKffi"]


def test_funcmap_entries_are_the_commands() -> None:
    path = FIXTURES / "traces/run/77_gfx942_code_object_id_2.out"
    funcmap = wavesym.open(path).funcmap()
    expected = [row | {"object": None, "target": None} for row in rows("funcmap", path)]
    assert list(map(known, funcmap.entries)) == list(map(known, expected))
    assert (funcmap.wave_size, funcmap.find(99)) == (64, ())
    assert wavesym.open(IMAGE).funcmap() is None


def test_bad_funcmap_rows_warn_and_markers_carry_the_clock() -> None:
    with pytest.warns(wavesym.InputWarning) as warnings:
        funcmap = wavesym.open(FIXTURES / "traces/odd-rows.o").funcmap()
    assert "duplicate id 2" in str(warnings[0].message)
    assert [entry.name for entry in funcmap.find(2)] == ["ns::second try"]
    assert funcmap.marker(0xABC << 20 | 2 << 2 | 0b10) == wavesym.Marker(2, True, False, 0xABC0)


def test_a_launch_comes_from_tritons_json_or_from_the_caller(tmp_path: Path) -> None:
    path = tmp_path / "k.hsaco"
    path.write_bytes((FIXTURES / "kernels/dynamic-gfx942.co").read_bytes())

    def figures(**launch: int) -> tuple[object, ...]:
        kernel = wavesym.kernels(path, **launch)[0]
        assert wavesym.open(path).kernels(**launch)[0] == kernel
        return kernel.dynamic_lds_bytes, kernel.waves_per_simd, kernel.waves_is_upper_bound

    assert figures() == (None, 8, True)
    path.with_suffix(".json").write_text('{"name": "only_added", "shared": 32768, "num_warps": 4}')
    assert figures() == (32768, 2, False)
    assert figures(dynamic_lds=16384, workgroup=128) == (16384, 2, False)
