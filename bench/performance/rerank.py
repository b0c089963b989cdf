"""The reranker beside ONNX Runtime: the same model and passages, one at a time, on one thread."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from importlib import import_module
from pathlib import Path

from machine import RELEASE, report

PAIRS = 40
INPUTS = ["input_ids", "attention_mask", "token_type_ids"]


def measure(shared: Path) -> None:
    folder = os.environ["INQUIRO_ENCODERS"]
    questions, paragraphs = (
        map(json.loads, (shared / f"data/musique/{name}.jsonl").read_text().splitlines()[:PAIRS])
        for name in ["dev", "corpus"]
    )
    pairs = [(asked["question"], paragraph["text"]) for asked, paragraph in zip(questions, paragraphs, strict=True)]
    lines = "".join(json.dumps(pair) + "\n" for pair in pairs)
    printed = subprocess.check_output(
        [RELEASE / "examples/encode", folder], input=lines, text=True, env={"RAYON_NUM_THREADS": "1"}
    )
    ours = [json.loads(line) for line in printed.splitlines()]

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
    theirs, error = [], 0.0
    for pair, (score, *_) in zip(pairs, ours, strict=True):
        start = time.perf_counter()
        [logits] = session.run(None, dict(tokenizer(*pair, truncation=True, max_length=384, return_tensors="np")))
        theirs.append(time.perf_counter() - start)
        error = max(error, abs(logits.item() - score))
    ours_ms, theirs_ms = statistics.mean(row[-1] for row in ours[1:]) * 1000, statistics.mean(theirs[1:]) * 1000
    report(
        "rerank",
        ours_ms=ours_ms,
        onnx_runtime_ms=theirs_ms,
        ratio=ours_ms / theirs_ms,
        largest_difference=f"{error:.0e}",
    )
