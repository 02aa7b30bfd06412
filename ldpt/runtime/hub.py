"""Finding a pretrained model that a user names: a folder, or a name on the Hugging Face hub."""

import re
from pathlib import Path

from ldpt.runtime.errors import LdptError

WEIGHT_FILES = "model*.safetensors", "pytorch_model*.bin"  # the first kind that a model has counts


def model_folder(
    name: str, role: str, revision: str | None = None, *, download: bool = True
) -> Path:
    """The folder with a model's settings, vocabulary and weights. No code is fetched.

    `role` is what errors call the model. Without `download`, a model that the hub's cache lacks
    raises FileNotFoundError.
    """
    from huggingface_hub import snapshot_download

    if Path(name).is_dir():
        return Path(name).resolve()
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name):
        fix = "Give its folder, or its name on the Hugging Face hub."
        raise LdptError(f"the {role}'s folder {name} does not exist", fix)
    try:
        for weights in WEIGHT_FILES:
            wanted = ["*.json", "*.model", "*.spm", weights]
            found = snapshot_download(
                name, revision=revision, allow_patterns=wanted, local_files_only=not download
            )
            if any(Path(found).glob(weights)):
                break
        return Path(found)
    except Exception as error:  # of the hub, the network or the disk
        if not download:
            raise FileNotFoundError(name) from None
        raise LdptError(
            f"the {role} {name} is no folder, and the Hugging Face hub did not give it "
            f"({type(error).__name__})",
            "Check the name and the connection, or give the folder of a model.",
        ) from None
