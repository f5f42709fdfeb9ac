"""Tables as people really have them."""

import json
import os
import pickle
import zipfile
from collections import defaultdict
from datetime import date
from functools import partial
from pathlib import Path

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from gymnasium.spaces import Discrete
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from support import Scripted

import tdgui

Q = np.round(np.random.default_rng(0).normal(size=(16, 4)), 4)
NAMES = ["left", "down", "right", "up"]
ROW, COLUMN = np.divmod(range(16), 4)
ROWS = dict(enumerate(Q))
PAIRS = dict(np.ndenumerate(Q))
WIDE = pd.DataFrame(Q, columns=NAMES)
LONG = pd.DataFrame([(*pair, value) for pair, value in PAIRS.items()], columns=["state", "action", "q"])
LFS = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 640\n"


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")


def lines(separator=",", decimal="."):
    return [separator.join(str(x).replace(".", decimal) for x in row) for row in Q]


def dump(name, content, protocol=4):
    Path(name).write_bytes(pickle.dumps(content, protocol))


def torch_zip(name):
    with zipfile.ZipFile(name, "w") as archive:
        archive.writestr("q/data.pkl", pickle.dumps({}))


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
        n, "\ufeffMeine Tabelle 2;;;\r\n;;;\r\n←;↓;→;↑\r\n" + "\r\n\r\n".join(lines(";", ","))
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
    "rows.pkl": lambda n: dump(n, ROWS),
    "visits.csv": lambda n: LONG.rename(columns={"q": "q_value"}).assign(visits=7).to_csv(n, index=False),
    "q-first.csv": lambda n: LONG.assign(n=7)[["q", "n", "action", "state"]].sort_values("q").to_csv(n),
    "long-names.csv": lambda n: LONG.assign(state="s" + LONG.state.astype(str), action=NAMES * 16).to_csv(n),
    "long-cells.csv": lambda n: LONG.assign(col=LONG.state % 4, row=LONG.state // 4).drop(columns="state").to_csv(n),
    "column-first.csv": lambda n: WIDE.assign(col=COLUMN, row=ROW)[["col", "row", *NAMES]].to_csv(n, index=False),
    "with-best.csv": lambda n: WIDE.assign(action=1, visits=3).to_csv(n, index_label="state"),
    "compass.csv": lambda n: pd.DataFrame(Q, columns=list("WSEN"))[list("NESW")].to_csv(n),
    "numbered.csv": lambda n: pd.DataFrame(Q)[[2, 0, 3, 1]].to_csv(n, index=False),
    "from-one.csv": lambda n: pd.DataFrame(Q, range(1, 17), ["Q1", "Q2", "Q3", "Q4"]).iloc[::-1, ::-1].to_csv(n),
    "both.csv": lambda n: pd.DataFrame(Q, columns=[f"{x} ({a})" for a, x in enumerate(NAMES)]).iloc[:, ::-1].to_csv(n),
    "listed.json": lambda n: write(n, json.dumps({"actions": NAMES[::-1], "q": Q[:, ::-1].tolist()})),
    "long.json": lambda n: LONG.assign(visits=7).to_json(n, orient="records"),
    "pairs.json": lambda n: write(n, json.dumps({str((np.int64(s), a)): x for (s, a), x in PAIRS.items()})),
    "pairs.p": lambda n: dump(n, defaultdict(float, PAIRS), 0),
    "cell-pairs.pkl": lambda n: dump(n, {(divmod(s, 4), NAMES[a]): x for (s, a), x in PAIRS.items()}),
    "nested.pkl": lambda n: dump(n, defaultdict(dict, {s: dict(enumerate(row)) for s, row in ROWS.items()})),
    "function.pkl": lambda n: dump(n, defaultdict(Q.copy, ROWS)),
    "partial.pkl": lambda n: dump(n, defaultdict(partial(np.zeros, 4), ROWS), 2),
    "lambda.pkl": lambda n: Path(n).write_bytes(cloudpickle.dumps(defaultdict(lambda: np.zeros(4), ROWS))),
    "no-extension": lambda n: dump(n, Q),
    "dict.npy": lambda n: np.save(n, ROWS),
    "dict.npz": lambda n: np.savez(n, Q=PAIRS, visits=np.ones((16, 4))),
    "dict.txt": lambda n: write(n, f"Final table:\n{ROWS}"),
    "pairs.txt": lambda n: write(n, f"Q = {defaultdict(float, PAIRS)}"),
    "lambda.txt": lambda n: write(n, str(defaultdict(lambda: np.zeros(4), ROWS))),
    "wrapped.txt": lambda n: write(n, np.array2string(Q.reshape(4, 4, 4), max_line_width=25)),
    "items.txt": lambda n: write(n, "".join(f"State {s}: {row}\n" for s, row in reversed(ROWS.items()))),
    "items.csv": lambda n: pd.DataFrame(ROWS.items(), columns=["state", "q"])[::-1].reset_index(drop=True).to_csv(n),
    "letters.csv": lambda n: pd.DataFrame(Q, columns=list("ABCD")).to_csv(n, index=False),
    "from-r.csv": lambda n: pd.DataFrame(Q, range(1, 17), ["V1", "V2", "V3", "V4"]).to_csv(n),
    "floats.csv": lambda n: pd.DataFrame(Q, np.arange(16.0), np.arange(4.0)).iloc[::-1, ::-1].to_csv(n),
    "visits-first.csv": lambda n: WIDE.assign(visits=range(15, -1, -1))[["visits", *NAMES]].to_csv(n, index=False),
    "remarks.csv": lambda n: WIDE.assign(tile="ice")[["tile", *NAMES]][::-1].to_csv(n),
    "indexed.txt": lambda n: np.savetxt(n, np.c_[range(16), Q][::-1], header="My Q table by state"),
    "repr.txt": lambda n: write(n, repr(Q)),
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


@pytest.mark.parametrize("name", ["q.csv", "q.json", "q.tdrun"])
@pytest.mark.parametrize("other", [{"ranges": [(-1, 1)] * 4}, {"bucket_rule": "nearest"}])
def test_a_table_made_with_other_edges_is_refused(name, other):
    tdgui.Run("cartpole", **other).export(name)
    with pytest.raises(tdgui.InputError, match="buckets and ranges"):
        tdgui.Run("cartpole", initial_q=name)


@pytest.mark.parametrize(
    "text",
    [
        "dealer_card,player_sum,usable_ace,hit,stand\n2,13,False,-0.5,-0.25\n10,20,True,0.125,0.75",
        'state,0,1\n"(13, 2, False)",-0.25,-0.5\n"(20, 10, True)",0.75,0.125',
        '"(13, 2, False)",[-0.25 -0.5 ]\n"(20, 10, True)","[0.75, 0.125]"',
        ",,,0,1\n13,2,0,-0.25,-0.5\n20,10,1,0.75,0.125",
        "13,2,False,-0.25,-0.5\n20,10,True,0.75,0.125",
        "sum,dealer,ace,action,value\n13,2,no,hit,-0.5\n13,2,no,stick,-0.25\n20,10,yes,0,0.75\n20,10,yes,1,0.125",
        "{(13, 2, np.False_): array([-0.25, -0.5 ], dtype=float32), (20, 10, 1): array([0.75 , 0.125])}",
    ],
)
def test_blackjack_with_only_the_states_that_were_met(text):
    write("q.csv", text)
    table = np.zeros((32, 11, 2, 2))
    table[13, 2, 0] = -0.25, -0.5
    table[20, 10, 1] = 0.75, 0.125
    assert (tdgui.Run("blackjack", initial_q="q.csv").q == table.reshape(-1, 2)).all()


def test_keys_are_observations_where_those_do_not_start_at_0():
    env = Scripted([(1, 0, True, False)])
    env.observation_space = Discrete(3, start=-1)
    dump("q.pkl", {-1: [1, 2], 1: [3, 4]})
    assert tdgui.Run(env=env, initial_q="q.pkl").q.tolist() == [[1, 2], [0, 0], [3, 4]]
    env.action_space = Discrete(2, start=1)
    dump("q.pkl", {(-1, 1): 5})
    assert tdgui.Run(env=env, initial_q="q.pkl").q.tolist() == [[5, 0], [0, 0], [0, 0]]
    dump("q.pkl", {1: [3, 4]})
    with pytest.raises(tdgui.InputError, match="counted from 0"):
        tdgui.Run(env=env, initial_q="q.pkl")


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
        ("q.npy", lambda n: np.save(n, {"q": Q, "made": date.today()}), "datetime.date"),
        ("q.pkl", lambda n: pd.DataFrame(Q).to_pickle(n), "pandas.*to_csv"),
        ("q.pt", torch_zip, "torch.save"),
        ("q.pkl", lambda n: dump(n, 119547037146038801333356, 2), "torch.save"),
        ("q.npy", lambda n: write(n, LFS), "Git LFS"),
        ("q.csv", lambda n: write(n, LFS), "Git LFS"),
        ("q.tdrun", lambda n: write(n, LFS), "Git LFS"),
        ("q.txt", lambda n: write(n, str(np.ones((500, 6)))), "printing left out"),
        ("q.txt", lambda n: write(n, "{0: __import__('os').mkdir('sprung')}"), "not a number"),
        ("q.csv", lambda n: LONG.assign(q_value=1).to_csv(n), "which column holds Q"),
        ("q.csv", lambda n: LONG.rename(columns={"q": "mine"}).assign(yours=1).to_csv(n), "which column holds Q"),
        ("q.csv", lambda n: LONG.rename(columns={"q": "visits"}).to_csv(n), "which column holds Q"),
        ("q.csv", lambda n: pd.concat([LONG, LONG[:1]]).to_csv(n, index=False), "lines 2 and 66"),
        ("q.csv", lambda n: pd.DataFrame(Q, columns=[*NAMES[:3], "visits"]).to_csv(n), "which action"),
        ("q.csv", lambda n: pd.DataFrame(Q, columns=["oben", "unten", "links", "rechts"]).to_csv(n), "which action"),
        ("q.csv", lambda n: pd.DataFrame(Q, columns=list("OULR")).to_csv(n), "which action"),
        ("q.csv", lambda n: WIDE[::-1].to_csv(n, index_label="rank"), "which state"),
        ("q.txt", lambda n: np.savetxt(n, Q, header="oben unten links rechts"), "which action"),
        ("q.csv", lambda n: LONG.rename(columns={"q": "q_mine"}).assign(value=1).to_csv(n), "which column holds Q"),
        ("q.csv", lambda n: WIDE.assign(x=ROW, y=COLUMN)[["x", "y", *NAMES]].to_csv(n, index=False), "which state"),
        ("q.csv", lambda n: pd.DataFrame(Q, [0, *range(15)]).to_csv(n), "lines 2 and 3"),
        ("q.csv", lambda n: pd.DataFrame(Q, [*range(15), "mean"]).to_csv(n), "line 17.*'mean'"),
        ("q.csv", lambda n: pd.DataFrame(Q[:9]).to_csv(n), r"\(9, 4\)"),
        ("q.pkl", lambda n: dump(n, {divmod(s, 4): 0.5 for s in range(16)}), "states alone"),
        ("q.pkl", lambda n: dump(n, {"q": Q, "q_table": -Q}), "both 'q' and 'q_table'"),
        ("q.json", lambda n: write(n, json.dumps({"1": [0] * 4, "s1": [1] * 4})), "mean the same"),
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
    dump("q.pkl", defaultdict(list, {"qtable": Q, "note": Trap()}))
    with pytest.raises(tdgui.InputError, match="mkdir"):
        read("q.pkl")
    dump("q.pkl", defaultdict(partial(print, Trap()), ROWS))
    assert (read("q.pkl") == Q).all() and not Path("sprung").exists()


def test_a_small_file_that_unfolds_hugely_is_refused():
    nested = [0.0]
    for _ in range(40):
        nested = [nested, nested]
    Path("q.pkl").write_bytes(pickle.dumps(nested))
    with pytest.raises(tdgui.InputError, match="over the limit"):
        read("q.pkl")


@pytest.mark.parametrize(
    "name",
    [
        "dict.npy",
        "plain.npy",
        "one.npz",
        "pandas.csv",
        "german.csv",
        "visits.csv",
        "by-cell.json",
        "course-4.pkl",
        "dict.txt",
    ],
)
@settings(max_examples=80)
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
