"""The folder of a Moses system: the name of its ini, and whether ldpt wrote it."""

from pathlib import Path

from ldpt.runtime.errors import InputError

INI_FILE = "moses.ini"
EXPORT_RECORD = "export.json"
_OWN_RECORDS = ("store/manifest.json", EXPORT_RECORD)


def is_self_contained(folder: Path) -> bool:
    """Whether ldpt wrote this folder, so that its ini is meant to read the tables beside it."""
    return any((folder / record).is_file() for record in _OWN_RECORDS)


def refuse_folder_of_models(folder: Path, marker: str = INI_FILE) -> None:
    """Refuse a folder whose subfolders have the file `marker`, and name those subfolders."""
    if models := sorted(str(own) for own in folder.glob("[!.]*") if (own / marker).is_file()):
        raise InputError(
            folder,
            None,
            "this folder holds models, but is not one itself",
            f"Give one of them: {', '.join(models[:5])}",
        )
