"""t5-small here, beside the usual recipe (Seq2SeqTrainer with the same adapters) and CTranslate2.

    pip install ctranslate2
    python benchmarks/pretrained.py

All sides run in one process, on the same threads. They train in float32, and decode with the same adapter.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import peft
import sacrebleu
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
_TRIALS = 2  # of each decoding, of which the faster counts
CPU = torch.device("cpu")
Decoder = Callable[[list[str], int], list[str]]  # of sources, with a beam
# On one thread, CPU time is wall-clock time less what other programs take.
clock = time.process_time if torch.get_num_threads() == 1 else time.perf_counter


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    started = clock()
    return work(), clock() - started


def untrained(weights: str) -> LEMS:
    config = LEMSConfig.preset("frozen", model=NAME, prompt=PROMPT, filters=1, weights=weights)
    return LEMS(config, "cpu").fit([("Load the weights.", "Charger les poids.")])


def training(data: Dataset) -> LEMS:
    config = LEMSConfig(
        model=NAME, prompt=PROMPT, epochs=1, variant="enc-dec", precision="float32", memory=False
    )
    config = resolve(config, data.train, CPU)
    untrained("float32")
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
            num_train_epochs=1,
            save_strategy="no",
            disable_tqdm=True,
            use_cpu=True,
        )
        _, theirs = timed(transformers.Seq2SeqTrainer(model, arguments, collate, train).train)
    tokens = sum(len(pair["labels"]) for pair in train)
    print(f"training, target tokens a second: {tokens / ours:.0f} here, {tokens / theirs:.0f} by the recipe")
    with torch.no_grad():
        loss = model.eval()(**collate(dev)).loss
    own = backbone.losses([backbone.q0], data.dev).sum() / sum(len(pair["labels"]) for pair in dev)
    print(f"dev loss: {own:.3f} here, {loss:.3f} by the recipe", flush=True)
    return LEMS.of(steps.fitted)


def ours(model: LEMS, weights: str) -> Decoder:
    fitted = model.fitted
    backbone: Any = untrained(weights).fitted.backbone
    backbone.output_ratio = vars(fitted.backbone)["output_ratio"]
    lems = LEMS.of(replace(fitted, backbone=backbone))

    def decode(sources: list[str], beam: int) -> list[str]:
        backbone.network.forget_states()
        return lems.predict(sources, beam=beam)

    return decode


def converted(model: LEMS, folder: Path) -> Path:
    """With the adapter merged in, so that it costs CTranslate2 nothing."""
    model.export_filter(0, folder / "adapter")
    base = transformers.AutoModelForSeq2SeqLM.from_pretrained(NAME)
    peft.PeftModel.from_pretrained(base, folder / "adapter").merge_and_unload().save_pretrained(
        folder / "merged"
    )
    transformers.AutoTokenizer.from_pretrained(NAME).save_pretrained(folder / "merged")
    import_module("ctranslate2.converters").TransformersConverter(str(folder / "merged")).convert(
        str(folder / "ct2")
    )
    return folder / "ct2"


def theirs(folder: Path, weights: str) -> Decoder:
    tokeniser: Any = transformers.AutoTokenizer.from_pretrained(NAME)
    translator = import_module("ctranslate2").Translator(
        str(folder), compute_type=weights, intra_threads=torch.get_num_threads()
    )

    def decode(sources: list[str], beam: int) -> list[str]:
        tokens = [tokeniser.convert_ids_to_tokens(tokeniser.encode(PROMPT + source)) for source in sources]
        found = translator.translate_batch(tokens, beam_size=beam, max_batch_size=64, max_decoding_length=128)
        ids = [tokeniser.convert_tokens_to_ids(each.hypotheses[0]) for each in found]
        return tokeniser.batch_decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False)

    return decode


def decoding(model: LEMS, test: Corpus) -> None:
    decoders: dict[str, Decoder] = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = converted(model, Path(scratch))
        for weights in ("float32", "int8"):
            decoders[f"here, {weights}"] = ours(model, weights)
            decoders[f"CTranslate2, {weights}"] = theirs(folder, weights)
    for beam, pairs in ((1, test), (5, sample(test, len(test) // 4))):
        first: list[str] = []
        for name, decode in decoders.items():
            decode(["A warm start."], 1)
            trials = [timed(partial(decode, pairs.sources, beam)) for _ in range(_TRIALS)]
            outputs, seconds = min(trials, key=lambda trial: trial[1])
            first = first or outputs
            same = sum(one == two.strip() for one, two in zip(first, outputs, strict=True))
            bleu = sacrebleu.corpus_bleu(outputs, [pairs.targets], force=True).score
            print(
                f"beam {beam}, {name}: {seconds:.1f} s, BLEU {bleu:.1f}, {same} of {len(pairs)} the same",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", default="multi30k-en-fr")
    for name, default in {"train": 240, "test": 200}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()
    data = load_dataset([given.data], limit=given.train)
    decoding(training(replace(data, dev=sample(data.dev, 48))), sample(data.test, given.test))


if __name__ == "__main__":
    main()
