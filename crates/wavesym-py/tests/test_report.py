"""Reports: totals, merging and exports."""

import json
import pickle
import shutil
import subprocess
from pathlib import Path
from typing import Any

import pandas as pd
import pytest

import wavesym
from support import COMMAND, FIXTURES, LIBRARY, PROFILE, rows

KINDS = ["kernel", "function", "line", "instruction", "class", "stall"]


@pytest.fixture
def report() -> wavesym.Report:
    return wavesym.report(PROFILE)


def test_totals_are_those_that_the_profile_was_generated_from(report: wavesym.Report) -> None:
    lines = (FIXTURES / "expected/profiles/line.jsonl").read_text().splitlines()
    expected = {
        (row.get("file"), row.get("line")): row["samples"] for row in map(json.loads, lines)
    }
    found = {(row.file, row.line): row.samples for row in report.totals("line")}
    assert {place: count for place, count in found.items() if place[0]} == {
        place: count for place, count in expected.items() if count and place[0]
    }
    assert (report.samples, report.unit, report.complete) == (120, "samples", True)


@pytest.mark.parametrize("by", KINDS)
def test_totals_are_the_commands(report: wavesym.Report, by: Any) -> None:
    assert report.totals(by) == rows("report", PROFILE, "--by", by)
    assert report.only("fade").totals(by, inclusive=True) == rows(
        "report", PROFILE, "--by", by, "--inclusive", "--kernel", "fade"
    )
    assert pd.DataFrame(report.totals(by)).samples.sum() == report.samples


def test_reports_and_totals_pickle_and_reports_add(report: wavesym.Report) -> None:
    copy = pickle.loads(pickle.dumps(report))
    for total in report + copy + copy, sum([copy] * 3), wavesym.Report.merge(iter([copy] * 3)):
        for by in KINDS:
            tripled = [3 * row.samples for row in report.totals(by)]
            assert [row.samples for row in total.totals(by)] == tripled
    assert copy.totals("instruction") == report.totals("instruction")
    assert pickle.loads(pickle.dumps(report.totals()))[0].name == "brightness"
    assert wavesym.Report.merge([]).totals() == []
    with pytest.raises(TypeError):
        1 + report


def test_a_cut_off_profile_warns(report: wavesym.Report, tmp_path: Path) -> None:
    text = PROFILE.read_text()
    (tmp_path / "cut.json").write_text(text[: len(text) // 2])
    with pytest.warns(wavesym.InputWarning, match="cut off"):
        cut = wavesym.report([tmp_path / "cut.json"], code_objects=FIXTURES / "objects")
    assert 0 < cut.samples < report.samples
    assert not (report + cut).complete


def test_failures_name_their_cause(report: wavesym.Report) -> None:
    with pytest.raises(FileNotFoundError, match=r"absent\.json"):
        wavesym.report("absent.json")
    with pytest.raises(ValueError, match="no profiles"):
        wavesym.report([])
    with pytest.raises(ValueError, match="kernel, function"):
        report.totals("lines")
    with pytest.raises(AttributeError, match="no line, only samples"):
        _ = report.totals()[0].line


@pytest.mark.parametrize("kind", ["csv", "folded", "pprof", "html"])
def test_exports_are_the_commands(tmp_path: Path, kind: str) -> None:
    ours, theirs = tmp_path / f"ours.{kind}", tmp_path / f"theirs.{kind}"
    getattr(wavesym.report(PROFILE, unsampled=kind == "html"), f"write_{kind}")(ours)
    subprocess.run([COMMAND, "report", PROFILE, "--output", theirs], check=True)
    assert ours.read_bytes() == theirs.read_bytes()


def test_an_export_never_replaces_an_input(tmp_path: Path) -> None:
    path = shutil.copy(PROFILE, tmp_path)
    library = shutil.copy(LIBRARY, tmp_path)
    for output in path, library:
        with pytest.raises(wavesym.Error, match="also an input"):
            wavesym.report(path, code_objects=library).write_csv(output)


def test_a_folder_is_read_and_kept_as_by_the_command(tmp_path: Path) -> None:
    shutil.copy(FIXTURES / "compressed/image_results.json.xz", tmp_path)
    (tmp_path / "2_results.json").write_text("{]")
    trace = Path(shutil.copy(FIXTURES / "profiles/image_kernel_trace.csv", tmp_path))
    with pytest.warns(wavesym.InputWarning, match=r"2_results\.json"):
        report = wavesym.report(tmp_path)
    assert (report.samples, report.complete) == (120, False)
    with pytest.raises(wavesym.Error, match="a profiler's file"):
        report.write_csv(trace)
