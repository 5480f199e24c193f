"""Address spaces and recordings."""

import ctypes
import os
import sys
from pathlib import Path
from typing import Any

import pytest

import wavesym
from support import BASE, FIXTURES, IMAGE, known, rows

TEXT = "v_fmac_f32_e32 v4, s4, v0"


@pytest.mark.parametrize(
    "source",
    [wavesym.open(IMAGE), IMAGE, IMAGE.as_uri(), IMAGE.read_bytes()],
    ids=["module", "path", "uri", "bytes"],
)
def test_an_id_outlives_its_addresses(source: Any) -> None:
    space, load = wavesym.AddressSpace(), wavesym.Load(7, BASE, 0x5000, BASE)
    assert space.load(source, id=7, base=BASE, size=0x5000) == []
    assert space.loads() == [load]
    site = space.lookup(BASE + 0x1B60)
    assert (site.pc, site.object, site.object_offset, site.text) == (BASE + 0x1B60, 7, 0x1B60, TEXT)

    assert (space.unload(7), space.unload(7)) == (load, None)
    assert space.lookup(0x1B60, object=7) == site
    with pytest.raises(wavesym.AddressError):
        space.lookup(BASE + 0x1B60)
    assert space.forget(7) == load
    with pytest.raises(wavesym.AddressError):
        space.lookup(0x1B60, object=7)


def test_a_load_displaces_what_it_overlaps() -> None:
    space = wavesym.AddressSpace()
    space.load(IMAGE, id=1, base=BASE, size=0x5000)
    displaced = space.load(IMAGE, id=2, base=BASE + 0x1000, size=0x5000, delta=BASE)
    assert [load.id for load in displaced] == [1]
    columns = space.lookup_all([BASE + 0x1B60, 0xB60, 0x1B60, 0], objects=[0, 2, 1, 3])
    assert columns["text"] == [TEXT, TEXT, TEXT, None]
    assert columns["object"] == [2, 2, 1, None]
    with pytest.raises(ValueError, match="2 PCs, but 1 objects"):
        space.lookup_all([1, 2], objects=[1])
    with pytest.raises(ValueError, match="id 0"):
        space.load(IMAGE, id=0, base=BASE, size=1)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.filterwarnings("ignore::wavesym.InputWarning")
def test_host_code_resolves_too() -> None:
    space = wavesym.AddressSpace()
    space.load_process(os.getpid())
    pc = ctypes.cast(ctypes.pythonapi.PyObject_Repr, ctypes.c_void_p).value
    site = space.lookup(pc)
    assert (site.symbol, site.symbol_offset, site.text) == ("PyObject_Repr", 0, None)
    assert "python" in site.binary
    assert space.lookup_all([pc])["symbol"] == ["PyObject_Repr"]


def test_frames_without_their_split_debug_info_say_so(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    module = wavesym.open((FIXTURES / "host/threshold.o").read_bytes())
    monkeypatch.chdir(tmp_path)  # Its .dwo is named from the checkout.
    pc = module.functions()[0].address
    space, recorder = wavesym.AddressSpace(), wavesym.Recorder()
    space.load(module, id=1, base=BASE, size=0x5000)
    recorder.load("", bytes(module), id=1, base=BASE, size=0x5000, time=0)
    for asked, at in (module, pc), (space, BASE + pc), (recorder.recording(), BASE + pc):
        assert asked.lookup(at).frames_incomplete is True
        frame = asked.lookup_all([at, 2**60]).to_pandas()
        assert frame[frame.frames_incomplete].error.isna().tolist() == [True]
    assert wavesym.open(FIXTURES / "host/threshold.o").lookup(pc).frames_incomplete is False


def test_a_recording_answers_as_the_command_does() -> None:
    folder, pc = FIXTURES / "recording", BASE + 0x1B60
    recording = wavesym.Recording(folder)
    found = [recording.lookup(pc, time=200), recording.lookup(0x1B60, object=2)]
    expected = rows("lookup", folder, f"{pc:#x}@200", "2:0x1b60")
    assert list(map(known, found)) == list(map(known, expected))
    with pytest.raises(wavesym.AddressError, match="give a time"):
        recording.lookup(pc)


def test_a_saved_recording_tells_loads_apart_by_time(tmp_path: Path) -> None:
    recorder = wavesym.Recorder()
    recorder.load(IMAGE.as_uri(), id=1, base=BASE, size=0x5000, time=10)
    assert recorder.unload(1, time=20).id == 1
    uri = "memory://1#offset=0x1000&size=10944"
    recorder.load(uri, IMAGE.read_bytes(), id=2, base=BASE, size=0x5000, time=30)
    recorder.recording().save(tmp_path)
    columns = wavesym.Recording(tmp_path).lookup_all([BASE + 0x1B60] * 3, times=[15, 5, 35])
    assert (columns["object"], columns["text"]) == ([1, None, 2], [TEXT, None, TEXT])


def test_files_that_were_not_copied_are_remapped(tmp_path: Path) -> None:
    old, new = tmp_path / "old", tmp_path / "new"
    old.mkdir()
    (old / "image.co").write_bytes(IMAGE.read_bytes())
    recorder = wavesym.Recorder(copy="none")
    recorder.load((old / "image.co").as_uri(), id=1, base=BASE, size=0x5000, time=0)
    recorder.recording().save(tmp_path / "saved")
    old.rename(new)
    with pytest.raises(wavesym.AddressError, match=r"image\.co"):
        wavesym.Recording(tmp_path / "saved").lookup(BASE + 0x1B60)
    assert (
        wavesym.Recording(tmp_path / "saved", remap={old: new}).lookup(BASE + 0x1B60).text == TEXT
    )
