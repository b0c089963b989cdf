"""The reranker beside ONNX Runtime: the same model and passages, one at a time, on one thread."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from importlib import import_module
from pathlib import Path

from machine import RELEASE, ROUNDS, report, spread

PAIRS = 40
INPUTS = ["input_ids", "attention_mask", "token_type_ids"]


def run_ours(folder: str, pairs: list[tuple[str, str]]) -> tuple[list[float], list[float]]:
    """Each pair's score, and its seconds."""
    lines = "".join(json.dumps(pair) + "\n" for pair in pairs)
    printed = subprocess.check_output(
        [RELEASE / "examples/encode", folder], input=lines, text=True, env={"RAYON_NUM_THREADS": "1"}
    )
    rows = [json.loads(line) for line in printed.splitlines()]
    return [row[0] for row in rows], [row[-1] for row in rows]


def measure(shared: Path) -> None:
    folder = os.environ["INQUIRO_ENCODERS"]
    questions, paragraphs = (
        map(json.loads, (shared / f"data/musique/{name}.jsonl").read_text().splitlines()[:PAIRS])
        for name in ["dev", "corpus"]
    )
    pairs = [(asked["question"], paragraph["text"]) for asked, paragraph in zip(questions, paragraphs, strict=True)]
    torch, transformers, runtime = map(import_module, ["torch", "transformers", "onnxruntime"])
    name = f"{folder}/cross-encoder/ms-marco-MiniLM-L6-v2"
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name, attn_implementation="eager")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
        example, lengths = tokenizer(*pairs[0], return_tensors="pt"), {name: {1: "tokens"} for name in INPUTS}
        arguments = tuple(example[name] for name in INPUTS)
        torch.onnx.export(model, arguments, file.name, input_names=INPUTS, dynamic_axes=lengths, dynamo=False)
        session = runtime.InferenceSession(file.name, options)
    ours_ms, theirs_ms, error = [], [], 0.0
    for _ in range(ROUNDS):
        (scores, ours), theirs = run_ours(folder, pairs), []
        for pair, score in zip(pairs, scores, strict=True):
            start = time.perf_counter()
            [logits] = session.run(None, dict(tokenizer(*pair, truncation=True, max_length=384, return_tensors="np")))
            theirs.append(time.perf_counter() - start)
            error = max(error, abs(logits.item() - score))
        ours_ms.append(statistics.mean(ours[1:]) * 1000)
        theirs_ms.append(statistics.mean(theirs[1:]) * 1000)
    report(
        "rerank",
        ours_ms=spread(ours_ms),
        onnx_runtime_ms=spread(theirs_ms),
        ratio=spread([own / other for own, other in zip(ours_ms, theirs_ms, strict=True)]),
        largest_difference=f"{error:.0e}",
    )
