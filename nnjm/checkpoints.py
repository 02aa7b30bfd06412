"""The state of a training run in one safetensors file, which is replaced atomically."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from ldpt.runtime.errors import InputError, LdptError
from ldpt.runtime.files import atomic_file
from ldpt.runtime.progress import log


def write_tensors(tensors: dict[str, Tensor], path: Path, notes: dict[str, str] | None) -> None:
    """Write a safetensors file. A full disk is reported as an `LdptError`."""
    try:
        save_file({name: t.cpu().contiguous() for name, t in tensors.items()}, path, notes)
    except SafetensorError as error:
        raise LdptError(
            f"cannot write into {path.parent} ({error})", "Free some space, or choose another -o."
        ) from None


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """The tensors of a running training, and the file in which they are saved."""

    path: Path
    fingerprint: str  # of the data, the settings and the weights that training started from
    tensors: dict[str, Tensor]

    def save(self, progress: dict[str, Any]) -> None:
        """Replace the file with the present tensors and `progress`."""
        notes = {"fingerprint": self.fingerprint, "progress": json.dumps(progress)}
        with atomic_file(self.path, private=True) as draft:
            write_tensors(self.tensors, draft, notes)

    def restore(self) -> dict[str, Any] | None:
        """Fill the tensors and return the saved progress, if the file is from this same run."""
        if not self.path.exists():
            return None
        try:
            with safe_open(self.path, "pt") as saved:
                notes = saved.metadata() or {}
                if notes["fingerprint"] != self.fingerprint:
                    log.warning("%s is from other inputs or settings: starting afresh.", self.path)
                    return None
                for name, tensor in self.tensors.items():
                    tensor.copy_(saved.get_tensor(name))
        except (SafetensorError, KeyError) as error:
            raise InputError(
                self.path,
                None,
                f"this is not a whole checkpoint ({error})",
                "Move it away, and training starts afresh.",
            ) from None
        log.info("Resuming from %s. Delete it to start afresh.", self.path)
        return json.loads(notes["progress"])
