"""Whether time and memory grow no faster than the data."""

import tempfile
import time
import timeit
import tracemalloc
from functools import partial
from pathlib import Path

from engine import seconds

import tdgui


def room(side):
    rows = ["S" + "." * (side - 1), *["." * side] * (side - 2), "." * (side - 1) + "G"]
    return {"env": "tdgui/Grid-v0", "env_options": {"map": ["step = -1", "slip = 0.1", *rows]}}


def peak(job):
    tracemalloc.start()
    job()
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most


def jobs(side, folder):
    run = tdgui.train(**room(side), alpha=0.5, steps=3000 * side**2)
    found = {
        "solve": partial(tdgui.solve, **room(side)),
        "evaluate": run.evaluate,
        "go back": lambda: (run.go_to(step=run.steps // 3), run.go_to(step=run.timeline.end[0])),
        "save": partial(run.save, folder / "a.tdrun"),
        "load": partial(tdgui.load, folder / "a.tdrun"),
    }
    for suffix in ("csv", "npy", "json", "pkl"):
        found[f"export {suffix}"] = partial(run.export, folder / f"q.{suffix}")
        found[f"import {suffix}"] = partial(tdgui.Run, **room(side), initial_q=folder / f"q.{suffix}")
    return found


def operations():
    with tempfile.TemporaryDirectory() as folder:
        small, large = (
            {name: (seconds(job, time.perf_counter), peak(job)) for name, job in jobs(side, Path(folder)).items()}
            for side in (63, 200)
        )
    print("A 200x200 grid, against one with a tenth of the states and of the steps:")
    for name, (spent, memory) in large.items():
        longer, larger = spent / small[name][0], memory / small[name][1]
        print(f"{name:12} {spent * 1000:7.1f} ms  {longer:5.1f}x the time  {larger:5.1f}x the memory")
    began = time.perf_counter()
    run = tdgui.train(steps=100_000_000)
    whole, episodes = time.perf_counter() - began, run.episodes
    jumps = [timeit.timeit(partial(run.go_to, episodes * i // 37), number=1) for i in range(36, 0, -1)]
    print(f"A jump in 100 million steps: {max(jumps) / whole:.2%} of the run's time at the worst")


def figure_6_3():
    import resource  # not on Windows

    sizes = [{"episodes": 100, "seeds": 50_000}, {"episodes": 100_000, "seeds": 10}]
    vary = {"algorithm": ["sarsa", "q-learning", "expected-sarsa"], "alpha": [i / 20 for i in range(2, 21)]}
    began = time.perf_counter()
    result = tdgui.study("cliff", configurations=sizes, vary=vary, evaluate=False)
    spent, memory = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"{result.steps:,} steps in {spent:.0f} s, with a peak of {memory / 1000:.0f} MB")
    for i, configuration in enumerate(result.configurations):
        if configuration.levels["alpha"] in (0.1, 0.5, 1):
            print(f"  {configuration.name}: {result.values(i, 'return').mean():.1f}")
    study = partial(tdgui.study, "cliff", workers=1, evaluate=False)
    overhead = seconds(partial(study, steps=1, seeds=200_000)) / 200_000
    print(f"A seed's overhead: {overhead / (seconds(partial(study, steps=10**7, seeds=1)) / 10**7):.0f} steps' worth")
