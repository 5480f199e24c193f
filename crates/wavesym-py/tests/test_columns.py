"""Batch calls."""

import array
import ctypes
import pickle
import subprocess
import sys
import threading
from typing import Any

import numpy as np
import pandas as pd
import pytest

import wavesym
from support import IMAGE, llvm_sites

MODULE = wavesym.open(IMAGE)
PCS = [0x1B60, 0x1B00, 0x1B60, 0x1B10]


def test_columns_are_llvms() -> None:
    sites = list(llvm_sites(IMAGE.name))
    sites = [sites[index] for index in np.random.default_rng(1).integers(len(sites), size=1000)]
    columns = MODULE.lookup_all(site[0] for site in sites)
    names = ["address", "size", "symbol", "symbol_offset", "text"]
    for frame in pd.DataFrame(columns), columns.to_pandas():
        assert list(frame[names].itertuples(index=False)) == [site[:5] for site in sites]
        places = [f"{row.file}:{row.line}:{row.column}" for row in frame.itertuples()]
        assert places == [site[5].split()[1] for site in sites]


def test_columns_have_what_single_lookups_have() -> None:
    pcs = range(0x1B00, 0x1C00, 4)
    columns, sites = MODULE.lookup_all(pcs), [MODULE.lookup(pc) for pc in pcs]
    for name in wavesym.Site.__slots__ & columns.keys():
        assert columns[name] == [getattr(site, name) for site in sites]


@pytest.mark.parametrize(
    "pcs",
    [
        *(np.array(PCS, dtype) for dtype in ["u8", "i8", "u4", "i2", ">u8", "O"]),
        np.repeat(PCS, 2)[::2],
        np.array(PCS[::-1])[::-1],
        np.array([(0, pc) for pc in PCS], [("wave", "u1"), ("pc", "u8")])["pc"],
        np.frombuffer(b"\0" + array.array("Q", PCS).tobytes(), "u8", offset=1),
        pd.Series(PCS, index=[3, 2, 1, 0]),
        pd.Series(PCS, dtype="UInt64"),
        array.array("Q", PCS),
        array.array("I", PCS),
        array.array("Q", PCS).tobytes(),
        (ctypes.c_uint64 * 4)(*PCS),
        tuple(PCS),
        MODULE.lookup_all(PCS)["pc"],
    ],
    ids=lambda pcs: type(pcs).__name__,
)
def test_any_integers_will_do(pcs: Any) -> None:
    assert MODULE.lookup_all(pcs)["address"] == PCS


@pytest.mark.parametrize(
    ("pcs", "error"),
    [
        (np.array(PCS, float), TypeError),
        (np.array([PCS]), ValueError),
        (b"abc", ValueError),
        ("0x1b60", TypeError),
        (0x1B60, TypeError),
        ([-1], OverflowError),
    ],
)
def test_nothing_else_is_taken_for_pcs(pcs: Any, error: type[Exception]) -> None:
    with pytest.raises(error):
        MODULE.lookup_all(pcs)


@pytest.mark.parametrize("pcs", [[], b"", np.array([]), np.array([], "u8")])
def test_no_pcs_give_no_rows(pcs: Any) -> None:
    columns = MODULE.lookup_all(pcs)
    assert pd.DataFrame(columns).shape == columns.to_pandas().shape == (0, len(columns))


def test_a_pc_without_an_answer_is_missing_not_zero() -> None:
    columns = MODULE.lookup_all([0x1B60, 2**64 - 4])
    assert (columns["line"][:], columns["text"][-1], columns["error"][0]) == ([8, None], None, None)
    for frame in pd.DataFrame(columns), columns.to_pandas():
        assert frame.pc.tolist() == [0x1B60, 2**64 - 4]
        assert list(frame.loc[1].dropna().index) == ["pc", "frames_incomplete", "error"]
        assert "outside" in frame.error[1]


def test_large_numbers_beside_missing_ones_stay_exact() -> None:
    columns = wavesym.AddressSpace().lookup_all([2**60 + 1, 0], objects=[0, 1])
    assert np.asarray(columns["pc"]).tolist() == [2**60 + 1, None]


def test_columns_pickle() -> None:
    columns = MODULE.lookup_all([*PCS, 0])
    assert pickle.loads(pickle.dumps(columns)).to_pandas().equals(columns.to_pandas())


def test_numpy_is_not_needed() -> None:
    code = f"""
import sys, wavesym
assert wavesym.open({str(IMAGE)!r}).lookup_all([0x1B60])["line"][0] == 8
assert "numpy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_other_threads_run_meanwhile() -> None:
    # With so long an interval, the main thread only runs if the worker lets go of the lock.
    pcs, seen = array.array("Q", [0x1B60]) * 10_000, threading.Event()
    MODULE.lookup_all(pcs)
    let_go = []
    worker = threading.Thread(
        target=lambda: let_go.append(any(MODULE.lookup_all(pcs) and seen.is_set() for _ in pcs))
    )
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        worker.start()
        seen.set()
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert let_go == [True]
