"""Seconds for a cycle of two denoising and two back-translation batches at the paper's size, against stock Marian."""

from functools import partial
from typing import Any

import torch
from workload import BATCH, OUTPUT, WORDS, best_seconds, marian, our_config, random_ids, source_length

from hf_vpummt import VPUMMTForConditionalGeneration
from hf_vpummt.evaluation.tables import align_columns
from hf_vpummt.network.generation import evaluating
from hf_vpummt.runtime.devices import fast_dtype, keep_freed_memory
from hf_vpummt.runtime.workers import draw_seeds, for_both_languages
from hf_vpummt.text.token_ids import EOS
from hf_vpummt.trainer.gradients import add_gradients
from hf_vpummt.trainer.optimizer import build_optimizer
from hf_vpummt.trainer.recipe import load_recipe

CONFIG, RECIPE = our_config("paper"), load_recipe("paper")
PICTURES = torch.randn(max(2, RECIPE.steps_per_round) * BATCH, 36, 1536)


def stock_cycle(model: Any, optimizer: torch.optim.Optimizer) -> None:
    """As XLM trains: each batch is generated, and learned from, on its own."""
    for is_back_translated in False, False, True, True:
        sources = random_ids(BATCH, source_length(CONFIG))
        if is_back_translated:
            generated = model.eval().generate(sources, min_new_tokens=OUTPUT, max_new_tokens=OUTPUT)
            sources[:, :WORDS] = generated[:, -WORDS:]
        model.train()(sources, labels=random_ids(BATCH, OUTPUT)).loss.backward()
        update(model, optimizer)


def our_cycles(model: Any, optimizer: torch.optim.Optimizer, dtype: torch.dtype) -> None:
    """One round of the paper recipe. It is generated together, and each step learns from all four batches."""
    autocast = partial(torch.autocast, "cpu", torch.bfloat16, enabled=dtype == torch.bfloat16)
    rows = RECIPE.steps_per_round * BATCH
    kinds = torch.arange(2).repeat_interleave(BATCH)

    def translate(lang: int) -> tuple[torch.Tensor, ...]:
        encoded = model.encoder(random_ids(rows, WORDS), pixel_features=PICTURES[:rows])
        ids = model.search(encoded, torch.full((rows,), 1 - lang), torch.full((rows,), OUTPUT))
        return ids[:, -WORDS:].split(BATCH)

    def loss(translated: tuple[torch.Tensor, ...], lang: int) -> torch.Tensor:
        sources = torch.cat([translated[lang], random_ids(BATCH, WORDS)])
        inputs = {"src_lang_ids": kinds, "tgt_lang_ids": torch.full_like(kinds, lang)}
        inputs |= {"pixel_features": PICTURES[: 2 * BATCH], "labels": random_ids(2 * BATCH, OUTPUT)}
        with autocast():
            return model(sources, **inputs, output_logits=False).loss

    with torch.no_grad(), autocast(), evaluating(model):
        made = for_both_languages(translate, model.device, draw_seeds())
    for translated in zip(*made, strict=True):
        add_gradients(partial(loss, translated), model.parameters(), draw_seeds())
        update(model, optimizer)


def update(model: Any, optimizer: torch.optim.Optimizer) -> None:
    torch.nn.utils.clip_grad_norm_(model.parameters(), RECIPE.max_grad_norm)
    optimizer.step()
    optimizer.zero_grad()


if __name__ == "__main__":
    keep_freed_memory()  # as the trainer does; Marian gains from it too
    stock, ours = marian(CONFIG), VPUMMTForConditionalGeneration(CONFIG)
    ours.encoder.embeddings.output_bias.data[:, EOS] = -100  # so that every row runs to its full length
    jobs = {"Marian fp32": partial(stock_cycle, stock, torch.optim.Adam(stock.parameters(), RECIPE.learning_rate))}
    optimizer = build_optimizer(ours, RECIPE)
    for dtype in dict.fromkeys([torch.float32, fast_dtype("cpu")]):
        jobs["ours fp32" if dtype == torch.float32 else "ours bf16"] = partial(our_cycles, ours, optimizer, dtype)
    times = {
        name: taken / (RECIPE.steps_per_round if "ours" in name else 1) for name, taken in best_seconds(jobs, 1).items()
    }
    rows = [[name, f"{taken:.2f}", f"{times['Marian fp32'] / taken:.2f}"] for name, taken in times.items()]
    print(align_columns([["System", "Seconds a cycle", "Times Marian"], *rows]))
