"""Write an Android strings.xml from the PO file that translate-toolkit's android2po began.

Usage: python po2android.py values/strings.xml fr.po values-fr/strings.xml
"""

import sys
from pathlib import Path

from translate.misc.multistring import multistring
from translate.storage.aresource import AndroidResourceFile, AndroidResourceUnit
from translate.storage.po import pofile

template, catalog, output = sys.argv[1:]
messages, strings = pofile.parsefile(catalog), AndroidResourceFile()
language = messages.gettargetlanguage() or Path(output).parent.name.split("-")[1]
strings.settargetlanguage(language)
texts = {name: unit.target for unit in messages.units for name in unit.getlocations()}
for source in AndroidResourceFile.parsefile(template).units:
    if source.istranslatable() and texts.get(source.getid()):
        strings.addunit(unit := AndroidResourceUnit(source.getid()))
        text = texts[source.getid()]
        if isinstance(text, multistring):  # Android's "other" may come after gettext's last form
            missing = len(strings.get_plural_tags()) - len(text.strings)
            text = multistring([*text.strings, *text.strings[-1:] * missing])
        unit.target = text
Path(output).parent.mkdir(parents=True, exist_ok=True)
strings.savefile(output)
