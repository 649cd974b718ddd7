# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""A Ray cluster that talks to nothing but 127.0.0.1. Import this before Ray."""

import contextlib
import os
import tempfile
from unittest import mock

# Otherwise Ray finds its own address by aiming a socket at a public DNS server.
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"

import ray
from ray.cluster_utils import Cluster

NODE = {"node_ip_address": "127.0.0.1", "dashboard_agent_listen_port": 0}
SETTINGS = {
    # A killed node refuses at once; a busy one still has 10 s for each check.
    "health_check_initial_delay_ms": 0,
    "health_check_period_ms": 500,
    "agent_register_timeout_ms": 300_000,
    "worker_niceness": 0,
    "memory_monitor_refresh_ms": 0,
    "enable_metrics_collection": False,
}


class Loopback(Cluster):
    def add_worker(self, environment=None, **resources):
        """Each has its own temporary directory, and so its own device locks."""
        own = tempfile.mkdtemp(dir=os.environ["RAY_TMPDIR"])
        variables = {"TMPDIR": own, "WAVETUNE_LOCK_DIR": own, "WAVETUNE_SYSFS": own}
        with mock.patch.dict(os.environ, variables | (environment or {})):
            return self.add_node(**NODE, **resources)

    def kill(self, node):
        self.remove_node(node, allow_graceful=False)


@contextlib.contextmanager
def cluster():
    """Starts a head that runs no task."""
    with (
        # The path of a socket must be short.
        tempfile.TemporaryDirectory(
            dir="/tmp", ignore_cleanup_errors=True
        ) as directory,
        mock.patch.dict(os.environ, RAY_TMPDIR=directory),
        # Even with no dashboard and no usage statistics, this server would ask
        # the clouds' metadata addresses where it is.
        mock.patch("ray._private.node.Node.start_api_server"),
    ):
        nodes = Loopback(enable_token_auth=False)
        try:
            nodes.add_node(
                **NODE,
                num_cpus=0,
                include_dashboard=False,
                no_monitor=True,
                _system_config=SETTINGS,
            )
            yield nodes
        finally:
            ray.shutdown()
            nodes.shutdown()
