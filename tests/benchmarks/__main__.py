"""python tests/benchmarks [SECTION ...] [--peer NAME=COMMAND ...]

Every figure is a ratio to something timed in the same run. A peer is a command that takes a workload's name
(W1, W2, W3, W4-W1, W4-W3) and prints its steps per CPU second on its last line.
"""

import argparse
import os
import tempfile

import engine
import scaling
import window

SECTIONS = {
    "runs": engine.runs,
    "methods": engine.methods,
    "own": engine.own_algorithms,
    "python": engine.python_environments,
    "scaling": scaling.operations,
    "launch": window.launch,
    "window": window.frames,
    "figure-6.3": scaling.figure_6_3,
}

parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS) + "; all but the last by default")
parser.add_argument("--peer", action="append", default=[])
options = parser.parse_args()
engine.PEERS.update(peer.split("=", 1) for peer in options.peer)
with tempfile.TemporaryDirectory() as home:
    os.environ["TDGUI_HOME"] = home
    for name in options.sections or list(SECTIONS)[:-1]:
        print(f"\n## {name}", flush=True)
        SECTIONS[name]()
