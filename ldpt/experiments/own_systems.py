"""The inis and joint models that a user brings to an experiment, and the systems to run."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ldpt.experiments.adding_joint_models import model_file
from ldpt.experiments.names import BEST, JOINT_MODELS, SYSTEMS, USUAL_SYSTEMS
from ldpt.moses.ini import Ini
from ldpt.runtime.errors import SettingsError, check_choice
from ldpt.runtime.files import StrPath
from ldpt.system.system import System

_NAME = re.compile(r"\w[\w.-]{0,63}")


@dataclass(frozen=True, slots=True)
class OwnSystems:
    """What `-f NAME=INI` and `--nnjm NAME=DIR` give, by name."""

    inis: dict[str, Ini]
    joint_models: dict[str, Path]

    @classmethod
    def of(cls, configs: Mapping[str, StrPath], nnjm: Mapping[str, StrPath]) -> "OwnSystems":
        names = [*configs, *nnjm]
        for name in names:
            if not _NAME.fullmatch(name):
                raise SettingsError(
                    f"{name!r} cannot be a name", "Use letters, digits, _, . and - only."
                )
            if names.count(name) > 1 or name in (SYSTEMS if name in configs else ()):
                raise SettingsError(f"the name {name} is taken", "Choose another.")
        return cls(
            {name: System.open(path).ini for name, path in configs.items()},
            {name: Path(path).resolve() for name, path in nnjm.items()},
        )

    def files(self, names: Iterable[str] | None = None) -> list[Path]:
        """The files of the named inis and joint models, or of all."""
        files: list[Path] = []
        for name in [*self.inis, *self.joint_models] if names is None else names:
            if name in self.inis:
                files += self.inis[name].files
            elif name in self.joint_models:
                files.append(model_file(self.joint_models[name]))
        return files

    def systems_to_run(self, chosen: Sequence[str]) -> list[str]:
        """The systems that are chosen, and one for each ini and joint model that none uses."""
        names = [chosen] if isinstance(chosen, str) else list(chosen)
        names = names or list(USUAL_SYSTEMS[: 1 if self.inis or self.joint_models else None])
        names += [name for name in self.inis if all(n.split("+")[0] != name for n in names)]
        used = {network for name in names for network in name.split("+")[1:]}
        names += [f"{names[0]}+{name}" for name in self.joint_models if name not in used]
        for tables, *joint in (name.split("+") for name in names):
            if BEST in joint and tables == "ours-best":
                raise SettingsError("ours-best has all that +best would add")
            check_choice("--system", tables, (*SYSTEMS, *self.inis))
            for network in joint:
                known = (*self.joint_models, *JOINT_MODELS, BEST)
                check_choice("A joint model that no --nnjm names", network, known)
        return list(dict.fromkeys(names))

    def lack_joint_models(self, systems: Iterable[str]) -> bool:
        """Whether these systems need a joint model that the experiment must train."""
        added = {name for system in systems for name in system.split("+")[1:]}
        return bool(added - {*self.joint_models, BEST})
