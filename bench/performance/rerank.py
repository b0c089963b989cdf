"""The reranker and the embedder beside ONNX Runtime: the same models and passages, one at a time, on one thread."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from importlib import import_module
from pathlib import Path
from typing import Any

from machine import RELEASE, ROUNDS, report, spread

PAIRS = 40
INPUTS = ["input_ids", "attention_mask", "token_type_ids"]
# In the order of the example's seconds: each model, its class, and the most tokens that inquiro gives it.
MODELS = {
    "rerank": ("cross-encoder/ms-marco-MiniLM-L6-v2", "AutoModelForSequenceClassification", 384),
    "embed": ("sentence-transformers/all-MiniLM-L6-v2", "AutoModel", 128),
}


def run_ours(folder: str, pairs: list[tuple[str, str]]) -> list[Any]:
    lines = "".join(json.dumps(pair) + "\n" for pair in pairs)
    printed = subprocess.check_output(
        [RELEASE / "examples/encode", folder], input=lines, text=True, env={"RAYON_NUM_THREADS": "1"}
    )
    return [json.loads(line) for line in printed.splitlines()]


class Exported:
    def __init__(self, folder: str, name: str, kind: str, tokens: int) -> None:
        torch, transformers, runtime = map(import_module, ["torch", "transformers", "onnxruntime"])
        self.tokenizer, self.tokens = transformers.AutoTokenizer.from_pretrained(f"{folder}/{name}"), tokens
        model = getattr(transformers, kind).from_pretrained(f"{folder}/{name}", attn_implementation="eager")
        options = runtime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
            example, lengths = self.tokenizer("a", "b", return_tensors="pt"), {name: {1: "tokens"} for name in INPUTS}
            arguments = tuple(example[name] for name in INPUTS)
            torch.onnx.export(model, arguments, file.name, input_names=INPUTS, dynamic_axes=lengths, dynamo=False)
            self.session = runtime.InferenceSession(file.name, options)

    def run(self, *texts: str) -> tuple[Any, float]:
        """Its first output, and its seconds."""
        start = time.perf_counter()
        inputs = self.tokenizer(*texts, truncation=True, max_length=self.tokens, return_tensors="np")
        return self.session.run(None, dict(inputs))[0][0], time.perf_counter() - start


def measure(shared: Path) -> None:
    folder = os.environ["INQUIRO_ENCODERS"]
    questions, paragraphs = (
        map(json.loads, (shared / f"data/musique/{name}.jsonl").read_text().splitlines()[:PAIRS])
        for name in ["dev", "corpus"]
    )
    pairs = [(asked["question"], paragraph["text"]) for asked, paragraph in zip(questions, paragraphs, strict=True)]
    reranker, embedder = (Exported(folder, *model) for model in MODELS.values())
    rounds, error = [], 0.0
    for _ in range(ROUNDS):
        seconds = []
        for pair, (score, _, _, vector, ours) in zip(pairs, run_ours(folder, pairs), strict=True):
            (logits, reranked), (states, embedded) = reranker.run(*pair), embedder.run(pair[1])
            mean = states.mean(axis=0)
            error = max(error, abs(logits.item() - score), abs(mean / (mean @ mean) ** 0.5 - vector).max())
            seconds.append([*ours, reranked, embedded])
        rounds.append([statistics.mean(own) * 1000 for own in zip(*seconds[1:], strict=True)])
    for at, name in enumerate(MODELS):
        report(
            name,
            ours_ms=spread([own[at] for own in rounds]),
            onnx_runtime_ms=spread([own[at + 2] for own in rounds]),
            ratio=spread([own[at] / own[at + 2] for own in rounds]),
            largest_difference=f"{error:.0e}",
        )
