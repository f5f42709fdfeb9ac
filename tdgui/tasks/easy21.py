"""Easy21, a card game like blackjack.

Cards run from 1 to 10. A black one is added, and a red one, which comes one time in three, is subtracted. Each side
starts with a black card, and is bust below 1 or above 21. A state is the dealer's first card and the player's sum.

dealer_sticks: The dealer sticks on this sum or more.
"""

from gymnasium.spaces import Discrete, Tuple

HIT = 1

observation_space = Tuple((Discrete(10, start=1), Discrete(21, start=1)))
observation_names = ["dealer", "sum"]
action_space = Discrete(2)
action_names = ["stick", "hit"]


def reset(rng):
    return rng.integers(1, 11), rng.integers(1, 11)


def step(state, action, rng, dealer_sticks=17):
    showing, mine = state
    if action == HIT:
        mine += card(rng)
        if is_bust(mine):
            return state, -1.0, True
        return (showing, mine), 0.0, False

    dealer = showing
    while dealer < dealer_sticks and not is_bust(dealer):
        dealer += card(rng)
    if is_bust(dealer) or mine > dealer:
        return state, 1.0, True
    return state, 0.0 if mine == dealer else -1.0, True


def card(rng):
    value = rng.integers(1, 11)
    return -value if rng.integers(3) == 0 else value


def is_bust(total):
    return total < 1 or total > 21


def draw(state):
    import pygame

    pygame.font.init()
    surface = pygame.Surface((480, 320), depth=24)
    surface.fill("#1d6b45")
    for x, title, number in zip((130, 350), ("Dealer shows", "Your sum"), state, strict=True):
        pygame.draw.rect(surface, "white", pygame.Rect(0, 0, 130, 180).move_to(center=(x, 185)), border_radius=12)
        for text, size, colour, y in ((title, 38, "white", 55), (str(number), 100, "#2b2f36", 188)):
            image = pygame.font.Font(None, size).render(text, True, colour)
            surface.blit(image, image.get_rect(center=(x, y)))
    return surface
