"""The learning rate of t5-small's adapters: dev BLEU on each of two corpora, with typography made alike.

python benchmarks/adapter_rates.py
"""

from itertools import product

from benchmarks.memory import NAME, PROMPT, bleu_values
from bitext.datasets import load_dataset
from bitext.splits import sample
from lems_core import LEMS, LEMSConfig

CORPORA, RATES = ("medical-en-fr", "multi30k-en-fr"), (0.0003, 0.001, 0.003)
TRAIN, DEV = 1_000, 200


def main() -> None:
    data = {name: load_dataset([name], limit=TRAIN) for name in CORPORA}
    for name, rate in product(CORPORA, (None, *RATES)):
        settings = {"learning_rate": rate} if rate else {"frozen": True}
        config = LEMSConfig.preset(
            "quick", model=NAME, prompt=PROMPT, variant="enc-dec", memory=False, **settings
        )
        model, scores = LEMS(config, "cpu").fit(data[name].train), []
        for tested in CORPORA if rate else [name]:
            dev = sample(data[tested].dev, DEV)
            scores.append(f"{tested} {bleu_values(model.predict(dev.sources), dev.targets).mean():.1f}")
        print(f"{name}, {rate or 'frozen'}: {', '.join(scores)}", flush=True)


if __name__ == "__main__":
    main()
