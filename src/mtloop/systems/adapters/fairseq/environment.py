"""The virtual environment in which real fairseq runs. Its last release cannot be a dependency of ours."""

from pathlib import Path

from mtloop.harness.core.errors import require_unix
from mtloop.systems.adapters.environment import Environment

INSIDE = Path(__file__).parent / "inside"
_PROLOGUE, _EPILOGUE = "from . import mending\nmending.before_import()\n", "\nmending.after_import()\n"


def require_platform() -> None:
    require_unix("The kind fairseq", "give the checkpoint to a built-in kind, as in lcd:model=FOLDER")


class FairseqEnvironment(Environment):
    name = "fairseq"
    release = "0.12.2"
    # In place of fairseq's own list, which pins a hydra that pip rejects. The last three prepare text for training.
    requirements = "numpy regex sacrebleu tqdm bitarray hydra-core>=1.3,<1.4 sacremoses sentencepiece subword-nmt"

    def build(self) -> None:
        require_platform()
        super().build()

    def _finish(self) -> None:
        """The patches go into the package itself, so that fairseq-train and the other commands work too."""
        compiler = "install a C++ compiler and Python's headers"
        self._install(f"Compiling fairseq {self.release}", ["--no-deps", f"fairseq=={self.release}"], compiler)
        package = next(self.folder.glob("lib/**/site-packages/fairseq"))
        (package / "mending.py").write_bytes(self._patches())
        source = (package / "__init__.py").read_text("utf-8")
        if not source.startswith(_PROLOGUE):
            (package / "__init__.py").write_text(_PROLOGUE + source + _EPILOGUE, "utf-8")

    def _patches(self) -> bytes:
        return (INSIDE / "patches.py").read_bytes()
