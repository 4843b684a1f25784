"""Envs with known answers, and checks for your own envs."""

from gym3x.testing.assert_spaces import AssertSpacesWrapper
from gym3x.testing.conformance import check_env
from gym3x.testing.fitting import ProtocolError
from gym3x.testing.fixed_sequence import FixedSequenceEnv
from gym3x.testing.identity import IdentityEnv
from gym3x.testing.learner_check import check_learner
from gym3x.testing.learner_report import LearnerReport
from gym3x.testing.probe_env import ProbeEnv
from gym3x.testing.timing import TimingEnv
from gym3x.testing.trial import CheckReport

__all__ = [
    "AssertSpacesWrapper",
    "CheckReport",
    "FixedSequenceEnv",
    "IdentityEnv",
    "LearnerReport",
    "ProbeEnv",
    "ProtocolError",
    "TimingEnv",
    "check_env",
    "check_learner",
]
