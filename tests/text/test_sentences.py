import pytest

from hf_vpummt.text.casing import capitalise, lower_case, upper_case
from hf_vpummt.text.sentences import split_sentences


@pytest.mark.parametrize(
    ("language", "first", "second"),
    [
        ("am", "ውሻው እየሮጠ ነው።", "ድመቷ ተኝታለች።"),
        ("km", "ឆ្កែកំពុងរត់។", "ឆ្មាកំពុងដេក។"),
        ("my", "ခွေးပြေးနေသည်။", "ကြောင်အိပ်နေသည်။"),
        ("bo", "ཁྱི་རྒྱུག་བཞིན་འདུག།", "ཞི་མི་ཉལ་འདུག།"),
        ("hy", "Շունը վազում է։", "Կատուն քնած է։"),
        ("de", "Ein Mann am See.", "Ein Hund am 3. Mai läuft."),
        ("en", "a dog runs.", "two cats sit."),
    ],
)
def test_sentences_end_in_any_script(language, first, second):
    assert split_sentences(f"{first} {second}", language) == [first, second]


def test_case_follows_the_language():
    assert (lower_case("İki Işık", "tr"), lower_case("It", "en")) == ("iki ışık", "it")
    assert (capitalise("iki ışık", "tr"), upper_case("iki ışık", "tr")) == ("İki ışık", "İKİ IŞIK")
