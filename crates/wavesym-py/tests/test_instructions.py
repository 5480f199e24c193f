"""Decoding, and operands."""

import pytest

import wavesym
from support import FIXTURES, IMAGE, llvm_sites, rows
from wavesym import Register


def test_a_function_is_disassembled_as_by_llvm() -> None:
    symbol = "_Z4fadePfPKffi"
    instructions = wavesym.open(IMAGE).disassemble(symbol)
    assert [(each.address, each.size, each.symbol, each.text) for each in instructions] == [
        (*site[:3], site[4]) for site in llvm_sites(IMAGE.name) if site[2] == symbol
    ]


def test_all_code_is_disassembled_as_by_the_command() -> None:
    path = FIXTURES / "objects/jumps-gfx900.co"
    keys = ["address", "size", "valid", "text", "branch_target"]
    found = [[getattr(each, key) for key in keys] for each in wavesym.open(path).disassemble()]
    assert found == [[row.get(key) for key in keys] for row in rows("disasm", path)]


def test_operands_are_structured() -> None:
    [fma] = wavesym.decode(bytes.fromhex("018113d602e1fd23db0f4940"), "gfx1100")
    assert str(fma) == "v_fma_f32 v1, -|v2|, 0.5, 0x40490fdb clamp"
    assert (fma.mnemonic, fma.encoding, fma.class_) == ("v_fma_f32", "vop3", "valu")
    assert [
        (each.name, each.kind, each.value, each.code, each.access) for each in fma.operands
    ] == [
        ("vdst", "register", Register("vector", 1, 1, None), None, "write"),
        ("src0", "register", Register("vector", 2, 1, None), None, "read"),
        ("src1", "float", 0.5, None, "read"),
        ("src2", "literal", 0x40490FDB, None, "read"),
        ("clamp", "symbol", "clamp", 1, "read"),
    ]
    source = fma.operands[1]
    assert (source.negate, source.absolute, source.sign_extend) == (True, True, False)


def test_a_pair_has_its_second_mnemonic_among_the_operands() -> None:
    [pair] = wavesym.decode("CA100080 00000002", "gfx1100")
    assert [(each.kind, each.value) for each in pair.operands[1:3]] == [
        ("integer", 0),
        ("mnemonic", "v_dual_mov_b32"),
    ]


def test_what_is_no_instruction_is_shown_as_data() -> None:
    code = bytes.fromhex("ffffffff 000081bf 01")
    found = wavesym.decode(memoryview(code), "gfx942", address=16)
    assert [(each.address, each.valid, each.text, each.mnemonic) for each in found] == [
        (16, False, ".long 0xffffffff", None),
        (20, True, "s_endpgm", "s_endpgm"),
        (24, False, ".byte 0x01", None),
    ]
    assert (b"".join(each.bytes for each in found), found[0].operands) == (code, ())


@pytest.mark.parametrize(("code", "arch", "wave_size"), [("xy", "gfx942", 64), (b"", "gfx942", 32)])
def test_bad_arguments_are_value_errors(code: str | bytes, arch: str, wave_size: int) -> None:
    with pytest.raises(ValueError, match=r"\w"):
        wavesym.decode(code, arch, wave_size=wave_size)


def test_effects_follow_s_set_vgpr_msb() -> None:
    code = "bf860079 ee050002 00000000 fffff801 bfc80301 ffffffff"
    _, load, wait, invalid = wavesym.decode(code, "gfx1250")
    assert load.text == "global_load_b32 v0, v1, s[2:3] offset:-8"
    assert load.effects == wavesym.Effects(
        flow="next",
        reads=("s2", "s3", "exec_lo", "v257"),
        writes=("v256",),
        raises=("loadcnt", "xcnt"),
        waits={},
        memory=wavesym.MemoryAccess(kind="load", space="global", bytes=4, offset=-8),
        passes=None,
    )
    assert wait.effects is not None
    assert wait.effects.waits == {"loadcnt": 3, "dscnt": 1}
    assert invalid.effects is None
