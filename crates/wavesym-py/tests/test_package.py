"""The command, the docstrings and the manual."""

import ast
import doctest
import inspect
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import wavesym
from support import COMMAND, IMAGE, LIBRARY, PROFILE, ROOT
from wavesym._native import run

MANUAL = (ROOT / "docs/python.md").read_text()


@pytest.mark.parametrize("command", [[COMMAND], [sys.executable, "-m", "wavesym"]])
def test_the_command_passes_on_its_output_and_status(command: list[str | Path]) -> None:
    done = subprocess.run([*command, "lookup", IMAGE, "1b60", "0"], capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()[1]) == (1, "v_fmac_f32_e32")
    version = subprocess.check_output([*command, "--version"], text=True)
    assert version == f"wavesym {wavesym.__version__}\n"


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
def test_ctrl_c_stops_the_command() -> None:
    with subprocess.Popen(
        [COMMAND, "lookup", IMAGE],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
        # A shell's background jobs start with the signal ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(b"0x1b60\n")
        assert b"v_fmac" in process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT


@pytest.mark.skipif(sys.platform == "win32", reason="it sets a timer")
def test_a_profilers_timer_does_not_fail_a_copy(tmp_path: Path) -> None:
    handler = signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, 1e-4, 1e-4)
    try:
        args = ["wavesym", "extract", "-j1", str(LIBRARY), "-o", str(tmp_path)]
        statuses = {run(args) for _ in range(200)}
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
    assert statuses == {0}
    for entry, file in zip(wavesym.ls(LIBRARY), sorted(tmp_path.iterdir()), strict=True):
        assert file.stat().st_size == entry.size


def test_the_stubs_have_the_docstrings_that_help_shows() -> None:
    def check(nodes: list[ast.stmt], parent: object) -> None:
        for node in nodes:
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and not node.name.startswith("_"):
                item = getattr(parent, node.name)
                assert (ast.get_docstring(node) or "absent") == inspect.getdoc(item), node.name
                check(node.body, item)

    stubs = Path(wavesym.__file__).with_name("_native.pyi")
    check(ast.parse(stubs.read_text()).body, wavesym._native)


@pytest.mark.parametrize(
    "examples",
    [wavesym.__doc__, *re.findall(r"(?s)```pycon\n(.*?)```", MANUAL)],
    ids=lambda text: text.splitlines()[0][:40],
)
def test_shown_output_is_real(examples: str) -> None:
    test = doctest.DocTestParser().get_doctest(examples, {"wavesym": wavesym}, "manual", None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
    assert (failed, attempted > 0) == (0, True)


def test_the_recipe_for_many_ranks_adds_them_up(tmp_path: Path) -> None:
    [recipe] = re.findall(r"(?s)```python\n(.*?)```", MANUAL)
    (tmp_path / "hot_lines.py").write_text(recipe)
    ranks = [shutil.copy(PROFILE, tmp_path / f"{rank}_results.json") for rank in range(20)]
    command = [sys.executable, tmp_path / "hot_lines.py", *ranks]
    lines = subprocess.check_output(command, text=True).splitlines()
    expected = wavesym.report(PROFILE, code_objects=IMAGE).totals("line")[:10]
    assert lines == [
        f"{20 * row.samples} {row.unresolved or row.file} {row.line}" for row in expected
    ]
