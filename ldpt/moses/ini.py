"""A moses.ini of either form, as features and weights. An edit leaves all other lines alone."""

import json
import shlex
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from pathlib import Path

from ldpt.moses import ini_syntax, legacy_ini, paths
from ldpt.moses.folders import INI_FILE, is_self_contained, refuse_folder_of_models
from ldpt.moses.ini_syntax import Feature, Value
from ldpt.runtime.errors import InputError, SettingsError
from ldpt.runtime.files import StrPath, atomic_file
from ldpt.runtime.lines import read_blocks
from ldpt.runtime.progress import log
from ldpt.text.preprocessing import Preprocessing

MAX_INI_BYTES = 1 << 24
CLASS_FEATURE = "Classes0"  # the name of the Generation feature of `adapt`
TABLE_TYPES = ("PhraseDictionary", "ProbingPT")  # how the types of phrase tables start
LANGUAGE_MODEL_TYPES = ("KENLM", "SRILM", "IRSTLM")
JOINT_TYPES = ("Bilingual", "JointModel")  # how those of neural joint models start
_PREPROCESSING = "# ldpt preprocessing: "
_CONVERT = "Convert it with Moses's scripts/training/convert-moses-ini-to-v2.perl."
_Changes = dict[int, list[str]]  # the lines that take the place of a line, by its number


class Ini:
    """An immutable moses.ini: each `with_` method returns an edited copy.

    `path` is the file that it was read from, where relative paths start and errors point.
    """

    def __init__(self, path: StrPath, lines: Iterable[str]) -> None:
        self.path, self.lines = Path(path), tuple(lines)
        self.sections = ini_syntax.read_sections(self.path, self.lines)
        self.legacy = "feature" not in self.sections
        old = [v for s in legacy_ini.FILE_SECTIONS for v in self.sections.get(s.name, [])]
        if self.legacy and not old:
            raise InputError(
                path, None, "it has neither [feature] nor [ttable-file]", "Give a moses.ini."
            )
        if self.legacy:
            self.features, self._weights = legacy_ini.read_legacy(self.path, self.sections)
        elif old:
            raise old[0].error(
                "the legacy form is mixed with [feature], which Moses refuses",
                "Declare this file in [feature].",
            )
        else:
            self.features = ini_syntax.read_features(self.sections["feature"])
            self._weights = ini_syntax.read_weights(self.sections.get("weight", []))

    @classmethod
    def read(cls, path: StrPath, *, as_written: bool = False) -> "Ini":
        """Read an ini, or the moses.ini of a folder.

        The ini of a model that was moved or copied is given the paths of its present place, unless
        it is wanted `as_written`, which is how Moses would see it.
        """
        file = Path(path) / INI_FILE if Path(path).is_dir() else Path(path)
        if Path(path).is_dir() and not file.exists():
            refuse_folder_of_models(Path(path))
        text = b""
        for _, block in read_blocks(file):
            text += block
            if len(text) > MAX_INI_BYTES:
                raise InputError(
                    file,
                    None,
                    f"it is over {MAX_INI_BYTES >> 20} MiB, too long for a moses.ini",
                    "Give a moses.ini.",
                )
        ini = cls(file, text.decode().split("\n")[:-1])
        if as_written or not _was_moved(ini):
            return ini
        log.info(
            "%s was moved or copied, and is read where it is now. Before Moses reads it, run: "
            "ldpt ini %s",
            file.parent,
            shlex.quote(
                str(
                    file.parent
                    if file.name == INI_FILE and ini.folder == file.parent.resolve()
                    else file
                )
            ),
        )
        return ini.relocated()

    @property
    def text(self) -> str:
        return "".join(f"{line}\n" for line in self.lines)

    @property
    def files(self) -> list[Path]:
        """The ini and the files that it names."""
        written = (path for feature in self.features for path in paths.written_paths(feature))
        return [
            self.path,
            *(file for path in written for file in paths.search(self.path, path)[:1]),
        ]

    def write(self, path: StrPath) -> None:
        """Write the ini unchanged. For another folder, call `with_absolute_paths` first."""
        with atomic_file(path) as draft:
            draft.write_bytes(self.text.encode())

    def feature(self, name: str) -> Feature:
        """The feature with this name, such as LM0. An unknown name is refused."""
        for feature in self.features:
            if feature.name == name:
                return feature
        names = ", ".join(feature.name for feature in self.features)
        raise SettingsError(f"{self.path} has no feature named {name}", f"It has: {names}.")

    def of_type(self, *prefixes: str) -> list[Feature]:
        """The features whose type starts with one of these, such as PhraseDictionary."""
        return [feature for feature in self.features if feature.type.startswith(prefixes)]

    def integer(self, section: str, default: int) -> int:
        """The whole number that a section such as [distortion-limit] holds."""
        values = self.sections.get(section)
        return values[0].integer(values[0].text, f"[{section}]", low=-1) if values else default

    @property
    def weights(self) -> dict[str, tuple[float, ...]]:
        """The weights that are stated, by name. Those of sparse features are among them."""
        return {name: weights.numbers for name, weights in self._weights.items()}

    def weights_of(self, feature: Feature, count: int) -> tuple[float, ...]:
        """The weights of a feature with `count` scores; all 1, as in Moses, if none is stated."""
        weights = self._weights.get(feature.name)
        if weights is None:
            return (1.0,) * count
        if len(weights.numbers) != count:
            raise (weights.values or (feature.value,))[0].error(
                f"{feature.name} has {count} scores but {len(weights.numbers)} weights",
                "Give one weight for each score.",
            )
        return weights.numbers

    def stray_weights(self) -> list[Value]:
        """The lines of [weight] that name no feature, dense or sparse. Moses refuses them."""
        names = {feature.name for feature in self.features}
        sparse = tuple(f"{name}_" for name in names)
        return [
            weights.values[0]
            for name, weights in self._weights.items()
            if name not in names and not name.startswith(sparse)
        ]

    @property
    def preprocessing(self) -> Preprocessing | None:
        """What a comment says of the system's text. `System.preprocessing` also asks its tables."""
        for number, line in enumerate(self.lines, 1):
            if line.startswith(_PREPROCESSING):
                return _settings(Value(self.path, number, line.removeprefix(_PREPROCESSING)))
        return None

    def with_preprocessing(self, settings: Preprocessing | None) -> "Ini":
        """Record the preprocessing in a comment, for tables that have no record of it."""
        lines = [line for line in self.lines if not line.startswith(_PREPROCESSING)]
        if settings is not None:
            lines.insert(0, _PREPROCESSING + json.dumps(settings.as_json(), sort_keys=True))
        return Ini(self.path, lines)

    def with_weights(self, weights: Mapping[str, Sequence[float]]) -> "Ini":
        """Set the weights of the named features. Weights that stay the same keep their line."""
        ini = self
        for name, numbers in weights.items():
            ini = ini.with_changed(name, weights=numbers)
        return ini

    def with_changed(
        self,
        name: str,
        options: Mapping[str, object] | None = None,
        weights: Sequence[float] | None = None,
    ) -> "Ini":
        """Set options of a feature, such as path and num-features, and its weights."""
        feature, changes = self.feature(name), _Changes()
        if options:
            changes[feature.value.line] = [self._changed_line(feature, options)]
        stated = self._weights.get(name)
        if weights is None or not len(weights) or (stated and stated.numbers == tuple(weights)):
            return self._changed(changes)
        texts = ini_syntax.number_texts(weights)
        if stated is None or not stated.values:
            section = legacy_ini.PLAIN_FEATURES[feature.type] if self.legacy else "weight"
            return self._changed(changes).with_values(section, self._weight_lines(name, texts))
        if not self.legacy:
            (old,), (new,) = stated.values, self._weight_lines(name, texts)
            changes[old.line] = [self.lines[old.line - 1].replace(old.text, new, 1)]
            return self._changed(changes)
        for place, value in enumerate(stated.values):
            changes[value.line] = texts[place : place + 1]
            if changes[value.line] and weights[place] == stated.numbers[place]:
                changes[value.line] = [self.lines[value.line - 1]]
        changes[stated.values[-1].line] += texts[len(stated.values) :]
        return self._changed(changes)

    def with_feature(self, line: str, weights: Sequence[float]) -> "Ini":
        """Add a line of [feature] with its weights. It becomes the last feature of its type."""
        (new,) = ini_syntax.read_features([Value(self.path, len(self.lines) + 1, line)])
        if not self.legacy:
            ini = self.with_values("feature", [line])
            return ini.with_weights({ini.features[-1].name: weights})
        section = legacy_ini.section_of(new.type)
        if section is None:
            raise InputError(
                self.path,
                None,
                f"an ini of the legacy form cannot hold the feature {new.type}",
                _CONVERT,
            )
        codes = [code for code, kind in section.types.items() if kind == new.type]
        known = {"code": codes[0], "factors": "0-0", **new.options}
        fields = " ".join(known.get(field, "0") for field in section.fields)
        lines = _appended(
            self.lines, self.sections, section.weights, ini_syntax.number_texts(weights)
        )
        sections = ini_syntax.read_sections(self.path, lines)
        return Ini(self.path, _appended(lines, sections, section.name, [fields]))

    def without(self, *prefixes: str) -> "Ini":
        """Drop the features whose type starts with one of these, and their weights."""
        return self.without_features(self.of_type(*prefixes))

    def without_features(self, dropped: Sequence[Feature]) -> "Ini":
        """Drop these features and their weights."""
        values = [feature.value for feature in dropped]
        if self.legacy:
            values += [
                v for f in dropped if f.name in self._weights for v in self._weights[f.name].values
            ]
        else:
            labels = tuple(feature.name + end for feature in dropped for end in "=_")
            values += [v for v in self.sections.get("weight", []) if v.text.startswith(labels)]
            if (tables := self.of_type("Generation")) and all(table in dropped for table in tables):
                values += [v for v in self.sections.get("mapping", []) if "G" in v.tokens]
        return self._changed({value.line: [] for value in values})

    def with_values(self, section: str, values: Sequence[str]) -> "Ini":
        """Add lines at the end of a section, which is opened if there is none."""
        return Ini(self.path, _appended(self.lines, self.sections, section, values))

    def with_absolute_paths(self, folder: Path | None = None, but: Container[str] = ()) -> "Ini":
        """Make the paths of existing files absolute, so that the ini can be written elsewhere.

        A path with a blank, which Moses cannot read, is made relative to `folder` if that is given.
        The features named in `but` stay as they are.
        """

        def absolute(written: str) -> str:
            if not (Path(written).is_absolute() and paths.exists(Path(written))):
                for found in paths.search(self.path, written)[:1]:
                    return paths.spell(found, folder) if folder else str(found)
            return written

        return self.with_paths(absolute, but)

    def with_paths(self, change: Callable[[str], str], but: Container[str] = ()) -> "Ini":
        """Apply `change` to each path as it is written, except in the features named in `but`."""
        ini = self
        for feature in self.features:
            if feature.name not in but and (options := paths.respelt(feature, change)):
                ini = ini.with_changed(feature.name, options)
        return ini

    @property
    def folder(self) -> Path:
        """Its own folder, or the model or export that has it in a subfolder such as mert-work."""
        own = self.path.parent.resolve()
        return next(filter(is_self_contained, (own, own.parent)), own)

    def former_folder(self) -> Path | None:
        """Where the ini looks for the first of its phrase tables that has a namesake beside it."""
        tables = (
            Path(f.options["path"]) for f in self.of_type(*TABLE_TYPES) if "path" in f.options
        )
        return next((t.parent for t in tables if paths.exists(self.folder / t.name)), None)

    def relocated(self) -> "Ini":
        """Point the paths below the ini's former folder at the same files in its present one."""
        folder, former = self.folder, self.former_folder()

        def moved(written: str) -> str:
            if former is None or not Path(written).is_relative_to(former):
                return written
            own = folder / Path(written).relative_to(former)
            return paths.spell(own, folder) if paths.exists(own) else written

        return self.with_paths(moved)

    def _weight_lines(self, name: str, texts: list[str]) -> list[str]:
        return texts if self.legacy else [" ".join([f"{name}=", *texts])]

    def _changed_line(self, feature: Feature, options: Mapping[str, object]) -> str:
        """The feature's line with these options set, in the ini's own form."""
        line = self.lines[feature.value.line - 1]
        section = legacy_ini.section_of(feature.type) if self.legacy else None
        keys = [token.partition("=")[0] for token in feature.value.tokens]
        for key, value in options.items():
            if fault := paths.unwritable(str(value)):
                raise paths.refusal(value, fault)
            if not self.legacy:
                keys += [] if key in keys else [key]
                line = ini_syntax.replace_token(line, keys.index(key), f"{key}={value}")
            elif section and key in section.fields:
                line = ini_syntax.replace_token(line, section.fields.index(key), str(value))
            else:
                raise feature.error(
                    f"an ini of the legacy form cannot hold the option {key}", _CONVERT
                )
        return line

    def _changed(self, changes: _Changes) -> "Ini":
        numbered = enumerate(self.lines, 1)
        return Ini(self.path, (new for n, line in numbered for new in changes.get(n, [line])))


def _was_moved(ini: Ini) -> bool:
    """Whether the ini lies in a folder that ldpt wrote, and names that folder's former place.

    An ini that reads another system's tables on purpose is told apart in two ways: it also names a
    file of its own folder, or the folder's moses.ini never named that place.
    """
    folder = ini.folder
    former = ini.former_folder() if is_self_contained(folder) else None
    if former is None or not former.is_absolute() or former.resolve() == folder:
        return False
    if not former.exists():
        return True
    if any(Path(f.options.get("path", "")).is_relative_to(folder) for f in ini.features):
        return False
    main = folder / INI_FILE
    return main.is_file() and Ini.read(main, as_written=True).former_folder() == former


def _appended(
    lines: Sequence[str], sections: ini_syntax.Sections, section: str, values: Sequence[str]
) -> list[str]:
    """The lines with `values` added at the end of a section, which is opened if there is none."""
    if section not in sections:
        return [*lines, "", f"[{section}]", *values]
    titles = [
        n for n, line in enumerate(lines, 1) if ini_syntax.without_comment(line) == f"[{section}]"
    ]
    end = sections[section][-1].line if sections[section] else titles[-1]
    return [*lines[:end], *values, *lines[end:]]


def _settings(value: Value) -> Preprocessing | None:
    """The JSON object in the comment that records the preprocessing."""
    try:
        settings = json.loads(value.text)
    except (ValueError, RecursionError):
        settings = None
    if not isinstance(settings, dict):
        raise value.error(
            "the record of the preprocessing is damaged", "Write it again: ldpt ini MODEL --reset"
        )
    return Preprocessing.from_json(settings)
