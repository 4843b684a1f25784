import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("GYM3X_TEST_EXAMPLES", 60)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Before Ray is imported: stay on loopback, and report nothing to anyone.
os.environ.update(RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0")
os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"  # so only `cluster` starts it
NODE = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 80 * 2**20}


@pytest.fixture(scope="module")
def cluster():
    """Ray on two nodes, both on loopback."""
    import ray
    from ray.cluster_utils import Cluster

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(__file__).parent))
        # Even with the dashboard and statistics off, this process would ask clouds' metadata
        # servers where it is running. Actors do not need it.
        patch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
        cluster = Cluster(initialize_head=True, head_node_args={**NODE, "include_dashboard": False})
        assert "dashboard" not in cluster.head_node.all_processes
        ray.init(address=cluster.address, _node_ip_address="127.0.0.1", log_to_driver=False)
        cluster.add_node(**NODE)  # only now, or an old Ray may connect us to it
        yield cluster
        ray.shutdown()
        cluster.shutdown()
