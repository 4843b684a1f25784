"""CartPole in plain Python, compiled and threaded by the kit. It plays as Gymnasium's does.

gym3x view demos/cartpole.py:cartpole
gym3x bench demos/cartpole.py:cartpole --num 8192
"""

import math

from gym3x import Guide, kit
from gym3x.types import Real, TensorType, discrete_scalar

CART_MASS, POLE_MASS, HALF_POLE, PUSH, STEP_SECONDS = 1.0, 0.1, 0.5, 10.0, 0.02
MASS, TRACK_END, MOST_TILT = CART_MASS + POLE_MASS, 2.4, math.radians(12)


def reset(w):
    w.x, w.speed = kit.uniform(w, -0.05, 0.05), kit.uniform(w, -0.05, 0.05)
    w.tilt, w.spin = kit.uniform(w, -0.05, 0.05), kit.uniform(w, -0.05, 0.05)


def step(w, action):
    sin, cos, force = math.sin(w.tilt), math.cos(w.tilt), PUSH if action else -PUSH
    shove = (force + POLE_MASS * HALF_POLE * w.spin**2 * sin) / MASS
    turn = (w.gravity * sin - cos * shove) / (HALF_POLE * (4 / 3 - POLE_MASS * cos**2 / MASS))
    w.x += STEP_SECONDS * w.speed
    w.speed += STEP_SECONDS * (shove - POLE_MASS * HALF_POLE * turn * cos / MASS)
    w.tilt += STEP_SECONDS * w.spin
    w.spin += STEP_SECONDS * turn
    return 1.0, abs(w.x) > TRACK_END or abs(w.tilt) > MOST_TILT


def observe(w, ob):
    ob[0], ob[1], ob[2], ob[3] = w.x, w.speed, w.tilt, w.spin


def draw(w):
    sketch = kit.Sketch(scale=100, origin=(280, 170))
    sketch.line([(-TRACK_END, 0), (TRACK_END, 0)], 0.02, (120, 120, 130))
    sketch.box((w.x, 0), (0.25, 0.12), (50, 90, 200), rounding=0.04)
    sketch.line([(w.x, 0), (w.x + math.sin(w.tilt), -math.cos(w.tilt))], 0.08, (220, 130, 50))
    return sketch.painted_on(kit.plain(240, 560, (245, 245, 240)))


cartpole = kit.Game(
    "cartpole",
    fields={"x": float, "speed": float, "tilt": float, "spin": float},
    options={"gravity": 9.8},
    ob_space=TensorType(Real(), (4,)),
    ac_space=discrete_scalar(2),
    reset=reset, step=step, observe=observe, draw=draw,
    max_steps=500,
    keys={"LEFT": 0, "RIGHT": 1},
    guide=Guide(
        goal="Keep the pole up and the cart on the track. Each step pays 1.",
        controls="Hold the right arrow to push right. Otherwise the cart is pushed left.",
        ob_names={"": ["x", "speed", "tilt", "spin"]},
        action_names={"": ["left", "right"]},
    ),
)  # fmt: skip
