# env: Pendulum-v1
from math import sqrt

START = (0, -1.5, 0)


def policy(state, x, y, speed):
    [last_y, total, seen] = state
    if not seen:
        return (0,), (y, START[1], 1)
    last_y, total = y, total + last_y
    kept = (last_y, sqrt(abs(total)), state[2])
    if x < -0.9:
        kept = START
    return (min(max(y - state[0], -2), 2),), kept
