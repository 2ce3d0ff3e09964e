import pytest
from transformers import DataCollatorForSeq2Seq, Seq2SeqTrainer, Seq2SeqTrainingArguments

from hf_vpummt import VPUMMTForConditionalGeneration

LONG = (
    "A man in a red shirt and a woman in a blue dress are sitting on a wooden bench in front of a large white building"
    " while two small children play with a brown dog."
)


@pytest.fixture
def stock_trainer(shipped, processor, tmp_path):
    def build(**settings):
        arguments = Seq2SeqTrainingArguments(tmp_path, disable_tqdm=True, use_cpu=True, **settings)
        rows = [processor(text, text_target="بىر ئىت", return_tensors=None) for text in ("A dog", LONG, LONG)]
        collator = DataCollatorForSeq2Seq(processor, model=shipped)
        return Seq2SeqTrainer(shipped, arguments, collator, rows, rows, processing_class=processor)

    return build


def test_smoothed_labels_have_a_loss_that_falls(stock_trainer):
    trainer = stock_trainer(label_smoothing_factor=0.1, max_steps=4, learning_rate=1e-3, activation_checkpointing=True)
    before = trainer.evaluate()["eval_loss"]
    assert 0 < trainer.train().training_loss < 20
    assert 0 < trainer.evaluate()["eval_loss"] < before - 1


def test_predictions_are_the_logits(stock_trainer, shipped):
    trainer = stock_trainer()
    assert trainer.predict(trainer.eval_dataset).predictions.shape == (3, 3, shipped.config.vocab_size)


def test_long_outputs_are_not_cut_in_any_batch_or_after_saving(stock_trainer, shipped, processor, tmp_path):
    whole = shipped.generate(**processor(LONG))[0].tolist()
    assert len(whole) > 22
    trainer = stock_trainer(predict_with_generate=True, per_device_eval_batch_size=1)
    assert trainer.predict(trainer.eval_dataset).predictions[2].tolist() == whole
    trainer.save_model()
    saved = VPUMMTForConditionalGeneration.from_pretrained(tmp_path)
    assert saved.generate(**processor(LONG))[0].tolist() == whole
    assert saved.searches_fast({})
    assert saved.generate(**processor(LONG), max_length=20).shape == (1, 20)
