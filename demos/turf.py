"""Turf: two teams of two paint a grid by walking on it. The team with more of it wins.

gym3x play demos/turf.py:turf
gym3x view demos/turf.py:turf --num 16
"""

import numpy as np

from gym3x import Guide, kit
from gym3x.types import Discrete, TensorType, discrete_scalar

SIZE, SIGHT, TEAMS = 11, 3, (0, 0, 1, 1)
BARE, ROCK = 2, 3  # a painted cell holds its team
MOVES = np.array([(0, 0), (0, -1), (0, 1), (-1, 0), (1, 0)])
PAINT = (240, 150, 140), (140, 180, 240), (240, 238, 230), (80, 80, 90)
SHIRTS = (200, 40, 40), (30, 80, 200)


def reset(w):
    w.grid[:] = BARE
    for _ in range(w.rocks):  # in pairs, so that neither side has the better half
        row, column = kit.integer(w, 0, SIZE), kit.integer(w, 1, SIZE - 1)
        w.grid[row, column] = w.grid[SIZE - 1 - row, SIZE - 1 - column] = ROCK
    for agent in range(4):
        row = 2 + 6 * (agent % 2)
        w.row[agent], w.column[agent] = (SIZE - 1 - row, SIZE - 1) if TEAMS[agent] else (row, 0)


def is_open(w, row, column):
    return 0 <= row < SIZE and 0 <= column < SIZE and w.grid[row, column] != ROCK


def step(w, actions, rewards):
    lead, first = w.cells[0] - w.cells[1], kit.integer(w, 0, 4)
    for turn in range(4):
        agent = (first + turn) % 4
        facing = -1 if TEAMS[agent] else 1  # blue sees the grid turned round
        row = w.row[agent] + facing * MOVES[actions[agent], 0]
        column = w.column[agent] + facing * MOVES[actions[agent], 1]
        if is_open(w, row, column):
            w.row[agent], w.column[agent] = row, column
            if w.grid[row, column] != BARE:
                w.cells[w.grid[row, column]] -= 1
            w.grid[row, column] = TEAMS[agent]
            w.cells[TEAMS[agent]] += 1
    gain = (w.cells[0] - w.cells[1] - lead) / 10
    rewards[:2], rewards[2:] = gain, -gain
    return max(w.cells[0], w.cells[1]) > SIZE * SIZE // 2


def observe(w, agent, ob):
    """The cells around the agent: 0 is its team's, 1 the other's, 2 bare and 3 closed."""
    team, facing = TEAMS[agent], -1 if TEAMS[agent] else 1
    for down in range(-SIGHT, SIGHT + 1):
        for across in range(-SIGHT, SIGHT + 1):
            row, column = w.row[agent] + facing * down, w.column[agent] + facing * across
            cell = w.grid[row, column] if is_open(w, row, column) else ROCK
            ob[SIGHT + down, SIGHT + across] = cell if cell >= BARE else cell ^ team


def draw(w, viewer):
    sketch = kit.Sketch(scale=32, origin=(24, 24))
    for (row, column), cell in np.ndenumerate(w.grid):
        sketch.box((column, row), (0.47, 0.47), PAINT[cell], rounding=0.1)
    for agent, team in enumerate(TEAMS):
        sketch.disc((w.column[agent], w.row[agent]), 0.35, SHIRTS[team])
    sketch.disc((w.column[viewer], w.row[viewer]), 0.14, (255, 255, 255))
    picture = sketch.painted_on(kit.plain(368, 368, (255, 255, 255)))
    return picture[::-1, ::-1] if TEAMS[viewer] else picture


turf = kit.Game(
    "turf",
    fields={
        "grid": (np.int8, (SIZE, SIZE)), "row": (int, 4), "column": (int, 4), "cells": (int, 2),
    },
    options={"rocks": 6},
    ob_space=TensorType(Discrete(4, "uint8"), (2 * SIGHT + 1, 2 * SIGHT + 1)),
    ac_space=discrete_scalar(len(MOVES)),
    reset=reset, step=step, observe=observe, draw=draw,
    teams=TEAMS, score="cells", info=["cells"], max_steps=100,
    keys={"LEFT": 1, "RIGHT": 2, "UP": 3, "DOWN": 4},
    guide=Guide(
        goal="Paint more of the grid than the other team, by walking on it.",
        controls="The arrows move the disc with the white dot.",
        action_names={"": ["stay", "left", "right", "up", "down"]},
        kind_names={"": ["ours", "theirs", "bare", "closed"]},
        team_names=["red", "blue"],
        moves_by_cells=True,
    ),
)  # fmt: skip
