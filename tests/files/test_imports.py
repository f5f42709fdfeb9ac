"""Tables as people really have them."""

import json
import os
import pickle
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import tdgui

Q = np.round(np.random.default_rng(0).normal(size=(16, 4)), 4)
NAMES = ["left", "down", "right", "up"]


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")


def lines(separator=",", decimal="."):
    return [separator.join(str(x).replace(".", decimal) for x in row) for row in Q]


def read(name):
    return tdgui.Run(initial_q=name).q


SAVERS = {
    "plain.npy": lambda n: np.save(n, Q),
    "flat.npy": lambda n: np.save(n, Q.ravel()),
    "grid.npy": lambda n: np.save(n, np.asfortranarray(Q.reshape(4, 4, 4))),
    "one.npz": lambda n: np.savez_compressed(n, Q),
    "savetxt.txt": lambda n: np.savetxt(n, Q),
    "flat.txt": lambda n: np.savetxt(n, Q.ravel()),
    "headed.csv": lambda n: np.savetxt(n, Q, delimiter=",", header=",".join(NAMES)),
    "pandas.csv": lambda n: pd.DataFrame(Q).to_csv(n),
    "no-index.csv": lambda n: pd.DataFrame(Q).to_csv(n, index=False),
    "no-header.csv": lambda n: pd.DataFrame(Q).to_csv(n, header=False),
    "sorted.csv": lambda n: pd.DataFrame(Q, columns=NAMES).sort_values("up")[sorted(NAMES)].to_csv(n),
    "two-indexes.csv": lambda n: pd.DataFrame(Q, pd.MultiIndex.from_product([range(4)] * 2))[::-1].to_csv(n),
    "named.csv": lambda n: pd.DataFrame(Q, [f"s{i}" for i in range(16)], NAMES).to_csv(n, sep="\t"),
    "german.csv": lambda n: write(
        n, "\ufeffMeine Tabelle 2;;;\r\n;;;\r\nL;U;R;O\r\n" + "\r\n\r\n".join(lines(";", ","))
    ),
    "quoted.csv": lambda n: write(n, "\n".join(f'"{line}"' for line in lines('","', ","))),
    "margins.csv": lambda n: write(n, "\n".join(f",{line},," for line in lines()) + "\nmade in class"),
    "with-v.csv": lambda n: pd.DataFrame(Q, columns=NAMES).assign(V=1.5, best="up").to_csv(n),
    "prefixed.csv": lambda n: pd.DataFrame(Q, columns=[f"Q({x})" for x in NAMES]).iloc[:, ::-1].to_csv(n),
    "state-last.csv": lambda n: pd.DataFrame(Q).assign(state=range(16))[::-1].reset_index(drop=True).to_csv(n),
    "as-text.csv": lambda n: pd.DataFrame(Q, [f"s{i}" for i in range(16)], list("LDRU")).sort_index().to_csv(n),
    "cells.csv": lambda n: pd.DataFrame(Q, [str(divmod(i, 4)) for i in range(16)])[::-1].to_csv(n),
    "long.csv": lambda n: pd.DataFrame(Q).stack().rename_axis(["state", "action"]).rename("q").to_csv(n),
    "ours.tsv": lambda n: (tdgui.Run(initial_q=Q).export("q.csv"), pd.read_csv("q.csv").to_csv(n, sep="\t")),
    "printed.txt": lambda n: write(n, str(Q)),
    **{
        f"{orient}.json": lambda n, orient=orient: pd.DataFrame(Q, columns=NAMES)[sorted(NAMES)].to_json(
            n, orient=orient
        )
        for orient in ("records", "split", "index")
    },
    "default.pkl": lambda n: Path(n).write_bytes(pickle.dumps(defaultdict(list, enumerate(Q.tolist())))),
    "lists.json": lambda n: write(n, json.dumps(Q.tolist())),
    "by-state.json": lambda n: write(n, json.dumps(dict(enumerate(Q.tolist())))),
    "by-cell.json": lambda n: write(n, json.dumps({str(divmod(s, 4)): row for s, row in enumerate(Q.tolist())})),
    "pandas.json": lambda n: pd.DataFrame(Q, columns=NAMES).to_json(n),
    **{
        f"course-{p}.pkl": lambda n, p=p: Path(n).write_bytes(pickle.dumps({"qtable": Q, "gamma": np.float64(1)}, p))
        for p in (2, 4, 5)
    },
    "old-numpy.pkl": lambda n: Path(n).write_bytes(
        pickle.dumps({"qtable": Q}, 2).replace(b"numpy._core", b"numpy.core")
    ),
    "rows.pkl": lambda n: Path(n).write_bytes(pickle.dumps(dict(enumerate(Q)))),
}


@pytest.mark.parametrize("name", SAVERS)
def test_every_form_gives_the_same_table(name):
    SAVERS[name](name)
    assert read(name) == pytest.approx(Q, abs=1e-12)


@pytest.mark.parametrize("suffix", ["csv", "npy", "json", "pkl", "tdrun"])
@settings(max_examples=15)
@given(arrays(float, (16, 4), elements=st.floats(-1e20, 1e20)))
def test_our_own_exports_round_trip_exactly(suffix, table):
    tdgui.Run(initial_q=table).export(f"q.{suffix}")
    assert (read(f"q.{suffix}") == table).all()


def test_masked_actions_and_missing_terminal_rows():
    reachable = tdgui.solve().reachable
    pd.DataFrame(np.where(Q < 0, -np.inf, Q))[reachable].to_csv("q.csv")
    assert (read("q.csv")[reachable] == np.where(Q < 0, -1, Q)[reachable]).all()


def test_a_table_made_with_other_ranges_is_refused():
    tdgui.Run("cartpole", ranges=[(-1, 1)] * 4).export("q.csv")
    with pytest.raises(tdgui.InputError, match="buckets and ranges"):
        tdgui.Run("cartpole", initial_q="q.csv")


def test_a_table_shaped_like_the_buckets():
    table = np.arange(144.0).reshape(1, 1, 6, 12, 2)
    for saved in (table, table[0, 0]):
        np.save("q.npy", saved)
        assert (tdgui.Run("tutorial-cartpole", initial_q="q.npy").q.ravel() == table.ravel()).all()


@pytest.mark.parametrize(
    ("name", "save", "words"),
    [
        ("q.npy", lambda n: np.save(n, np.zeros((64, 4))), r"\(64, 4\).*\(16, 4\)"),
        ("q.npy", lambda n: np.save(n, Q.T), r"\(4, 16\).*Transpose"),
        ("q.npy", lambda n: np.save(n, np.where(Q[3, 1] == Q, np.nan, Q)), "state 3, action 1"),
        ("q.npy", lambda n: np.save(n, {"q": Q}), "Python objects"),
        ("q.csv", lambda n: pd.DataFrame(Q[:15]).to_csv(n, index=False), r"\(15, 4\).*\(16, 4\)"),
        ("q.csv", lambda n: np.savetxt(n, np.hstack([Q, Q[:, :1]])), r"\(16, 5\)"),
        ("q.csv", lambda n: write(n, "\n".join(["1,2,oops,4", *lines()[1:]])), "line 1, column 3: 'oops'"),
        (
            "q.csv",
            lambda n: write(n, "\n".join([*lines()[:5], "1,,3,4", *lines()[6:]])),
            "line 6, column 2: an empty cell",
        ),
        ("q.csv", lambda n: write(n, '"1,234",0,0,0\n' * 16), "decimal comma or a thousands"),
        ("q.csv", lambda n: pd.DataFrame(Q[:, :3]).to_csv(n), r"\(16, 3\)"),
        ("q.csv", lambda n: write(n, ""), "empty"),
        ("q.json", lambda n: write(n, json.dumps([[0, 0, "x", 0]] * 16)), r"\[0, 2\]: 'x'"),
    ],
)
def test_a_bad_table_names_the_file_and_the_place(name, save, words):
    save(name)
    with pytest.raises(tdgui.InputError, match=f"{name}.*{words}"):
        read(name)


def test_a_pickle_cannot_run_code():
    class Trap:
        def __reduce__(self):
            return os.mkdir, ("sprung",)

    Path("q.pkl").write_bytes(pickle.dumps({"qtable": Q, "note": Trap()}))
    with pytest.raises(tdgui.InputError, match="mkdir"):
        read("q.pkl")
    assert not Path("sprung").exists()


def test_a_small_file_that_unfolds_hugely_is_refused():
    nested = [0.0]
    for _ in range(40):
        nested = [nested, nested]
    Path("q.pkl").write_bytes(pickle.dumps(nested))
    with pytest.raises(tdgui.InputError, match="over the limit"):
        read("q.pkl")


@pytest.mark.parametrize("name", ["plain.npy", "one.npz", "pandas.csv", "german.csv", "by-cell.json", "course-4.pkl"])
@settings(max_examples=120)
@given(st.floats(0, 1), st.integers(0, 400), st.binary(max_size=3))
def test_a_damaged_table_is_read_or_refused_clearly(name, where, cut, insert):
    SAVERS[name](name)
    data = Path(name).read_bytes()
    at = int(where**2 * len(data))
    Path(name).write_bytes(data[:at] + insert + data[at + (cut if cut > 300 else cut % 3) :])
    try:
        assert np.isfinite(read(name)).all()
    except tdgui.InputError as error:
        assert name in str(error)
