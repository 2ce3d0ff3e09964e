import pytest
import torch
from transformers import SuppressTokensLogitsProcessor

from hf_vpummt import InputError, VPUMMTConfig, VPUMMTForConditionalGeneration, VPUMMTForPreTraining
from hf_vpummt.network import packing, search
from hf_vpummt.network.ranking import top

pytestmark = pytest.mark.filterwarnings("ignore:The source of row")  # Random ids are in no language.
VARIANTS = [{}, {"use_gate": False}, {"use_concatenation": False}, {"baseline": "img_d"}, {"baseline": "dad"}]


def unpadded(ids):
    return [[token for token in row if token != 1] for row in ids.tolist()]


@pytest.mark.parametrize("settings", VARIANTS, ids=str)
@pytest.mark.parametrize("beams", [1, 3])
def test_fast_cached_uncached_and_single_rows_agree(talker, inputs, settings, beams):
    model = talker(**settings)
    fast = unpadded(model.generate(**inputs, num_beams=beams))
    assert len(set(map(tuple, fast))) > 3
    assert unpadded(model.generate(**inputs, num_beams=beams, return_dict_in_generate=True).sequences) == fast
    assert unpadded(model.generate(**inputs, num_beams=beams, use_cache=False)) == fast
    for row, expected in enumerate(fast):
        single = {name: tensor[row : row + 1] for name, tensor in inputs.items()}
        single["input_ids"] = torch.tensor(unpadded(single["input_ids"]))
        assert unpadded(model.generate(**single, num_beams=beams)) == [expected]


@pytest.mark.parametrize(
    "options",
    [
        {"max_new_tokens": 5},
        {"min_new_tokens": 6, "max_length": 40},
        {"num_beams": 4, "length_penalty": 2.0, "max_new_tokens": 12},
        {"num_beams": 4, "length_penalty": 0.0, "min_length": 4},
        {"num_beams": 4, "num_return_sequences": 3, "max_new_tokens": 8},
        {"logits_processor": [SuppressTokensLogitsProcessor(range(15, 35))]},
    ],
    ids=" ".join,
)
def test_the_fast_search_honours_options_as_the_stock_one_does(talker, inputs, options):
    model = talker()
    stock = model.generate(**inputs, **options, return_dict_in_generate=True).sequences
    assert unpadded(model.generate(**inputs, **options)) == unpadded(stock)


@pytest.mark.parametrize("beams", [1, 3])
@pytest.mark.parametrize("language", [{}, {"tgt_lang_ids": torch.ones(12, dtype=torch.long)}], ids=["mixed", "one"])
def test_logits_in_blocks_of_rows_give_the_stock_result(talker, inputs, monkeypatch, beams, language):
    monkeypatch.setattr(search, "CACHED_LOGITS", 250)
    model, inputs = talker(), inputs | language
    model.encoder.embeddings.output_bias.data[1, 20:] += 0.5
    stock = model.generate(**inputs, num_beams=beams, return_dict_in_generate=True).sequences
    assert unpadded(model.generate(**inputs, num_beams=beams)) == unpadded(stock)


@pytest.mark.parametrize("beams", [1, 3])
def test_both_searches_rule_out_slots_that_the_source_lacks(talker, inputs, beams):
    model = talker(slot_token_ids=list(range(25, 40)))
    model.generation_config.num_beams = beams
    stock = model.generate(**inputs, return_dict_in_generate=True).sequences
    assert unpadded(model.generate(**inputs)) == unpadded(stock)
    assert stock.max() < 25


def test_more_sequences_than_beams_are_refused(talker, inputs):
    with pytest.raises(ValueError, match="num_return_sequences"):
        talker().generate(**inputs, num_beams=2, num_return_sequences=3)


def test_generated_ids_can_be_trained_on(talker, inputs):
    model = talker()
    model(model.generate(**inputs, max_new_tokens=4), labels=torch.full((12, 4), 20)).loss.backward()
    assert model.encoder.embeddings.tokens.weight.grad.any()


def test_each_row_writes_only_its_own_language_when_sampling(talker, inputs):
    del inputs["src_lang_ids"], inputs["tgt_lang_ids"]
    model = talker()
    first, second = (model.generate(**inputs, tgt_lang=["en", "ug"] * 6, do_sample=True) for _ in range(2))
    assert unpadded(first) != unpadded(second)
    assert not set(first[::2].flatten().tolist()) & set(range(5, 10))
    assert not set(first[1::2].flatten().tolist()) & set(range(10, 15))


@pytest.mark.parametrize("settings", [*VARIANTS, {"baseline": "text"}], ids=str)
def test_the_picture_matters_only_in_rows_and_models_that_have_one(talker, inputs, settings):
    model, labels = talker(**settings), torch.full((12, 4), 20)
    seeing = model(**inputs, labels=labels).logits[..., 20]
    blind = model(**inputs | {"pixel_features": None}, labels=labels).logits[..., 20]
    changed = (seeing - blind).abs().amax(1) > 1e-4
    assert changed.tolist() == [row % 3 > 0 and settings.get("baseline") != "text" for row in range(12)]


@pytest.mark.parametrize("settings", [{}, {"baseline": "dad"}], ids=str)
def test_a_reload_gives_the_same_ids_and_logits(talker, inputs, tmp_path, settings):
    model, labels = talker(**settings), torch.full((12, 4), 20)
    model.save_pretrained(tmp_path)
    loaded = VPUMMTForConditionalGeneration.from_pretrained(tmp_path)
    assert torch.equal(loaded(**inputs, labels=labels).logits, model(**inputs, labels=labels).logits)
    assert torch.equal(loaded.generate(**inputs, num_beams=2), model.generate(**inputs, num_beams=2))


def test_a_translator_starts_from_a_pretrained_encoder(random_model, tmp_path):
    pretrained = random_model(VPUMMTForPreTraining)
    pretrained.save_pretrained(tmp_path)
    model = VPUMMTForConditionalGeneration.from_pretrained(tmp_path)
    model.copy_encoder_to_decoder()
    assert torch.equal(
        model.decoder.layers[1].self_attn.qkv_proj.weight, pretrained.encoder.layers[1].self_attn.qkv_proj.weight
    )


def test_kinds_of_feature_combine_and_a_wrong_shape_is_named(random_model, inputs):
    model = random_model(
        picture_features=[{"kind": "global", "count": 1, "dim": 4}, {"kind": "grid", "count": 2, "dim": 8}]
    )
    assert len(model.generate(**inputs, max_new_tokens=2)) == 12
    with pytest.raises(InputError, match=r"takes \[batch, 3, 8\]"):
        model.generate(**inputs | {"pixel_features": torch.ones(12, 3, 7)})


def test_the_papers_model_generates_as_built():
    model = VPUMMTForConditionalGeneration(VPUMMTConfig())
    ids = model.generate(torch.tensor([[7, 8, 2]]), pixel_features=torch.randn(1, 36, 1536), max_new_tokens=3)
    assert ids.shape == (1, 4)


@pytest.mark.parametrize(("width", "count"), [(5, 8), (300, 1), (4099, 8), (4096, 4)])
def test_the_blockwise_top_is_the_plain_one(width, count):
    scores = torch.randn(50, width, generator=torch.Generator().manual_seed(width))
    torch.testing.assert_close(top(scores.clone(), count), tuple(scores.topk(min(count, width))))


@pytest.mark.parametrize("settings", [{}, {"baseline": "dad"}], ids=str)
def test_pruning_does_not_depend_on_the_batch_or_on_skipping_dead_beams(talker, inputs, monkeypatch, settings):
    monkeypatch.setattr(search, "PRUNING_MARGIN", 0.2)
    model, options = talker(**settings), {"num_beams": 4, "max_new_tokens": 10}
    pruned = unpadded(model.generate(**inputs, **options, prune_beams=True))
    assert pruned != unpadded(model.generate(**inputs, **options))
    for row in range(0, 12, 5):
        single = {name: tensor[row : row + 1] for name, tensor in inputs.items()}
        assert unpadded(model.generate(**single, **options, prune_beams=True)) == [pruned[row]]
    monkeypatch.setattr(packing, "WORTH_PACKING", 0)
    assert unpadded(model.generate(**inputs, **options, prune_beams=True)) == pruned


@pytest.mark.parametrize("beams", [2, 3, 16])
def test_pruning_with_no_margin_is_greedy(talker, inputs, monkeypatch, beams):
    monkeypatch.setattr(search, "PRUNING_MARGIN", 0)
    model, options = talker(), {"min_new_tokens": 6, "max_new_tokens": 6}
    pruned = model.generate(**inputs, **options, num_beams=beams, prune_beams=True)
    assert torch.equal(pruned, model.generate(**inputs, **options))


def test_a_batch_of_nothing_but_padding_is_searched(talker):
    assert talker().generate(torch.ones(2, 3, dtype=torch.long), min_new_tokens=2, max_new_tokens=2).shape == (2, 3)


@pytest.mark.parametrize("beams", [1, 3])
def test_keys_read_in_place_from_a_growing_table_give_what_copies_give(talker, inputs, monkeypatch, beams):
    monkeypatch.setattr(search, "USUAL_LENGTH", 1)
    model = talker()
    in_place = model.generate(**inputs, num_beams=beams)
    model.set_attn_implementation("sdpa")
    assert torch.equal(model.generate(**inputs, num_beams=beams), in_place)


@pytest.mark.parametrize("beams", [1, 3])
def test_each_row_keeps_its_own_bias_on_words_as_others_finish(talker, inputs, beams):
    model = talker()
    encoded, lang_ids = model.encode(**inputs)
    favoured = 20 + torch.arange(12)
    encoded["word_bias"] = 100 * torch.eye(40)[favoured]
    limits = torch.arange(12) % 5 + 1
    stepper = search.Stepper(model, encoded, lang_ids, limits, min_length=0, beams=beams)
    start = torch.zeros(12, 1, dtype=torch.long)
    with torch.no_grad():
        found = (
            search.beam_search(stepper, start, beams, 1.0, 1, True)
            if beams > 1
            else search.greedy_search(stepper, start)
        )
    assert unpadded(found[:, 1:]) == [
        [token] * limit for token, limit in zip(favoured.tolist(), limits.tolist(), strict=True)
    ]
