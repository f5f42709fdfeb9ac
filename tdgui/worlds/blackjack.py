"""Gymnasium's Blackjack, compiled: an endless deck, and a dealer who sticks on 17."""

from typing import Any

from tdgui.compiled.jit import Record, inline
from tdgui.compiled.random import below, draw
from tdgui.worlds.buckets import row_of

POINTS, ACE, CARDS, SHOWING, HIDDEN = range(5)  # the pose; POINTS counts aces as 1
STICK = 0


@inline
def card(now: Record) -> float:
    return min(below(draw(now)[0], 13) + 1.0, 10.0)


@inline
def total(points: float, ace: bool) -> float:
    return points + 10 if ace and points <= 11 else points


@inline
def observe(pose: Any) -> tuple[float, float, float]:
    hand = total(pose[POINTS], pose[ACE] > 0)
    return hand, pose[SHOWING], 1.0 if hand > pose[POINTS] else 0.0


@inline
def hit(now: Record) -> None:
    dealt = card(now)
    now.pose[POINTS] += dealt
    now.pose[CARDS] += 1
    if dealt == 1:
        now.pose[ACE] = 1


@inline
def reset(data: Any, now: Record) -> int:
    pose = now.pose
    pose[POINTS] = pose[ACE] = pose[CARDS] = 0.0
    pose[SHOWING] = card(now)
    pose[HIDDEN] = card(now)
    hit(now)
    hit(now)
    return row_of(data[0], observe(pose))


@inline
def step(data: Any, now: Record, state: int, action: int) -> tuple[int, float, bool, bool]:
    axes, (sab, natural_bonus) = data
    pose = now.pose
    if action != STICK:
        hit(now)
        bust = pose[POINTS] > 21
        return row_of(axes, observe(pose)), -1.0 if bust else 0.0, bust, False
    points, ace = pose[SHOWING] + pose[HIDDEN], pose[SHOWING] == 1 or pose[HIDDEN] == 1
    dealer_natural = total(points, ace) == 21
    while total(points, ace) < 17:
        dealt = card(now)
        points, ace = points + dealt, ace or dealt == 1
    mine, dealer = total(pose[POINTS], pose[ACE] > 0), total(points, ace)
    reward = 1.0 if dealer > 21 or mine > dealer else 0.0 if mine == dealer else -1.0
    if mine == 21 and pose[CARDS] == 2:
        if sab and not dealer_natural:
            reward = 1.0
        elif not sab and natural_bonus and reward == 1.0:
            reward = 1.5
    return row_of(axes, observe(pose)), reward, True, False
