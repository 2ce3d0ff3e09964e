"""What Transformers promises of every encoder-decoder model."""

import pytest
import torch
from torch.nn import functional as F
from transformers import AttentionInterface, AttentionMaskInterface, GenerationConfig
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask
from transformers.modeling_outputs import BaseModelOutput
from transformers.trainer_pt_utils import LabelSmoother

from hf_vpummt import VPUMMTForConditionalGeneration
from hf_vpummt.runtime.randomness import seeded

pytestmark = pytest.mark.filterwarnings("ignore:The source of row")  # Random ids are in no language.
architectures = pytest.mark.parametrize("settings", [{}, {"baseline": "dad"}], ids=str)
PAD = 1


@pytest.fixture
def labels():
    ids = torch.randint(15, 40, (12, 6), generator=torch.Generator().manual_seed(2))
    return ids.masked_fill(torch.arange(6) > torch.arange(12)[:, None] % 6, -100)


def padded_on_the_left(ids, padding):
    return torch.stack([row.roll(int((row == padding).sum())) for row in ids])


@architectures
def test_embeddings_stand_in_for_ids(talker, inputs, labels, settings):
    model = talker(**settings)
    embed = model.get_input_embeddings()
    del inputs["src_lang_ids"], inputs["tgt_lang_ids"]
    ids = inputs.pop("input_ids")
    embedded = {"inputs_embeds": embed(ids), "attention_mask": ids != PAD}
    target = embed(model.prepare_decoder_input_ids_from_labels(labels))
    logits = model(**inputs, **embedded, decoder_inputs_embeds=target).logits
    torch.testing.assert_close(logits, model(ids, **inputs, labels=labels).logits)
    assert torch.equal(model.generate(**inputs, **embedded, num_beams=2), model.generate(ids, **inputs, num_beams=2))


@architectures
def test_the_side_of_the_padding_changes_nothing(talker, inputs, labels, settings):
    model = talker(**settings)
    left = inputs | {"input_ids": padded_on_the_left(inputs["input_ids"], PAD)}
    assert torch.equal(model.generate(**left), model.generate(**inputs))
    expected = model(**inputs, labels=labels).row_losses
    for output_logits in True, False:
        found = model(**left, labels=padded_on_the_left(labels, -100), output_logits=output_logits).row_losses
        torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)


@architectures
def test_a_masked_token_inside_a_row_is_skipped(talker, settings):
    model = talker(**settings)
    holed = model.generate(torch.tensor([[20, 21, 30, 22, 2]]), attention_mask=torch.tensor([[1, 1, 0, 1, 1]]))
    assert torch.equal(holed, model.generate(torch.tensor([[20, 21, 22, 2]])))


@architectures
@pytest.mark.parametrize("beams", [1, 3])
def test_the_static_cache_gives_the_same_ids(talker, inputs, settings, beams):
    model = talker(**settings)
    static = model.generate(**inputs, num_beams=beams, cache_implementation="static")
    assert torch.equal(static, model.generate(**inputs, num_beams=beams))


def test_a_long_maximum_stops_at_the_last_position(talker, inputs):
    model = talker(max_position_embeddings=12)
    for options in {}, {"do_sample": True}:
        assert model.generate(**inputs, min_new_tokens=50, max_new_tokens=50, **options).shape == (12, 13)


def test_options_may_come_in_a_config_or_by_position(talker, inputs):
    model = talker()
    config = GenerationConfig(num_beams=3, max_new_tokens=5)
    expected = model.generate(**inputs, num_beams=3, max_new_tokens=5)
    ids = inputs.pop("input_ids")
    assert torch.equal(model.generate(ids, config, None, None, **inputs), expected)
    assert config.to_diff_dict() == GenerationConfig(num_beams=3, max_new_tokens=5).to_diff_dict()


def test_a_forced_token_is_written_even_from_the_other_language(talker, inputs):
    ids = talker().generate(**inputs, forced_bos_token_id=5, num_beams=2)
    assert ids[:, 1].tolist() == [5] * 12
    assert 5 not in ids[1::2, 2:]


def test_the_librarys_forms_of_encoder_outputs_are_taken(talker, inputs):
    model = talker()
    ids = inputs["input_ids"]
    states = model.get_encoder()(ids).last_hidden_state
    for encoded in (states,), BaseModelOutput(states):
        assert torch.equal(model.generate(ids, encoder_outputs=encoded), model.generate(ids))


@pytest.mark.parametrize("beams", [1, 3])
def test_stop_strings_end_the_output(shipped, processor, beams):
    inputs = processor("Two dogs are playing in the snow near a tree.")
    (whole,) = processor.batch_decode(shipped.generate(**inputs, num_beams=1), skip_special_tokens=True)
    word = whole.split()[1]
    ids = shipped.generate(**inputs, num_beams=beams, stop_strings=[word], tokenizer=processor.tokenizer)
    assert processor.decode(ids[0], skip_special_tokens=True).endswith(word)


@torch.no_grad()
def test_guidance_moves_away_from_an_empty_source(talker, inputs):
    model = talker()
    ids = model.generate(**inputs, guidance_scale=3.0, min_new_tokens=4, max_new_tokens=4)
    languages = {name: inputs[name] for name in ("src_lang_ids", "tgt_lang_ids")}
    guided = model(**inputs, decoder_input_ids=ids[:, :-1]).logits.log_softmax(-1)
    unguided = model(torch.full((12, 1), 2), **languages, decoder_input_ids=ids[:, :-1]).logits.log_softmax(-1)
    scores = unguided + 3 * (guided - unguided)
    scores[..., 2] = -torch.inf
    scores = scores.where(model.encoder.embeddings.vocabularies[inputs["tgt_lang_ids"], None], -torch.inf)
    assert torch.equal(ids[:, 1:], scores.argmax(-1))
    assert not torch.equal(ids, model.generate(**inputs, min_new_tokens=4, max_new_tokens=4))


def test_guidance_away_from_the_source_itself_weighs_only_the_picture(talker, inputs):
    model = talker()
    options = {"num_beams": 3, "min_new_tokens": 1, "max_new_tokens": 1}
    guided = model.generate(**inputs, **options, guidance_scale=0.0, negative_prompt_ids=inputs["input_ids"])
    assert torch.equal(guided, model.generate(**inputs | {"pixel_features": None}, **options))


@pytest.mark.parametrize("name", ["eager", "sdpa", "counted"])
def test_the_named_attention_is_used(talker, inputs, labels, tmp_path, monkeypatch, name):
    usual = talker()
    usual.save_pretrained(tmp_path)
    calls = []
    fused = F.scaled_dot_product_attention
    monkeypatch.setattr(F, "scaled_dot_product_attention", lambda *a, **k: calls.append(1) or fused(*a, **k))
    AttentionInterface.register("counted", sdpa_attention_forward)
    AttentionMaskInterface.register("counted", sdpa_mask)
    model = VPUMMTForConditionalGeneration.from_pretrained(tmp_path, attn_implementation=name)
    torch.testing.assert_close(model(**inputs, labels=labels).loss, usual(**inputs, labels=labels).loss)
    assert len(calls) == (0 if name == "eager" else 6)
    for options in {"num_beams": 3}, {"cache_implementation": "static"}:
        assert torch.equal(model.generate(**inputs, **options), usual.generate(**inputs, **options))


def test_states_and_weights_are_recorded_for_each_layer(talker, inputs, labels):
    model = talker()
    output = model(**inputs, labels=labels, output_attentions=True, output_hidden_states=True, output_logits=False)
    assert [states.shape for states in output.encoder_hidden_states] == [(12, 12, 16)] * 3
    assert [states.shape for states in output.decoder_hidden_states] == [(12, 6, 16)] * 3
    assert [weights.shape for weights in output.encoder_attentions] == [(12, 2, 12, 12)] * 2
    assert [weights.shape for weights in output.cross_attentions] == [(12, 2, 6, 12)] * 2
    assert not output.decoder_attentions[1].triu(1).any()
    assert not output.cross_attentions[0][0, ..., 9:].any()  # The first row has no picture.
    assert model(**inputs, labels=labels, return_dict=False)[0].item() == pytest.approx(output.loss.item(), rel=1e-5)
    generated = model.generate(**inputs, max_new_tokens=2, output_attentions=True, return_dict_in_generate=True)
    assert len(generated.encoder_attentions) == len(generated.cross_attentions[0]) == 2


def test_a_mistaken_input_is_refused(talker, inputs, labels):
    with pytest.raises(TypeError, match="tgt_lang"):
        talker()(**inputs, labels=labels, tgt_lang="en")


def test_added_tokens_can_be_learned_and_saved(talker, inputs, labels, tmp_path):
    model = talker()
    with torch.no_grad():
        before = model(**inputs, labels=labels).logits[..., 15:]
        model.resize_token_embeddings(43)
        torch.testing.assert_close(model(**inputs, labels=labels).logits[..., 15:40], before)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.03)
    for _ in range(15):
        optimizer.zero_grad()
        model(**inputs, labels=torch.full((12, 1), 42)).loss.backward()
        optimizer.step()
    model.save_pretrained(tmp_path)
    loaded = VPUMMTForConditionalGeneration.from_pretrained(tmp_path)
    assert loaded.generate(**inputs)[:, 1].tolist() == [42] * 12
    loaded.resize_token_embeddings(40)
    assert loaded.generate(**inputs).max() < 40


@pytest.mark.parametrize("smoother", [None, LabelSmoother(0.1)])
def test_training_learns_a_token_that_the_language_could_not_write(talker, inputs, smoother):
    model = talker()
    labels = torch.tensor([[12, 2, -100]]).expand(12, -1)
    embeddings = model.encoder.embeddings
    before = embeddings.vocabularies.clone()
    shifted = model.prepare_decoder_input_ids_from_labels(labels)
    for is_training in False, True:
        output = model.train(is_training)(**inputs, decoder_input_ids=shifted, labels=None if smoother else labels)
        (gradient,) = torch.autograd.grad(smoother(output, labels) if smoother else output.loss, embeddings.output_bias)
        assert bool(gradient[1, 12] < 0) == is_training
    assert (embeddings.vocabularies != before).nonzero().tolist() == [[1, 12]]


def test_the_librarys_label_smoothing_has_the_gradient_of_our_own(talker, inputs, labels):
    model = talker(use_alignment=False)
    output = model(**inputs, labels=labels, label_smoothing=0.2)
    theirs = LabelSmoother(0.2)(output, labels)
    assert 0 < theirs - output.loss < 1
    weight = model.decoder.norm.weight
    gradients = [torch.autograd.grad(loss, weight, retain_graph=True) for loss in (theirs, output.loss)]
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpointing_recomputes_with_the_same_dropout(talker, inputs, labels, reentrant):
    def gradients(is_checkpointed):
        model = talker(dropout=0.3).train()
        if is_checkpointed:
            model.activation_checkpointing_enable({"use_reentrant": reentrant})
        calls = []
        model.decoder.layers[0].self_attn.register_forward_hook(lambda *_: calls.append(1))
        with seeded(5):
            loss = model(**inputs, labels=labels, output_logits=False).loss
        loss.backward()
        assert len(calls) == 1 + is_checkpointed
        return {name: weight.grad for name, weight in model.named_parameters()}

    torch.testing.assert_close(gradients(True), gradients(False))


def test_an_exported_forward_holds_for_other_padding_pictures_and_languages(talker, inputs, labels):
    model = talker(encoder_layers=1, decoder_layers=1)
    inputs = {"input_ids": inputs["input_ids"], "pixel_features": inputs["pixel_features"], "labels": labels}
    exported = torch.export.export(model, (), inputs).module()
    other = {name: tensor.roll(1, 0) for name, tensor in inputs.items()}
    other["input_ids"] = padded_on_the_left(other["input_ids"].flip(0), PAD)
    found, expected = exported(**other), model(**other)
    torch.testing.assert_close(found.loss, expected.loss)
    torch.testing.assert_close(found.logits, expected.logits, rtol=1e-4, atol=1e-4)
