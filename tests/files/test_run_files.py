import errno
import io
import json
import os
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, same_bits

import tdgui
from tdgui.run.snapshots import checked_log
from tdgui.settings import limits

SAMPLE = ROOT / "tests" / "fixtures" / "version-1.tdrun"


def sample_run():
    """What the sample file holds: a mid-run change, a hand-chosen action and live traces, mid-episode."""
    run = tdgui.Run("cheese-maze", eval_every=2).train(episodes=5)
    run.change(alpha=0.3)
    for action in ("right", "right", "right"):
        run.step(action=action)
    return run


def rewrite(member, change):
    with zipfile.ZipFile(SAMPLE) as source, zipfile.ZipFile("run.tdrun", "w") as target:
        for name in source.namelist():
            target.writestr(name, change(source.read(name)) if name == member else source.read(name))


def test_the_sample_of_format_1_opens_whole_and_goes_on_bit_for_bit():
    loaded = tdgui.load(SAMPLE)
    fresh = sample_run()
    assert loaded.settings == fresh.settings and list(loaded.evaluations) == [2, 4]
    assert same_bits(loaded.train(episodes=20), fresh.train(episodes=20))
    for run in (loaded, fresh):
        run.go_to(episode=3)
    assert same_bits(loaded, fresh) and loaded.settings.alpha == 0.1


def test_a_newer_format_is_refused_by_name():
    rewrite("run.json", lambda data: json.dumps(json.loads(data) | {"version": 3}))
    with pytest.raises(tdgui.InputError, match=r"run\.tdrun.*version 3.*newer"):
        tdgui.load("run.tdrun")


@pytest.mark.parametrize(
    ("member", "field"), [("cursor", "state"), ("cursor", "t"), ("cursor", "held"), ("entries", "state")]
)
def test_an_index_out_of_range_never_reaches_the_loop(member, field):
    def corrupt(data):
        array = np.load(io.BytesIO(data))
        array[field] = 10**6
        out = io.BytesIO()
        np.save(out, array)
        return out.getvalue()

    rewrite(f"{member}.npy", corrupt)
    with pytest.raises(tdgui.InputError, match="do not fit"):
        tdgui.load("run.tdrun")


@settings(max_examples=150)
@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255), st.booleans())
def test_a_damaged_file_opens_unharmed_or_is_refused_clearly(where, flip, truncate):
    data = bytearray(SAMPLE.read_bytes())
    at = int(where * len(data))
    data[at] ^= flip
    Path("run.tdrun").write_bytes(data[:at] if truncate else data)
    try:
        assert same_bits(tdgui.load("run.tdrun"), tdgui.load(SAMPLE))
    except tdgui.InputError as error:
        assert "run.tdrun" in str(error)


def test_a_file_that_unpacks_too_large_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    with zipfile.ZipFile("run.tdrun", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("q.npy", bytes(2000))
    with pytest.raises(tdgui.InputError, match="unpacks to"):
        tdgui.load("run.tdrun")


def test_an_environment_object_is_supplied_again():
    run = tdgui.train(env=gymnasium.make("CartPole-v1"), steps=333)
    run.save("run.tdrun")
    with pytest.raises(tdgui.InputError, match="env="):
        tdgui.load("run.tdrun")
    loaded = tdgui.load("run.tdrun", env=gymnasium.make("CartPole-v1"))
    assert same_bits(loaded.train(steps=200), run.train(steps=200))


def test_a_run_keeps_the_table_that_it_started_from():
    np.save("start.npy", np.ones((16, 4)))
    tdgui.train(initial_q="start.npy").save("run.tdrun")
    Path("start.npy").unlink()
    run = tdgui.load("run.tdrun")
    run.go_to(episode=0)
    assert (run.q == 1).all()


@pytest.mark.parametrize("name", ["a.tdrun", "a.csv", "a.npy", "a.json", "a.pkl", "a.py", "a.toml"])
def test_a_full_disk_leaves_the_earlier_file_intact(name, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    Path(name).write_text("earlier")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(tdgui.InputError, match="No space"):
        tdgui.Run().export(name)
    assert [path.read_text() for path in Path().iterdir()] == ["earlier"]


@pytest.mark.parametrize("delay", [0.0, 0.013, 0.041])
def test_killing_the_process_during_saves_leaves_a_whole_file(delay):
    script = "import tdgui\nrun = tdgui.train(episodes=200_000)\nwhile True:\n run.save('a.tdrun'); print(flush=True)"
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        time.sleep(delay)
        process.kill()
    assert tdgui.load("a.tdrun").episodes == 200_000


def test_a_log_that_was_read_holds_no_stray_memory():
    log = tdgui.train("cliff", episodes=3).timeline.log
    as_read = np.full(log.nbytes, 255, "u1").view(log.dtype)
    for name in log.dtype.names:
        as_read[name] = log[name]
    assert checked_log(as_read).view("u1").tobytes() == log.view("u1").tobytes()
