"""`vpummt evaluate`: translate a test set with each model, probe its use of pictures and write a report."""

import argparse
import json
import logging
import re
from pathlib import Path

from ..data.readers.encodings import check_encoding_languages, encoding_of
from ..data.readers.lines import read_lines
from ..errors import InputError
from ..evaluation.evaluation_set import EvaluationSet, find_pictures, name_systems
from ..evaluation.probes.contrastive import Contrasts, read_contrasts
from ..evaluation.probes.examination import Examination
from ..evaluation.probes.masking import WORDS, builtin_pattern, word_pattern
from ..evaluation.report.folder import ResultsFolder
from ..evaluation.report.results import Inputs, Results
from ..text.cleaning import clean_text
from ..vision.store import FeatureStore
from .options import add_device_option, check_picture_options, positive
from .scoring_options import add_scoring_options, build_scorer

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options.

    Args:
        parser: The subcommand's parser.
    """
    add = parser.add_argument
    add("models", nargs="+", metavar="MODEL", help="folders or Hub ids; the first is the baseline")
    add("--from", dest="src_lang", required=True, metavar="LANG")
    add("--to", dest="lang", required=True, metavar="LANG")
    add("--source", type=Path, metavar="FILE", help="sentences to translate")
    add("--reference", type=Path, nargs="+", action="extend", metavar="FILE", help="one file, or several")
    add("--out", type=Path, metavar="DIR", help="for report.html, results.json and the translations")
    add("--beams", type=positive, metavar="N", help="default: the model's own")
    add("--limit", type=positive, metavar="N", help="use only the first N lines")
    add("--features", type=Path, metavar="DIR", help="a feature store to use in place of the pictures")
    add("--no-probe", dest="probe", action="store_false", help="do not try shuffled and absent pictures")
    add("--mask", choices=WORDS, nargs="+", default=[], help="probe again with these source words hidden")
    add("--mask-words", type=Path, metavar="FILE", help="probe again with the words of this file hidden")
    add("--contrastive", type=Path, metavar="DIR", help="a set in CoMMuTE's layout; the default source and reference")
    add("--dtype", choices=["float32", "bfloat16", "int8"], help="default: the fastest")
    add_device_option(parser)
    add_scoring_options(parser)


def run(args: argparse.Namespace) -> None:
    """Examine each model, print the results, and write them to any `--out`.

    Args:
        args: The parsed options.
    """
    scorer = build_scorer(args)
    check_encoding_languages(args.encoding, [args.src_lang, args.lang])
    names = name_systems([*args.models, *args.compare])
    model_names = names[: len(args.models)]
    folder = ResultsFolder(args.out, args.src_lang, args.lang) if args.out else None
    if folder:
        inputs = [args.source, *(args.reference or []), *args.compare, args.image_list, args.mask_words]
        folder.check(model_names, args.overwrite, inputs)

    contrasts = read_contrasts(args.contrastive, args.src_lang, args.lang, args.encoding) if args.contrastive else None
    data = _read_data(args, contrasts)
    data, compared = data.with_translations(args.compare, encoding_of(args.encoding, args.lang), "the reference")
    data = data.select(range(len(data))[: args.limit])
    compared = [lines[: args.limit] for lines in compared]
    scorer.check_references(data.references)

    files = find_pictures(data.pictures, args.images)
    if contrasts:
        own_folder = args.contrastive / "images"
        files |= find_pictures(contrasts.data.pictures, own_folder if own_folder.is_dir() else args.images)
    pictures = FeatureStore(args.features) if args.features else files
    if contrasts:
        contrasts.check_pictures(pictures, args.contrastive)
    data = data.keep_pictures(pictures, args.features or args.images)

    examination = Examination(
        data,
        args.src_lang,
        args.lang,
        scorer,
        pictures,
        masks=_read_masks(args),
        contrasts=contrasts,
        beams=args.beams,
        examples=args.examples if args.out else 0,
        probe=args.probe,
        device=args.device,
        dtype=args.dtype,
    )
    models = {name: examination.run(model) for name, model in zip(model_names, args.models, strict=True)}
    translations = dict(zip(names, [model.translations for model in models.values()] + compared, strict=True))
    read_from = Inputs(args.source or args.contrastive, args.reference or [args.contrastive], args.limit)
    results = Results.from_scoring(scorer, data, read_from, translations, models)
    print(json.dumps(results.to_json() | results.analysis_to_json(), indent=1) if args.json else results.to_text())
    if folder:
        folder.write(results, files, args.examples)
        logger.info("The report is %s", folder.report)


def _read_data(args: argparse.Namespace, contrasts: Contrasts | None) -> EvaluationSet:
    if contrasts and not (args.source or args.reference or args.image_list):
        return contrasts.data
    if not (args.source and args.reference):
        raise InputError("there is no test set; give both --source and --reference, or --contrastive alone")
    if args.image_list or not contrasts:
        check_picture_options(args.image_list, args.features or args.images)
    return EvaluationSet.from_files(
        args.source, args.reference, args.image_list, args.encoding, args.src_lang, args.lang
    )


def _read_masks(args: argparse.Namespace) -> dict[str, re.Pattern[str]]:
    masks = {kind: builtin_pattern(kind, args.src_lang) for kind in args.mask}
    if args.mask_words:
        lines = read_lines(args.mask_words, encoding_of(args.encoding, args.src_lang))
        words = list(filter(None, map(clean_text, lines)))
        if not words:
            raise InputError(f"{args.mask_words} is empty; put one word or phrase on each line")
        masks["listed"] = word_pattern(words, args.src_lang)
    if masks and not (args.probe and (args.image_list or args.contrastive)):
        raise InputError("masking is a picture probe; give --images and --image-list, and leave out --no-probe")
    return masks
