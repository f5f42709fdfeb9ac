"""Plots of saved runs and studies, from the command line."""

from pathlib import Path

import pandas as pd
from PIL import Image
from pytest import approx

import tdgui
from tdgui.cli import main


def test_a_saved_run_is_plotted_with_a_title_a_size_and_a_font(capsys):
    run = tdgui.train("cliff", episodes=9)
    run.save("run.tdrun")
    keys = ["kind=state_value", "state=2,0", "title=Costs, in $", "size=3,2", "font=serif", "log_y=true"]
    assert main(["plot", "run.tdrun", "--figure", *keys, "--out", "v.csv", "v.png", "v.svg"]) == 0
    assert pd.read_csv("v.csv")["max Q"].iloc[-1] == approx(run.v[24])
    assert Image.open("v.png").size == (600, 400)
    assert "Costs, in $" in Path("v.svg").read_text() and "DejaVuSerif" in Path("v.svg").read_text()
    assert main(["plot", "run.tdrun", "--figure", "smothing=3", "--out", "v.png"]) == 2
    assert "smoothing" in capsys.readouterr().err


def test_a_study_takes_a_state_an_action_and_figures(monkeypatch, capsys):
    monkeypatch.setattr("tdgui.charts.figures.FORMATS", (".csv",))
    flags = ["--episodes", "5", "--seeds", "3", "--vary", "alpha=0.1,0.9", "--state", "2,0", "--action", "up"]
    assert main(["study", "cliff", *flags, "--figure", "metric=action_share", "--out", "out"]) == 0
    assert "up in state (2, 0)" in pd.read_csv("out/figures/1-curves-action_share.csv").note[0]
    assert main(["plot", "out", "--figure", "kind=differences", "baseline=0", "band=bootstrap", "--out", "d.csv"]) == 0
    returns = tdgui.load_study("out").returns.mean(axis=2)
    assert pd.read_csv("d.csv").iloc[1:, 2].tolist() == approx(returns[1] - returns[0])
    capsys.readouterr()
    assert main(["plot", "out", "--figure", "metric=total_reward", "--out", "d.csv"]) == 2
    assert "did not measure" in capsys.readouterr().err
