"""t5-small here, beside the usual recipe: Seq2SeqTrainer with the same adapters, then `generate`.

    python benchmarks/pretrained.py --train 320 --test 192

Both sides run in one process, in float32 on the same threads.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import peft
import torch
import transformers

from bitext import Corpus, Dataset
from bitext.datasets import load_dataset
from bitext.splits import sample
from fitting import Monitor
from lems_core import LEMS, LEMSConfig
from lems_core.backbone import resolve
from lems_core.steps import Steps

NAME, PROMPT = "google-t5/t5-small", "translate English to French: "
CPU = torch.device("cpu")


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def speed(data: Dataset, epochs: int) -> None:
    config = LEMSConfig(model=NAME, prompt=PROMPT, epochs=epochs, variant="enc-dec", precision="float32")
    config = resolve(config, data.train, CPU)
    untrained = LEMSConfig.preset("frozen", model=NAME, prompt=PROMPT, filters=1)
    LEMS(untrained, "cpu").fit([("Load", "the weights")])
    steps = Steps(config, data.train, Corpus(), None, CPU, Monitor())
    backbone, ours = timed(lambda: steps.backbone)

    tokeniser = transformers.AutoTokenizer.from_pretrained(NAME)
    lora = peft.LoraConfig(
        r=config.rank or 0,
        lora_alpha=config.rank or 0,
        target_modules=r"decoder.*\.(q|k|v|o|wi|wo)",
        task_type="SEQ_2_SEQ_LM",
    )
    model: Any = peft.get_peft_model(transformers.AutoModelForSeq2SeqLM.from_pretrained(NAME), lora)
    assert model.get_nb_trainable_parameters()[0] == sum(part.numel() for part in backbone.q0.parameters())
    train, dev = (
        [tokeniser(PROMPT + a, text_target=b) for a, b in pairs] for pairs in (data.train, data.dev)
    )
    collate = transformers.DataCollatorForSeq2Seq(tokeniser, model)
    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.Seq2SeqTrainingArguments(
            folder,
            per_device_train_batch_size=config.batch_size or 1,
            learning_rate=config.learning_rate,
            num_train_epochs=epochs,
            save_strategy="no",
            disable_tqdm=True,
            use_cpu=True,
        )
        _, theirs = timed(transformers.Seq2SeqTrainer(model, arguments, collate, train).train)
    tokens = epochs * sum(len(pair["labels"]) for pair in train)
    print(f"training, target tokens a second: {tokens / ours:.0f} here, {tokens / theirs:.0f} by the recipe")
    with torch.no_grad():
        loss = model.eval()(**collate(dev)).loss
    own = backbone.losses([backbone.q0], data.dev).sum() / sum(len(pair["labels"]) for pair in dev)
    print(f"dev loss: {own:.3f} here, {loss:.3f} by the recipe")

    def generate(merged: Any, sources: list[str], beam: int) -> list[str]:
        outputs = []
        for start in range(0, len(sources), 32):
            texts = [PROMPT + source for source in sources[start : start + 32]]
            ids = merged.generate(
                **tokeniser(texts, padding=True, return_tensors="pt"), num_beams=beam, max_new_tokens=128
            )
            outputs += tokeniser.batch_decode(
                ids, skip_special_tokens=True, clean_up_tokenization_spaces=False
            )
        return outputs

    # The same adapter on both sides, so that both write the same tokens. Merged, it costs the recipe nothing.
    lems = LEMS.of(steps.fitted)
    with tempfile.TemporaryDirectory() as folder:
        lems.export_filter(0, folder)
        merged = peft.PeftModel.from_pretrained(model.unload(), folder).merge_and_unload()
    half = len(data.test) // 3
    for beam, sources in ((1, data.test.sources[half:]), (5, data.test.sources[:half])):
        here, ours = timed(partial(lems.predict, sources, beam=beam))
        there, theirs = timed(partial(generate, merged, sources, beam))
        same = sum(a == b.strip() for a, b in zip(here, there, strict=True))
        print(f"beam {beam}: {ours:.1f} s here, {theirs:.1f} s by the recipe; {same} of {len(sources)} equal")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", default="multi30k-en-fr")
    for name, default in {"train": 1_000, "test": 300, "epochs": 1}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()
    data = load_dataset([given.data], limit=given.train)
    data = replace(data, dev=sample(data.dev, 48), test=sample(data.test, given.test))
    speed(data, given.epochs)


if __name__ == "__main__":
    main()
