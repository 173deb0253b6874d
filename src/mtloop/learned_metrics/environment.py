"""The virtual environment in which COMET runs. It needs older releases of numpy and transformers than we do."""

from mtloop.harness.core.errors import require_unix
from mtloop.systems.adapters.environment import Environment


def require_platform() -> None:
    require_unix("The metric comet", "score the exported texts with COMET, and use `mtloop import scores`")


class CometEnvironment(Environment):
    name = "comet"
    release = "2.2.7"
    # Without the pkg_resources of an older setuptools, COMET silently mixes some models' layers in another way.
    requirements = f"unbabel-comet=={release} setuptools<81"

    def build(self) -> None:
        require_platform()
        super().build()
