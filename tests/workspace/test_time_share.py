from tdgui.workspace.time_share import TimeShare


def turns_in_ten_seconds(monkeypatch, cost):
    """When a chore is done, if it is tried each millisecond."""
    now = [0.0]
    monkeypatch.setattr("tdgui.workspace.time_share.time", type("Clock", (), {}))
    for clock in ("perf_counter", "thread_time"):
        monkeypatch.setattr(f"tdgui.workspace.time_share.time.{clock}", lambda: now[0], raising=False)
    share = TimeShare(0.1, allowance=0.2)
    turns = []
    while now[0] < 10:
        if share.has_time:
            turns.append(now[0])
            with share:
                now[0] += cost
        now[0] += 0.001
    return turns


def test_a_quick_chore_has_the_allowance_and_then_its_share(monkeypatch):
    assert 1190 <= len(turns_in_ten_seconds(monkeypatch, 0.001)) <= 1205  # (0.2 + 0.1 × 10) / 0.001


def test_a_slow_chore_is_spread_out_from_the_start(monkeypatch):
    _, *turns = turns_in_ten_seconds(monkeypatch, 0.1)  # the first is free, as it may have had to compile
    assert [round(turn - turns[0], 1) for turn in turns] == list(range(10))  # 0.1 s is a tenth of each second
