"""Where the time goes, as one worker sees it on average."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gym3x.system.step_costs import seconds_a_reset
from gym3x.types_np import Array


@dataclass(frozen=True)
class Shares:
    """They add up to 1. Without workers there are only stepping, resets and the policy."""

    stepping: float
    resets: float
    stragglers: float
    """Waiting for slower workers, or for a batch to fill."""
    transport: float
    """Messages, copies and waking up; and waiting for a core, if there are too few."""
    policy: float


def find_shares(
    logs: Sequence[Array], seconds: float, policy_seconds: float, caller_seconds: float | None
) -> Shares:
    """From each worker's rows of a step's seconds and endings, and the caller's totals.

    `caller_seconds` is the caller's processor time in first-ready stepping, and else None.
    """
    busy = np.mean([log[:, 0].sum() for log in logs])
    resets = np.mean([seconds_a_reset(*log.T) * log[:, 1].sum() for log in logs])
    idle = max(seconds - busy, 0.0)
    if caller_seconds is None:
        slowest = np.max([log[:, 0] for log in logs], axis=0).sum()
        waits = [slowest - busy, seconds - slowest - policy_seconds, policy_seconds]
    else:  # idle time is put down to whatever the caller was doing, in proportion
        waits = [seconds - caller_seconds, caller_seconds - policy_seconds, policy_seconds]
    causes = np.maximum(waits, 0.0)
    parts = np.array([busy - resets, resets, *idle * causes / (causes.sum() or 1.0)])
    return Shares(*(parts.clip(0) / parts.sum()).tolist())
