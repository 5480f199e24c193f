"""Explanations and listings, against the command's."""

import dataclasses
import subprocess

import wavesym
from support import COMMAND, FIXTURES, IMAGE, rows

MATMUL = FIXTURES / "triton/before"


def printed(*args: object) -> str:
    return subprocess.check_output([COMMAND, *map(str, args)], text=True)


def test_an_explanation_is_the_commands() -> None:
    [explanation] = wavesym.explain(MATMUL)
    fields = dataclasses.asdict(explanation)
    del fields["text"]
    fields["loops"], fields["spills"] = list(fields["loops"]), list(fields["spills"])
    fields["waits"] = [
        {"address": wait.address, "for": list(wait.causes), "distance": wait.distance}
        for wait in explanation.waits
    ]
    assert [fields] == rows("explain", MATMUL)
    assert str(explanation).splitlines()[1:] == printed("explain", MATMUL).splitlines()[1:]


def test_a_listing_is_the_commands() -> None:
    listing = wavesym.open(IMAGE).listing("blur", line="image.hip:19", live=True, lines=True)
    command = printed("disasm", IMAGE, "-k", "blur", "--line", "image.hip:19", "--live")
    assert "; for global_load_dword" in listing
    assert command.endswith(listing)


def test_kernels_are_chosen_by_their_instructions() -> None:
    [kernel] = wavesym.kernels(FIXTURES / "triton", uses="scratch_")
    instructions = wavesym.open(MATMUL).disassemble()
    assert kernel.uses == sum("scratch_" in each.text for each in instructions)
