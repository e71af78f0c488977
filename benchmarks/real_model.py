"""Bug fixes by a small real model on llama.cpp, directly and under Argus.

It downloads the model once, and takes hours on two cores. Further arguments go to `argus eval tasks`.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlopen

import platformdirs
import released_fixes
from huggingface_hub import snapshot_download
from smollm_to_gguf import convert

from support.home import ARGUS, eventually

CACHE = platformdirs.user_cache_path("argus") / "real-model"
EXAMPLES = Path(__file__).resolve().parent.parent / "examples/bugs"
PORT = 18_089


class Choice(NamedTuple):
    source: str
    bits: int
    settings: dict[str, object]
    max_tokens: int


MODELS = {
    "smollm2": Choice(
        "HuggingFaceTB/SmolLM2-1.7B-Instruct",
        8,
        {"tool_calls": "text", "window_tokens": 8_192, "max_output_tokens": 220},
        20_000,
    ),
    # Reading a first prompt takes minutes, in which the server is silent.
    "smollm3": Choice(
        "HuggingFaceTB/SmolLM3-3B",
        4,
        {"window_tokens": 16_384, "max_output_tokens": 400, "stall_seconds": 900},
        30_000,
    ),
}


def weights(name: str) -> Path:
    source, bits, *_ = MODELS[name]
    if not (file := CACHE / f"{name}-q{bits}.gguf").exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        wanted = ["config.json", "tokenizer*.json", "chat_template.jinja", "model*.safetensors"]
        convert(Path(snapshot_download(source, allow_patterns=wanted)), draft := file.with_suffix(".draft"), bits)
        draft.rename(file)
    return file


def is_up(url: str) -> bool:
    with suppress(OSError), urlopen(f"{url}/health"):
        return True
    return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--model", choices=MODELS, default="smollm3")
    parser.add_argument("--tasks", choices=("examples", "released"), default="released")
    options, further = parser.parse_known_args()
    choice = MODELS[options.model]
    tasks = EXAMPLES if options.tasks == "examples" else released_fixes.tasks_in(CACHE / "released-fixes")
    socket.create_server(("127.0.0.1", PORT)).close()  # a resumed run needs the same address, and it must be ours
    file, url, home = weights(options.model), f"http://127.0.0.1:{PORT}", CACHE / "home"
    home.mkdir(mode=0o700, exist_ok=True)
    model = {"model": f"llama.cpp:{choice.source}", "base_url": f"{url}/v1", **choice.settings}
    model["extra_body"] = {"temperature": 0.3}
    (home / "argus_config.yaml").write_text(json.dumps({"model": model, "max_revisions": 1}))
    env = {**os.environ, "ARGUS_HOME": str(home), "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    serve = ["llama-server", "--model", file, "--host", "127.0.0.1", "--port", str(PORT), "-np", "1"]
    serve += ["-c", str(choice.settings["window_tokens"]), "--reasoning", "off"]
    bounds = ["--max-attempts", "1", "--max-tokens", str(choice.max_tokens), "--wave-size", "5"]
    with subprocess.Popen(serve, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            eventually(lambda: is_up(url), 120)
            return subprocess.call([ARGUS, "eval", "tasks", tasks, *bounds, *further], env=env)
        finally:
            subprocess.call([ARGUS, "down"], env=env)
            server.terminate()


if __name__ == "__main__":
    sys.exit(main())
