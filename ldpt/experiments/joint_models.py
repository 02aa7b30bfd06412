"""The joint models that Durrani et al. 2016 compare. Each is trained when it is first needed."""

import os
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ldpt import nnjm
from ldpt.experiments.task import ExperimentTask
from ldpt.nnjm.defaults import JointOptions, Workload
from ldpt.runtime.errors import needs_extra
from ldpt.runtime.files import StrPath
from ldpt.runtime.progress import log


@dataclass(frozen=True, slots=True)
class JointSettings:
    """The --nnjm-* options of an experiment. None stands for the preset's value."""

    preset: str
    embedding: int | None
    hidden: int | None
    epochs: int | None
    vectors: StrPath | None = None

    def check(self) -> None:
        """Fail now, rather than after hours of other work."""
        JointOptions.of(asdict(self))
        with needs_extra("nnjm", "Training a joint model"):
            from ldpt.nnjm.encoder import Encoder
        Encoder.named(self.vectors)

    def further(self) -> dict[str, Any]:
        """The keywords for fine-tuning and fusing the models that these settings made."""
        most = JointOptions.of({}).further_training(Workload(0, False)).epochs
        return {"preset": self.preset, "epochs": self.epochs and min(self.epochs, most)}

    def __str__(self) -> str:
        sizes = (self.embedding, self.hidden, self.epochs)
        name = "-".join("auto" if size is None else str(size) for size in sizes)
        if self.vectors is not None:
            name += f"-{zlib.crc32(os.fsencode(self.vectors)):08x}"
        return name if self.preset == "default" else f"{self.preset}-{name}"


@dataclass(frozen=True, slots=True)
class JointModelBuilder:
    """Trains the joint models of one experiment, and keeps them in its folder."""

    task: ExperimentTask
    machine: dict[str, Any]  # threads, memory and tmp_dir
    sizes: JointSettings

    def get(self, name: str) -> Path:
        """The folder of a model that `names.JOINT_MODELS` lists."""
        folder = self.task.folder / "nnjm" / f"{name}.{self.sizes}"
        if not folder.exists():
            log.info("Training the joint model %s.", name)
            self._train(name, folder)
        return folder

    def _train(self, name: str, folder: Path) -> None:
        mix, seed, dev = map(self.task.corpus, ("mix", "seed", "dev"))
        common: dict[str, Any] = self.task.reading | self.machine | {"output": folder, "dev": dev}
        further: dict[str, Any] = common | {"in_domain": seed} | self.sizes.further()
        new = further | asdict(self.sizes)
        if name == "fine-tuning":
            nnjm.finetune(self.get("all"), **further)
        elif name == "linear":
            nnjm.interpolate([self.get("in"), self.get("out")], **common)
        elif name in ("nfm-1", "nfm-2"):
            nnjm.fuse([self.get("in"), self.get("out")], output_only=name == "nfm-2", **further)
        elif name == "ndam-1":
            nnjm.train([mix, seed], ndam="v1", in_model=self.get("in"), **new)
        elif name == "ndam-2":
            nnjm.train(
                [mix, seed], ndam="v2", in_model=self.get("in"), out_model=self.get("out"), **new
            )
        else:
            nnjm.train({"in": [seed], "out": [mix], "all": [mix, seed]}[name], **new)
