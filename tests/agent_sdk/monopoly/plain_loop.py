"""The reference: one roll after another, with its own copy of the rules. Fields count from 1."""

import random
from collections import deque

CHEST = {1: 1, 6: 11}
CHANCE = {1: 40, 2: 1, 3: 25, 4: 12, 11: 11, 14: 6}
RAILROAD = {8: 16, 23: 26, 37: 6}
UTILITY = {8: 13, 23: 29, 37: 13}


def after_card(field, card):
    if field in (3, 18, 34):
        return CHEST.get(card, field)
    if card in (5, 6):
        return RAILROAD[field]
    if card == 7:
        return UTILITY[field]
    return field - 3 if card == 10 else CHANCE.get(card, field)


def play_game(chance, players, rounds):
    """The visits to each field in one game of the scenario `cards`, with cut piles."""
    chest, luck = deque(range(1, 17)), deque(range(1, 17))
    chest.rotate(chance.randrange(16))
    luck.rotate(chance.randrange(16))
    piles = dict.fromkeys((3, 18, 34), chest) | dict.fromkeys((8, 23, 37), luck)
    tokens, visits = [1] * players, [0] * 41
    for _ in range(rounds):
        for player, field in enumerate(tokens):
            for roll in (1, 2, 3):
                first, second = int(chance.random() * 6) + 1, int(chance.random() * 6) + 1
                field = (field + first + second - 1) % 40 + 1
                jailed = field == 31 or (roll == 3 and first == second)
                if not jailed and field in piles:
                    pile = piles[field]
                    field = after_card(field, pile[0])
                    pile.rotate(-1)
                    jailed = field == 11
                if jailed:
                    field = 11
                visits[field] += 1
                if jailed or first != second:
                    break
            tokens[player] = field
    return visits[1:]


def play_games(games, players=5, rounds=100, seed=1):
    chance = random.Random(seed)
    return [play_game(chance, players, rounds) for _ in range(games)]
