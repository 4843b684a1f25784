"""Envs with known answers, and checks for your own envs."""

from gym3x.testing.env_check.assert_spaces import AssertSpacesWrapper
from gym3x.testing.env_check.conformance import check_env
from gym3x.testing.env_check.fitting import ProtocolError
from gym3x.testing.env_check.trial import CheckReport
from gym3x.testing.envs.fixed_sequence import FixedSequenceEnv
from gym3x.testing.envs.identity import IdentityEnv
from gym3x.testing.envs.probe_env import ProbeEnv
from gym3x.testing.envs.timing import TimingEnv
from gym3x.testing.learner_check.check import check_learner
from gym3x.testing.learner_check.report import LearnerReport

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
