# ruff: noqa: E501  (each line of XML stays whole)
import gzip
import re

import pytest

import ldpt

REVIEW = 'state="needs-review-translation" state-qualifier="mt-suggestion"'
# «a|b» is `a` in the input and `b` in the output.
ONE = f"""<?xml version='1.0' encoding='UTF-8'?>
<!-- é --><xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file source-language='en-US' target-language="fr-FR"><body>
  <trans-unit id="1" a='>'>
    <source>Open <g id="1">red</g> car &amp; <x id="2"/></source>«|
    <target {REVIEW}>Ouvrir voiture <g id="1">rouge</g> &amp; <x id="2"/></target>»
    <note>&#233;</note>
  </trans-unit>
  <trans-unit id="2"><source>red <bpt id="1">&lt;b></bpt>car<ept id="1">&lt;/b></ept></source>
    «<target/>|<target {REVIEW}><bpt id="1">&lt;b></bpt>voiture<ept id="1">&lt;/b></ept> rouge</target>»
  </trans-unit>
  <trans-unit id="3"><source><![CDATA[<b>Open</b>]]></source>
    «<target state='new'><![CDATA[<b>Open</b>]]>|<target {REVIEW}>&lt;b&gt;Ouvrir&lt;/b&gt;»</target>
  </trans-unit>
  <trans-unit id="4"><source>Open. Close.</source>
    <seg-source><mrk mtype="seg" mid="1">Open.</mrk> <mrk mtype="seg" mid="2">Close.</mrk></seg-source>
    <target«| {REVIEW}»><mrk mtype="seg" mid="1">Va.</mrk> <mrk mtype="seg" mid="2"«/>|>Fermer.</mrk>»</target>
  </trans-unit>
  <trans-unit id="5"><source>Open</source><seg-source><mrk mtype="seg" mid="1">Open</mrk></seg-source>«|<target {REVIEW}><mrk mtype="seg" mid="1">Ouvrir</mrk></target>»</trans-unit>
  <trans-unit id="6"><source>Open</source><target>Open</target></trans-unit>
  <trans-unit id="8"><source>Open</source><target state="signed-off"/></trans-unit>
  <trans-unit id="9"><source>Open</source><target«| {REVIEW}»><!-- a -->«|Ouvrir»</target></trans-unit>
  <group translate="no"><trans-unit id="7"><source>Open</source></trans-unit></group>
</body></file>
<file source-language="en" target-language="de"><body>
  <trans-unit id="1"><source>Open</source></trans-unit>
</body></file></xliff>
"""
DRAFT = 'state="initial" subState="ldpt:needs-review"'
TWO = f"""<x:xliff xmlns:x="urn:oasis:names:tc:xliff:document:2.0" srcLang="en"«| trgLang="fr"»>
<x:file id="f"><x:unit id="1"><x:segment«| {DRAFT}»>
<x:source>Copy <x:ph id="1"/> to <x:pc id="2">editor</x:pc></x:source>«|
<x:target>Copier <x:ph id="1"/> vers <x:pc id="2">éditeur</x:pc></x:target>»
</x:segment><x:ignorable><x:source> </x:source></x:ignorable>
<x:segment«| {DRAFT}»><x:source>Open <x:sm id="m" translate="no"/>file<x:em startRef="m"/></x:source>«|<x:target>Ouvrir <x:sm id="m" translate="no"/>file<x:em startRef="m"/></x:target>»</x:segment>
<x:segment state="final"><x:source>Open</x:source><x:target>Open</x:target></x:segment>
</x:unit></x:file></x:xliff>"""


def sides(text):
    return [re.sub(r"(?s)«(.*?)\|(.*?)»", rf"\{k}", text) for k in (1, 2)]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (ONE, "utf-8"),
        (ONE.replace("UTF-8", "UTF-16").replace("\n", "\r\n"), "utf-16"),
        (TWO, "utf-8-sig"),
    ],
    ids=["1.2", "1.2 in UTF-16", "2.0"],
)
def test_only_the_missing_targets_change(translator, tmp_path, text, encoding):
    before, after = sides(text)
    (tmp_path / "in.xlf").write_bytes(before.encode(encoding))
    translator.translate_file(tmp_path / "in.xlf", output=tmp_path / "out.xlf")
    assert (tmp_path / "out.xlf").read_bytes() == after.encode(encoding)
    again = translator.translate_file(tmp_path / "out.xlf", output=tmp_path / "again.xlf")
    assert again.translated == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<tmx/>", "not XLIFF"),
        ("<xliff>\n<file></xliff>", r"in\.xlf:2: the XML is not well formed"),
        ('<!DOCTYPE x [<!ENTITY a "b">]><xliff/>', "defines entities"),
        ("<xliff>" * 300, "256 levels"),
        ('<xliff srcLang="ja"><unit/></xliff>', "from ja, but the model"),
    ],
)
def test_a_file_that_cannot_be_filled_is_refused(translator, tmp_path, text, message):
    (tmp_path / "in.xlf").write_text(text)
    with pytest.raises(ldpt.InputError, match=message):
        translator.translate_file(tmp_path / "in.xlf", output=tmp_path / "out.xlf")


def unit_1(content, attributes=""):
    return f'<xliff><file source-language="en" target-language="fr"><trans-unit id="1"{attributes}>{content}</trans-unit></file></xliff>'


def unit_2(content, attributes=""):
    return f'<xliff srcLang="en" trgLang="fr"><file><unit id="1"{attributes}>{content}</unit></file></xliff>'


def segment(source, target):
    return f"<segment«| {DRAFT}»><source>{source}</source>«|<target>{target}</target>»</segment>"


def pair(source, target):
    return f"<source>{source}</source>«|<target {REVIEW}>{target}</target>»"


X, Y = '<x id="1" equiv-text="{}"/>'.format, '<x id="2" equiv-text="{}"/>'.format
FIXED = '<ph id="{0}" disp="{{{0}}}" canReorder="{1}"/>'.format
START, CLOSE = '<x id="START_BOLD_TEXT"/>', '<x id="CLOSE_BOLD_TEXT"/>'
MARK = '<mrk mtype="seg" mid="{}">{}</mrk>'.format
UNITS = {
    "unnumbered codes": unit_1(pair(f"{X('%s')} of {Y('%d')}", f"{X('%s')} de {Y('%d')}")),
    "unknown codes": unit_1(pair(f"{X('')} of {Y('')}", f"{X('')} de {Y('')}")),
    "named codes": unit_1(pair(f"{X('{a}')} of {Y('{b}')}", f"{Y('{b}')} a {X('{a}')}")),
    "fixed codes": unit_2(
        segment(
            f"{FIXED(1, 'firstNo')} of {FIXED(2, 'no')}",
            f"{FIXED(1, 'firstNo')} de {FIXED(2, 'no')}",
        )
    ),
    "Angular": unit_1(pair(f"red {START}car{CLOSE}", f"{START}voiture{CLOSE} rouge")),
    "code": unit_1(
        pair(
            *(f'{verb} <bpt id="1">&lt;code></bpt>file<ept id="1"/>' for verb in ("Open", "Ouvrir"))
        )
    ),
    "a line break": unit_1(
        pair('red<x id="1" ctype="lb"/>Car', 'rouge<x id="1" ctype="lb"/>Voiture')
    ),
    "a locked sentence": unit_1(
        f'<source>red file</source><seg-source><mrk mtype="protected">{MARK(1, "red")}</mrk> {MARK(2, "file")}</seg-source>«|<target {REVIEW}><mrk mtype="protected">{MARK(1, "red")}</mrk> {MARK(2, "fichier")}</target>»'
    ),
    "a lock across segments": unit_2(
        segment('Open <sm id="m" translate="no"/>red. ', 'Ouvrir <sm id="m" translate="no"/>red. ')
        + segment('car<em startRef="m"/> and', 'car<em startRef="m"/> et')
    ),
    "a part to translate": unit_2(
        segment(
            'red: <mrk id="m" translate="yes">file</mrk>',
            'red: <mrk id="m" translate="yes">fichier</mrk>',
        ),
        ' translate="no"',
    ),
    "inherited language and space": unit_2(
        f'<segment«| {DRAFT}»><source xml:space="preserve">Open </source>«|<target xml:space="preserve" xml:lang="fr">Ouvrir </target>»</segment>',
        ' xml:lang="en"',
    ),
    "a copy spelt otherwise": unit_1(
        f'<source>Open &#120;</source><target «state="new">Open x|{REVIEW}>Ouvrir x»</target>'
    ),
    "Symfony's copy": unit_1(f"<source>Open</source><target«>__Open| {REVIEW}>Ouvrir»</target>"),
    "a width": unit_1("<source>file</source>", ' maxwidth="6" size-unit="char"'),
    "a width that is enough": unit_1(pair("file", "fichier"), ' maxwidth="7"'),
    "a size": unit_2("<segment><source>editor</source></segment>", ' slr:storageRestriction="0,7"'),
    "memoQ's lock": unit_1("<source>file</source>", ' mq:locked="locked"'),
    "Weblate's lock": unit_1("<source>file</source>", ' weblate-flags="read-only"'),
    "Trados's lock": unit_1(
        f'<source>file</source><seg-source>{MARK(1, "file")}</seg-source><target>{MARK(1, "")}</target><sdl:seg-defs><sdl:seg id="1" locked="true"/></sdl:seg-defs>'
    ),
    "a sentence left empty": unit_1(
        f'<source>file year</source><seg-source>{MARK(1, "file")} {MARK(2, "year")}</seg-source>«|<target state="needs-translation">{MARK(1, "fichier")} {MARK(2, "")}</target>»'
    ),
}


@pytest.mark.parametrize("name", UNITS)
def test_what_a_unit_declares_is_obeyed(translator, tmp_path, name):
    before, after = sides(UNITS[name])
    (tmp_path / "in.poxliff").write_text(before)
    translator.translate_file(tmp_path / "in.poxliff", output=tmp_path / "out.xlf")
    assert (tmp_path / "out.xlf").read_text() == after


def test_a_unit_has_the_lowest_state_of_its_sentences_and_a_valid_language(tmp_path):
    mix = [(f"close {word}", f"fechar {word}", "0-0 1-1") for word in "abcdefgh"]
    options = {"source": "en", "target": "pt_BR", "raw": True, "output": tmp_path / "model"}
    translator = ldpt.Translator(ldpt.adapt(mix, in_domain=[("Red", "Rubro")], **options).path)

    def filled(text):
        (tmp_path / "in.xlf").write_text(text)
        translator.translate_file(tmp_path / "in.xlf", output=tmp_path / "out.xlf", force=True)
        return (tmp_path / "out.xlf").read_text()

    cut = f"<source>Red Go</source><seg-source>{MARK(1, 'Red')} {MARK(2, 'Go')}</seg-source>"
    for state, expected in (("needs-review-l10n", "needs-review-translation"), ("translated",) * 2):
        target = f'<target state="{state}">{MARK(1, "")} {MARK(2, "Vai")}</target>'
        assert f'state="{expected}"' in filled(unit_1(cut + target).replace('"fr"', '"pt-BR"'))
    bare = unit_2("<segment><source>Red</source></segment>").replace(' trgLang="fr"', "")
    assert 'trgLang="pt-BR"' in filled(bare)


def test_millions_of_empty_elements_are_refused(translator, tmp_path):
    (tmp_path / "in.xlf.gz").write_bytes(
        gzip.compress(b"<xliff>%s</xliff>" % (b"<a/>" * 4_000_000), 1)
    )
    with pytest.raises(ldpt.InputError, match="limit of 3,000,000 tags"):
        translator.translate_file(tmp_path / "in.xlf.gz", output=tmp_path / "out.xlf")
