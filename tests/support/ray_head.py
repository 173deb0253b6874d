"""A Ray of one node and two CPUs, on loopback, that speaks to no other host. It ends when its standard input does."""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from unittest.mock import patch

# Whoever joins needs these too.
ENVIRONMENT = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system: use loopback, and probe no route to a public DNS server
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "disabled",  # or it writes a token to the home folder
}


@contextmanager
def running():
    """Gives its address."""
    with (
        tempfile.TemporaryDirectory(prefix="ray-") as folder,  # a socket's path must be short
        subprocess.Popen(
            [sys.executable, __file__, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | ENVIRONMENT,
        ) as process,
    ):
        address = process.stdout.readline().strip()
        assert address.startswith("127.0.0.1:"), address
        yield address, folder


def serve(folder):
    import ray
    from ray._private.node import Node

    # Even with the dashboard and usage statistics off, Ray's API server would query clouds' metadata addresses.
    with patch.object(Node, "start_api_server"):
        context = ray.init(
            "local",
            num_cpus=2,
            num_gpus=0,
            resources={"TPU": 0},  # finding one would lead to a metadata address too
            object_store_memory=100_000_000,
            include_dashboard=False,
            log_to_driver=False,
            _node_ip_address="127.0.0.1",
            _temp_dir=folder,
            _system_config={"enable_metrics_collection": False},
        )
    print(context.address_info["gcs_address"], flush=True)
    sys.stdin.read()
    ray.shutdown()


if __name__ == "__main__":
    serve(sys.argv[1])
