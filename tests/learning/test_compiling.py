"""Compiled parts are kept on disk, so that a later process need not compile them again."""

import subprocess
import sys

import numpy as np

import tdgui

RULE = """
def share():
    return {share}


def learn(Q, state, action, reward, alpha):
    Q[state, action] += share() * reward
"""
SCRIPT = """
import sys
import tdgui
from numba.core import event

with event.install_recorder("numba:run_pass") as recorder:
    run = tdgui.train(env="CliffWalking-v1", algorithm=sys.argv[1], steps=50)
compiled = {each.data["qualname"] for _, each in recorder.buffer}
print(run.q.sum(), any("passes_of" in name for name in compiled))
"""


def test_an_edited_rule_is_compiled_afresh_in_another_process_and_the_rest_of_the_loop_is_not(tmp_path):
    rule = tmp_path / "rule.py"
    rule.write_text(RULE.format(share=1.0))
    tdgui.train(env="CliffWalking-v1", algorithm=rule, steps=50)

    share = 1 + np.random.default_rng().random()  # so that no earlier test run has compiled it
    rule.write_text(RULE.format(share=share))
    done = subprocess.run([sys.executable, "-c", SCRIPT, rule], capture_output=True, text=True, check=True)
    total, compiled_the_passes = done.stdout.split()
    rewards = float(total) / share
    falls = (-rewards - 50) / 99  # a step costs 1, and a fall 100
    assert falls >= 0 and abs(falls - round(falls)) < 1e-9
    assert compiled_the_passes == "False"
