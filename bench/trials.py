"""Tries two encoders that inquiro does not use. Usage: trials.py MODELS_FOLDER DATA_FOLDER [JUDGED_CLAIMS]

Needs torch and transformers. JUDGED_CLAIMS is JSON Lines of {evidence, claim, supported}.
"""

import sys
from importlib import import_module
from pathlib import Path
from statistics import mean
from typing import Any

from derive_sets import Row, one_step, read
from negations import cases

BATCH = 32


def load(name: str, kind: str) -> tuple[Any, Any]:
    library, folder = import_module("transformers"), Path(sys.argv[1]) / name
    return library.AutoTokenizer.from_pretrained(folder), getattr(library, kind).from_pretrained(folder)


def dense_retrieval(data: Path) -> None:
    torch = import_module("torch")
    tokenizer, model = load("sentence-transformers/all-MiniLM-L6-v2", "AutoModel")
    pair_tokenizer, reranker = load("cross-encoder/ms-marco-MiniLM-L6-v2", "AutoModelForSequenceClassification")
    limits = {"padding": True, "truncation": True, "max_length": 256, "return_tensors": "pt"}

    def embed(texts: list[str]) -> Any:
        tokens = tokenizer(texts, **limits)
        summed = (model(**tokens).last_hidden_state * tokens["attention_mask"].unsqueeze(-1)).sum(1)
        return torch.nn.functional.normalize(summed)

    corpus = sorted(read(data / "musique/corpus.jsonl"), key=lambda row: len(row["text"]))
    texts = [f"{row['title']}. {row['text']}" for row in corpus]
    vectors = torch.cat([embed(texts[at : at + BATCH]) for at in range(0, len(texts), BATCH)])

    def recall(question: Row, is_reranked: bool) -> float:
        best = (vectors @ embed([question["question"]])[0]).topk(10).indices.tolist()
        if is_reranked:
            pairs = pair_tokenizer([question["question"]] * len(best), [texts[at] for at in best], **limits)
            best = [best[at] for at in reranker(**pairs).logits[:, 0].argsort(descending=True).tolist()]
        return mean(wanted in [corpus[at]["id"] for at in best[:5]] for wanted in question["support_ids"])

    whole = read(data / "musique/dev.jsonl")
    steps = [one_step(number, question) for number, question in enumerate(whole)]
    for name, questions, is_reranked in [("questions", whole, False), ("steps", steps, False), ("steps", steps, True)]:
        share = mean(recall(question, is_reranked) for question in questions)
        print(f"dense recall@5, {name}{', reranked' * is_reranked}: {share:.1%}", flush=True)


def entailment(data: Path) -> None:
    tokenizer, model = load("cross-encoder/nli-deberta-v3-xsmall", "AutoModelForSequenceClassification")
    scripted = [{"evidence": c.sentence, "claim": c.claim, "supported": c.kind == "true"} for c in cases(data)]
    for name, rows in [("scripted", scripted), *((file, read(Path(file))) for file in sys.argv[3:])]:
        accepted: dict[bool, list[bool]] = {True: [], False: []}
        for row in rows:
            logits = model(**tokenizer(row["evidence"], row["claim"], truncation=True, return_tensors="pt")).logits
            accepted[bool(row["supported"])].append(model.config.id2label[logits.argmax().item()] == "entailment")
        for is_supported, verdicts in accepted.items():
            print(f"entailment, {name}, supported={is_supported}: {sum(verdicts)} of {len(verdicts)} accepted")


if __name__ == "__main__":
    with import_module("torch").no_grad():
        entailment(Path(sys.argv[2]))
        dense_retrieval(Path(sys.argv[2]))
