import argparse

import pytest

from hf_vpummt.cli.options import add_corpus_options, by_language, corpus_files, parallel_sources
from hf_vpummt.data.readers.encodings import encoding_of
from hf_vpummt.errors import InputError
from hf_vpummt.runtime.atomic import check_output


def test_corpus_options_may_be_repeated():
    parser = argparse.ArgumentParser()
    add_corpus_options(parser)
    words = "--mono en=a,b --mono en=c --parallel en=d,de=e --parallel f.csv --encoding de=cp1252 --encoding utf-16"
    args = parser.parse_args(words.split())
    assert by_language(args.mono) == {"en": ["a,b", "c"]}
    assert parallel_sources(args.parallel) == [{"en": ["d"], "de": ["e"]}, "f.csv"]
    assert corpus_files(args) == ["a,b", "c", "d", "e", "f.csv"]
    assert [encoding_of(args.encoding, language) for language in ("de", "en", None)] == ["cp1252", "utf-16", "utf-16"]


def test_an_output_replaces_a_file_only_when_told_and_an_input_never(write, tmp_path):
    existing = write("existing", ["mine"])
    (tmp_path / "link").symlink_to(existing)
    check_output(tmp_path / "new/folder/file")
    check_output(existing, overwrite=True, inputs=[None, "hf:owner/name"])
    with pytest.raises(InputError, match="--overwrite"):
        check_output(existing)
    with pytest.raises(InputError, match="reads that file"):
        check_output(existing, overwrite=True, inputs=[tmp_path / "link"])
    with pytest.raises(InputError, match="not a writable folder"):
        check_output(existing / "file")
