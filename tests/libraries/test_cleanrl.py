import importlib.metadata
import pickle
import subprocess
import sys

import gymnasium
import pytest

from gym3x.procgen import ProcgenEnv

pytest.importorskip("cleanrl")
gym = pytest.importorskip("gym")


def test_ppo_procgen_runs_with_only_its_import_changed(tmp_path):
    source = importlib.metadata.distribution("cleanrl").locate_file("cleanrl/ppo_procgen.py")
    script = source.read_text().replace("from procgen import", "from gym3x.procgen import")
    (tmp_path / "ppo.py").write_text(script)
    words = "--env-id bigfish --num-envs 4 --num-steps 8 --total-timesteps 64 --update-epochs 1"
    command = [sys.executable, "ppo.py", *words.split()]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).count("SPS: ") == 2


@pytest.mark.parametrize("library", [gym, gymnasium], ids=["gym", "gymnasium"])
def test_procgens_spaces_belong_to_both_libraries(library):
    env = ProcgenEnv(2, "bigfish")
    ob_space, ac_space = pickle.loads(pickle.dumps((env.observation_space, env.action_space)))
    assert (ac_space.n, ac_space == library.spaces.Discrete(14)) == (15, False)
    assert isinstance(ac_space, library.spaces.Discrete)
    assert isinstance(ob_space, library.spaces.Dict)
    assert ob_space["rgb"] == library.spaces.Box(0, 255, (64, 64, 3), "uint8")
    assert ob_space.contains(ob_space.sample())
