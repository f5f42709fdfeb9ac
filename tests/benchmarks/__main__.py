"""python tests/benchmarks [SECTION ...] [--peer NAME=COMMAND ...]

Every figure is a ratio to something timed in the same run. A peer is a command that takes the name of one of the
workloads in workloads.py, and prints its steps per CPU second on its last line. jax_peer.py is one, and is used
wherever JAX is installed: pip install -e ".[benchmark]".
"""

import argparse
import os
import shlex
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import engine
import scaling
import studies
import window

USUAL = {
    "runs": engine.runs,
    "seeds": engine.many_seeds,
    "tests": studies.periodic_tests,
    "lesson": studies.lesson,
    "own": engine.own_code,
    "act": engine.acting,
    "python": engine.python_environments,
    "launch": window.launch,
    "window": window.frames,
}
SLOW = {"scaling": scaling.operations, "methods": engine.methods, "figure-6.3": scaling.figure_6_3}
SECTIONS = USUAL | SLOW

parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("sections", nargs="*", help=f"{', '.join(USUAL)}; and only if named, {', '.join(SLOW)}")
parser.add_argument("--peer", action="append", default=[], metavar="NAME=COMMAND")
options = parser.parse_args()
if unknown := set(options.sections) - set(SECTIONS):
    parser.error(f"there is no section {min(unknown)}. Choose from {', '.join(SECTIONS)}.")
if find_spec("jax"):
    engine.PEERS["JAX"] = [sys.executable, str(Path(__file__).with_name("jax_peer.py"))]
for peer in options.peer:
    name, _, command = peer.partition("=")
    if not command:
        parser.error(f"--peer {peer}: give NAME=COMMAND.")
    engine.PEERS[name] = shlex.split(command)
if not engine.PEERS:
    print('There is no peer to compare with. For JAX: pip install -e ".[benchmark]"')
with tempfile.TemporaryDirectory() as home:
    os.environ["TDGUI_HOME"] = home
    for name in options.sections or USUAL:
        print(f"\n## {name}", flush=True)
        began = time.perf_counter()
        SECTIONS[name]()
        print(f"({time.perf_counter() - began:.0f} s)", flush=True)
