"""Missing waits and wait states."""

import json
import subprocess

import pytest

import wavesym
from support import COMMAND, FIXTURES, known

FAULTY = FIXTURES / "check"


def test_findings_are_those_of_the_command() -> None:
    done = subprocess.run([COMMAND, "check", FAULTY, "--json"], capture_output=True)
    result = wavesym.check(FAULTY)
    assert [finding.kind for finding in result.findings] == ["hazard", "wait", "wait"]
    assert list(map(known, result.findings)) == [
        known(json.loads(line)) for line in done.stdout.splitlines()
    ]


def test_a_library_without_code_for_the_gpu_is_a_finding() -> None:
    [finding] = wavesym.check(FIXTURES / "load/mixed/libold.so", arch="MI300X").findings
    assert (finding.kind, finding.symbol) == ("no_code", None)


def test_known_findings_can_be_accepted() -> None:
    first, *others = wavesym.check(FAULTY).findings
    result = wavesym.check(FAULTY, accept=(finding.id for finding in others))
    assert (result.findings, result.accepted) == ((first,), 2)
    with pytest.raises(TypeError, match="list of ids"):
        wavesym.check(FAULTY, accept=first.id)


def test_it_says_what_was_not_checked() -> None:
    assert wavesym.check(FAULTY, kernel="safe") == wavesym.Check((), 0, 1, ())
    [caveat] = wavesym.check(FIXTURES / "objects/image-gfx1100.co").caveats
    assert "hazards were not checked for gfx1100" in caveat
