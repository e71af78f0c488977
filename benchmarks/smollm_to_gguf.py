"""Converting a SmolLM2 or SmolLM3 checkpoint to a GGUF file of 8 or 4 bits, without PyTorch."""

import json
import struct
from collections.abc import Iterator
from pathlib import Path

import gguf
import numpy as np


def tensors(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    with path.open("rb") as f:
        (size,) = struct.unpack("<Q", f.read(8))
        header = json.loads(f.read(size))
    header.pop("__metadata__", None)
    blob = np.memmap(path, np.uint8, "r", offset=8 + size)
    for name, info in header.items():
        assert info["dtype"] == "BF16", info
        start, end = info["data_offsets"]
        widened = blob[start:end].view(np.uint16).astype(np.uint32) << 16
        yield name, widened.view(np.float32).reshape(info["shape"])


def with_tool_calls(template: str) -> str:
    """SmolLM3's template asks for calls in this form, but does not show past ones, so llama.cpp parses none."""
    calls = (
        "{%- for call in message.tool_calls or [] -%}"
        """{{- '<tool_call>\\n{"name": "' + call.function.name + '", "arguments": ' -}}"""
        """{{- call.function.arguments | tojson -}}{{- '}\\n</tool_call>' -}}"""
        "{%- endfor -%}"
    )
    before, content, after = template.partition('{{- content.lstrip("\\n")')
    assert content, "The template has changed."
    return before + content + " -}}" + calls + '{{- ""' + after


def convert(folder: Path, out: Path, bits: int) -> None:
    config = json.loads((folder / "config.json").read_text())
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    heads, kv_heads = config["num_attention_heads"], config["num_key_value_heads"]
    is_third = config["model_type"] == "smollm3"
    w = gguf.GGUFWriter(out, config["model_type"])
    w.add_block_count(config["num_hidden_layers"])
    w.add_context_length(config["max_position_embeddings"])
    w.add_embedding_length(config["hidden_size"])
    w.add_feed_forward_length(config["intermediate_size"])
    w.add_head_count(heads)
    w.add_head_count_kv(kv_heads)
    w.add_rope_freq_base(config["rope_theta"])
    w.add_rope_dimension_count(config["hidden_size"] // heads)
    w.add_layer_norm_rms_eps(config["rms_norm_eps"])

    vocab = tokenizer["model"]["vocab"] | {t["content"]: t["id"] for t in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    added = {t["content"]: kinds.CONTROL if t["special"] else kinds.USER_DEFINED for t in tokenizer["added_tokens"]}
    tokens = sorted(vocab, key=vocab.get)
    w.add_tokenizer_model("gpt2")
    w.add_tokenizer_pre("smaug-bpe" if is_third else "smollm")
    w.add_token_list(tokens)
    w.add_token_types([added.get(t, kinds.NORMAL) for t in tokens])
    w.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    w.add_bos_token_id(config["bos_token_id"])
    w.add_eos_token_id(config["eos_token_id"])
    w.add_add_bos_token(False)
    if is_third:
        w.add_chat_template(with_tool_calls((folder / "chat_template.jinja").read_text()))
    else:
        w.add_chat_template(json.loads((folder / "tokenizer_config.json").read_text())["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, data in (each for file in sorted(folder.glob("*.safetensors")) for each in tensors(file)):
        n = heads if "q_proj" in name else kv_heads if "k_proj" in name else 0
        if n:  # llama.cpp rotates adjacent pairs; the checkpoint rotates the two halves of a head
            data = data.reshape(n, 2, -1, data.shape[1]).swapaxes(1, 2).reshape(data.shape)
        target = names.get_name(name, try_suffixes=(".weight",))
        if data.ndim == 1:
            w.add_tensor(target, data)
        else:
            kind = gguf.GGMLQuantizationType["Q8_0" if "embed" in name else f"Q{bits}_0"]
            w.add_tensor(target, gguf.quants.quantize(data, kind), raw_dtype=kind)
    w.write_header_to_file()
    w.write_kv_data_to_file()
    w.write_tensors_to_file()
    w.close()
