import re

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from lems_analysis.kinds import flag_errors
from lems_analysis.kinds.placeholders import PLACEHOLDER
from lems_analysis.task import Task

PLURAL = "{n, plural, =0 {No files} one {# file} other {# files in {folder}}}"
SOUND = [
    ("Send %s to %d people.", "%2$d人に%1$sを送る。"),
    ("Send %1$s to %2$s.", "Envoyer %s à %s."),
    ("Open %s now.", "Avaa %sn nyt."),
    ("Now 30% off, or 5% down.", "Nyt 30 % alennus tai 5 % käsiraha."),
    ("Write %%d for a number.", "Écrivez-le pour un nombre."),
    (PLURAL, "{n, plural, =0 {Brak} one {# plik} few {# pliki} other {# plików w {folder}}}"),
    (PLURAL, "{n,plural,other{{folder}中有#个文件}}"),
    ("{who, select, she {her} other {their}} turn", "{who, select, she {ihr} other {deren}} Zug"),
    ("Hello {{ user.name }}!", "Hallo {{user.name}}!"),
    ('<img src="a.png" alt="A cat"><br/>', "<img src='a.png' alt='Un chat'><br>"),
    ("See https://example.org/help for more.", "Siehe die https://example.org/help-Seite."),
    ("Oran bu yıl içinde %5 oranında arttı.", "The rate rose by 5% this year."),
]
LOST = [
    ("It took %.2f seconds.", "Cela a pris quelques secondes.", "%.2f"),
    ("It took %.2fs in all.", "Cela a pris %.2 fs en tout.", "%.2f"),
    ("Page %02d is missing.", "Falta la página % 02d.", "%02d"),
    ("%lu bytes from %@", "%lu octets de quelqu’un", "%@"),
    ("%1$@ called you.", "Alguien te llamó.", "%1$@"),
    ("%s and %s", "%1$s et %1$s", "%s"),
    ("Hello %(user)s!", "Hallo %(Benutzer)s!", "%(user)s"),
    ("It costs {price:.2f}.", "Es kostet {Preis:.2f}.", "{price:.2f}"),
    ("Due on {day, date, short}.", "Fällig am {Tag, Datum, kurz}.", "{day, date, short}"),
    (PLURAL, "{n, plural, one {# plik} other {# plików}}", "{folder}"),
    (PLURAL, "{n, plural, one {# Datei} andere {# Dateien in {folder}}}", "{n, plural,"),
    (PLURAL, "{n, plural, one {Datei} other {Dateien in {folder}}}", "#"),
    ("Click <0>here</0> now.", "Cliquez <0>ici maintenant.", "</0>"),
    ("Welcome back, $name.", "Bon retour, $nom.", "$name"),
    ("<i>a</i> or <i>b</i>", "<i>a oder <i>b</i>", "</i>"),
    ("Write to ann@example.org.", "Schreiben Sie an ann@beispiel.org.", "ann@example.org"),
]


def lost(source, output):
    spans = flag_errors([source], [output], [], Task.TRANSLATION)
    return [source[span.start : span.end] for span in spans if span.category in ("placeholders", "numbers")]


@pytest.mark.parametrize(("source", "output"), SOUND)
def test_another_right_spelling_is_no_loss(source, output):
    assert lost(source, output) == []


@pytest.mark.parametrize(("source", "output", "placeholder"), LOST)
def test_a_lost_placeholder_is_marked_in_the_source(source, output, placeholder):
    assert lost(source, output) == [placeholder]


def test_arguments_that_swap_without_numbers_are_flagged():
    assert lost("%s has %d files.", "%d Dateien hat %s.") == ["%s", "%d"]


def test_queries_find_the_same_texts():
    texts = [row[0] for row in SOUND + LOST]
    found = pc.match_substring_regex(pa.array(texts), PLACEHOLDER).to_pylist()
    assert found == [bool(re.search(PLACEHOLDER, text, re.ASCII)) for text in texts]
