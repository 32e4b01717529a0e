"""A filter as an ordinary PEFT adapter, with the few lines that use it."""

from pathlib import Path
from typing import Any

from safetensors.torch import save_file

from lems_core.model_files import ModelFiles
from lems_core.pretrained.codec import Codec
from lems_core.pretrained.network import FrozenModel

_README = """\
# A LoRA adapter for {title}

Made by LEMS Explorer. Run this in the adapter's folder:

```python
{imports}from peft import PeftModel
from transformers import {loader}, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained({tokeniser})
model = PeftModel.from_pretrained({loader}.from_pretrained({model}), ".")


def predict(source):
    text = {prompt!r}.replace("{{}}", source)
    inputs = {inputs}
    ids = model.generate(**inputs, **{settings!r})[0]{written}
    output = tokenizer.decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False)
    return output.strip(){first_line}
```
"""
_CHAT = (
    'tokenizer.apply_chat_template([{"role": "user", "content": text}], add_generation_prompt=True, '
    'chat_template=Path("chat_template.jinja").read_text("utf-8"), enable_thinking=False, '
    'return_tensors="pt")'
)


def export_adapter(
    adapter: Any,
    network: FrozenModel,
    files: ModelFiles,
    codec: Codec,
    settings: dict[str, Any],
    folder: Path,
) -> None:
    """`settings` are `generate`'s arguments."""
    revision = None if files.is_folder else files.revision
    task = "SEQ_2_SEQ_LM" if codec.has_encoder else "CAUSAL_LM"
    folder.mkdir(parents=True, exist_ok=True)
    lora = network.lora(adapter.rank, task_type=task, base_model_name_or_path=files.name, revision=revision)
    lora.save_pretrained(str(folder))
    weights = {
        f"base_model.model.{name}.lora_{half}.weight": matrix.detach().cpu()
        for half, matrices in (("A", adapter.down), ("B", adapter.up))
        for name, matrix in zip(network.adapted, matrices, strict=True)
    }
    save_file(weights, folder / "adapter_model.safetensors", {"format": "pt"})

    if codec.chat:  # with the date that training saw
        (folder / "chat_template.jinja").write_text(codec.template, encoding="utf-8")

    def arguments(**named: str | None) -> str:
        given = [f"{name}={value!r}" for name, value in (named | {"revision": revision}).items() if value]
        return ", ".join([repr(files.name), *given])

    plain = "text" if codec.has_encoder else r'text + "\n"'
    readme = _README.format(
        title=files.title,
        loader="AutoModelForSeq2SeqLM" if codec.has_encoder else "AutoModelForCausalLM",
        tokeniser=arguments(**codec.languages),
        model=arguments(dtype=str(network.model.dtype).removeprefix("torch.")),
        prompt=codec.prompt,
        inputs=_CHAT if codec.chat else f'tokenizer({plain}, return_tensors="pt")',
        settings=settings,
        imports="from pathlib import Path\n\n" if codec.chat else "",
        first_line=r'.partition("\n")[0].strip()' if codec.line_ends else "",
        written="" if codec.has_encoder else '[inputs["input_ids"].shape[1] :]',
    )
    (folder / "README.md").write_text(readme, encoding="utf-8")
