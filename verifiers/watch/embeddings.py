"""A small local model that says how near two sentences are in meaning. Only `fetch` uses the network."""

from functools import cache, cached_property, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from argus.config.watch import WatchEntry
from argus.core.errors import ArgusError, InputError
from argus.core.text import headline

MODEL = "Xenova/all-MiniLM-L6-v2"

_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_MOST_TOKENS = 128


class Unavailable(ArgusError):
    """Why there are no embeddings, and how to get them."""


class Embedder:
    def __init__(self, tokenizer: Path, weights: Path) -> None:
        self._tokenizer, self.weights = tokenizer, weights
        self._vector = lru_cache(maxsize=2_048)(self._embed)

    def similarity(self, one: str, other: str) -> float:
        """The cosine."""
        return float(self._vector(one) @ self._vector(other))

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            tokenizer = Tokenizer.from_file(str(self._tokenizer))
            session = onnxruntime.InferenceSession(self.weights, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # neither library has a narrower class
            raise InputError(
                f"The embedding model in {self._tokenizer.parent} cannot be loaded: {headline(str(error), 200)}. "
                "Replace it, or set `watch.embeddings: false`."
            ) from None
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MOST_TOKENS)
        return tokenizer.compile(), session

    def _embed(self, text: str) -> Any:
        """One text at a time, because a quantised model's answer depends on the rest of its batch."""
        import numpy as np

        tokenizer, session = self._loaded
        tokens = tokenizer.encode(text)
        given = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
        inputs = {each.name: np.array([given[each.name]], dtype=np.int64) for each in session.get_inputs()}
        mean = session.run(None, inputs)[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)


def find(settings: WatchEntry) -> Embedder:
    """Raises Off. A folder that was chosen and holds no model is the operator's error."""
    if not settings.embeddings:
        raise Unavailable("`watch.embeddings` is false.")
    _require_the_extra()
    if settings.model_folder:
        if not (chosen := _in_folder(Path(settings.model_folder).expanduser())):
            raise InputError(f"`watch.model_folder`: {settings.model_folder} should hold {_TOKENIZER} and model.onnx.")
        return chosen
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(MODEL, _TOKENIZER)
    if not (usual := isinstance(cached, str) and _in_folder(Path(cached).parent)):
        raise Unavailable("The model is not here. Run `argus signatures fetch-model` (24 MB).")
    return usual


def fetch() -> Path:
    _require_the_extra()
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download(MODEL, _WEIGHTS[0])
        return Path(hf_hub_download(MODEL, _TOKENIZER)).parent
    except Exception as error:  # the hub's errors and its HTTP library's share no base
        raise ArgusError(
            f"{MODEL} cannot be fetched: {headline(str(error), 200)} A copy in `watch.model_folder` will serve."
        ) from None


def _require_the_extra() -> None:
    if not all(map(find_spec, ("huggingface_hub", "numpy", "onnxruntime", "tokenizers"))):
        raise Unavailable("The extra is not installed. Run `pip install 'argus-runtime[embeddings]'`.")


def _in_folder(folder: Path) -> Embedder | None:
    weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
    return _embedder(folder / _TOKENIZER, weights) if weights and (folder / _TOKENIZER).is_file() else None


_embedder = cache(Embedder)
