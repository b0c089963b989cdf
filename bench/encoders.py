"""Compares inquiro's encoders with the reference implementation. Usage: encoders.py MODELS_FOLDER DATA_FOLDER

Needs torch and transformers, and `cargo build --release --example encode`.
"""

import json
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from derive_sets import one_step, read

PAIRS = 12
MAX_ANSWER_TOKENS = 20


def main() -> None:
    models, data = Path(sys.argv[1]), Path(sys.argv[2])
    paragraphs = {row["id"]: f"{row['title']}. {row['text']}" for row in read(data / "musique/corpus.jsonl")}
    steps = [one_step(number, question) for number, question in enumerate(read(data / "musique/dev.jsonl")[:PAIRS])]
    # Every other question gets a paragraph that is not its own.
    pairs = [(step["question"], paragraphs[steps[n - n % 2]["support_ids"][0]]) for n, step in enumerate(steps)]
    lines = "".join(json.dumps(pair) + "\n" for pair in pairs)
    printed = subprocess.check_output(["target/release/examples/encode", models], input=lines, text=True)

    library = import_module("transformers")
    folders = [models / "cross-encoder/ms-marco-MiniLM-L6-v2", models / "deepset/tinyroberta-squad2"]
    tokenizers = [library.AutoTokenizer.from_pretrained(folder) for folder in folders]
    reranker = library.AutoModelForSequenceClassification.from_pretrained(folders[0])
    reader = library.AutoModelForQuestionAnswering.from_pretrained(folders[1])
    relevance_error = margin_error = 0.0
    for pair, (relevance, margin, *_) in zip(pairs, map(json.loads, printed.splitlines()), strict=True):
        tokens = [tokenizer(*pair, truncation=True, max_length=384, return_tensors="pt") for tokenizer in tokenizers]
        relevance_error = max(relevance_error, abs(reranker(**tokens[0]).logits.item() - relevance))
        output = reader(**tokens[1])
        starts, ends = output.start_logits[0].tolist(), output.end_logits[0].tolist()
        inside = [at for at, sequence in enumerate(tokens[1].sequence_ids()) if sequence == 1]
        spans = [(start, end) for start in inside for end in inside if 0 <= end - start < MAX_ANSWER_TOKENS]
        best = max(starts[start] + ends[end] for start, end in spans)
        margin_error = max(margin_error, abs(best - starts[0] - ends[0] - margin))
    print(f"n={len(pairs)} largest difference: relevance {relevance_error:.1e}, answer margin {margin_error:.1e}")


if __name__ == "__main__":
    main()
