"""Fine-tune a large encoder on the ratings, and distil it into one small enough to package."""

import sys
from collections.abc import Callable, Sequence
from itertools import batched
from random import Random
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cosine_similarity
from transformers import AutoModel, AutoTokenizer

from scoring.originality.english.network import MAX_TOKENS, format_input, quantise_weights
from scoring.originality.english.training import examples as augmentation
from scoring.originality.english.training.examples import Example

TEACHER = "sentence-transformers/all-mpnet-base-v2"
STUDENT = "sentence-transformers/all-MiniLM-L6-v2"
TEACHER_EPOCHS, STUDENT_EPOCHS = 2, 4
REASSIGNED_PER_EPOCH, PADDED_PER_EPOCH, NONSENSE_PER_EPOCH = 4000, 1200, 2000
# Kernel ridge rates longer text higher, so the network must rate padding lower.
PADDING_PENALTY = 0.3
BATCH_SIZE = 48
HAS_BFLOAT16 = torch.cpu.get_capabilities().get("avx512_bf16", False)  # Emulation is slow.


class RatingNetwork(torch.nn.Module):
    """A mean-pooled encoder whose head outputs a rating and the log odds of nonsense."""

    def __init__(self, name: str, mean_rating: float, **settings: str) -> None:
        super().__init__()
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        options = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0, **settings}
        self.encoder = AutoModel.from_pretrained(name, add_pooling_layer=False, **options)
        # Frozen, so that words absent from training stay comparable with the others.
        self.encoder.embeddings.word_embeddings.requires_grad_(False)
        self.head = torch.nn.Linear(self.encoder.config.hidden_size, 2)
        self.head.weight.data *= 0.3
        self.head.bias.data = torch.tensor([mean_rating, -2.0])

    def forward(self, texts: list[str]) -> tuple[Tensor, Tensor]:
        inputs = self.tokenizer(
            texts, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt"
        )
        with torch.autocast("cpu", enabled=HAS_BFLOAT16):
            states = self.encoder(**inputs).last_hidden_state.float()
        mask = inputs["attention_mask"][..., None]
        pooled = (states * mask).sum(1) / mask.sum(1)
        return self.head(pooled), pooled

    def make_batches(self, texts: Sequence[str], rows: Any, rng: Random) -> list[list[int]]:
        """Return `rows` as shuffled batches of similar token length, to minimise padding."""
        lengths = [len(ids) for ids in self.tokenizer(list(texts))["input_ids"]]
        order = sorted(rows, key=lambda row: lengths[row] + 2.5 * rng.random())
        batches = [list(batch) for batch in batched(order, BATCH_SIZE, strict=False)]
        return rng.sample(batches, len(batches))


def fit_network(examples: Sequence[Example]) -> dict[str, Any]:
    """Train the teacher and the student, and return the entries of network.npz."""
    torch.manual_seed(0)
    rng = Random(0)
    texts = [format_input(example.object, example.text) for example in examples]
    ratings = torch.tensor([example.rating for example in examples])
    texts += augmentation.reassign_ideas(examples, STUDENT_EPOCHS * REASSIGNED_PER_EPOCH, rng)
    targets, embeddings = train_teacher(texts, ratings, rng)
    targets[: len(ratings)] = (targets[: len(ratings)] + ratings) / 2
    source_rows = rng.choices(range(len(ratings)), k=STUDENT_EPOCHS * PADDED_PER_EPOCH)
    texts += [augmentation.pad_example(examples[row], rng) for row in source_rows]
    targets = torch.cat([targets, targets[source_rows] - PADDING_PENALTY])
    embeddings = torch.cat([embeddings, embeddings[source_rows]])
    texts += augmentation.generate_nonsense(examples, STUDENT_EPOCHS * NONSENSE_PER_EPOCH, rng)
    student = train_student(texts, len(ratings), targets, embeddings, rng)

    weights = {**student.encoder.state_dict(), **student.head.state_dict(prefix="head.")}
    tokenizer = student.tokenizer.backend_tokenizer.to_str().encode()
    arrays = quantise_weights({name: tensor.numpy() for name, tensor in weights.items()})
    return {**arrays, "tokenizer": np.frombuffer(tokenizer, dtype=np.uint8)}


def train_teacher(texts: list[str], ratings: Tensor, rng: Random) -> tuple[Tensor, Tensor]:
    """Train the teacher on the first `len(ratings)` texts; return all ratings and embeddings."""
    teacher = RatingNetwork(TEACHER, float(ratings.mean()))

    def compute_loss(rows: list[int]) -> Tensor:
        outputs, _ = teacher([texts[row] for row in rows])
        return (outputs[:, 0] - ratings[rows]).square().mean()

    epochs = [teacher.make_batches(texts, range(len(ratings)), rng) for _ in range(TEACHER_EPOCHS)]
    _run_epochs(teacher.encoder, [teacher.head], 6e-5, epochs, compute_loss)

    targets = torch.empty(len(texts))
    embeddings = torch.empty(len(texts), teacher.head.in_features)
    with torch.no_grad():
        for rows in teacher.make_batches(texts, range(len(texts)), rng):
            outputs, embeddings[rows] = teacher([texts[row] for row in rows])
            targets[rows] = outputs[:, 0]
    return targets, embeddings - embeddings.mean(0)


def train_student(
    texts: list[str], rated_count: int, targets: Tensor, embeddings: Tensor, rng: Random
) -> RatingNetwork:
    """Train and return the student.

    `texts` has `rated_count` rated ideas, then reassigned and padded ones, then nonsense, which has
    no `targets` or `embeddings`.
    """
    student = RatingNetwork(STUDENT, float(targets.mean()), hidden_act="gelu_pytorch_tanh")
    projection = torch.nn.Linear(student.head.in_features, embeddings.shape[1])

    def compute_loss(rows: list[int]) -> Tensor:
        outputs, pooled = student([texts[row] for row in rows])
        is_real = torch.tensor(rows) < len(targets)
        real_rows = torch.tensor(rows)[is_real]
        squared_error = (outputs[is_real, 0] - targets[real_rows]).square().sum()
        distance = (1 - cosine_similarity(projection(pooled[is_real]), embeddings[real_rows])).sum()
        log_loss = binary_cross_entropy_with_logits(outputs[:, 1], 1.0 * ~is_real, reduction="sum")
        return (squared_error + 0.5 * distance + 0.4 * log_loss) / len(rows)

    epochs = []
    for epoch in range(STUDENT_EPOCHS):
        augmented_rows = range(rated_count + epoch, len(texts), STUDENT_EPOCHS)
        epochs.append(student.make_batches(texts, [*range(rated_count), *augmented_rows], rng))
    _run_epochs(student.encoder, [student.head, projection], 1.5e-4, epochs, compute_loss)
    return student


def _run_epochs(
    encoder: torch.nn.Module,
    heads: list[torch.nn.Module],
    learning_rate: float,
    epochs: list[list[list[int]]],
    compute_loss: Callable[[list[int]], Tensor],
) -> None:
    """Train with AdamW. The learning rate warms up for 8% of the steps, then decays to zero."""
    groups = [
        {"params": [p for p in encoder.parameters() if p.requires_grad], "lr": learning_rate},
        {"params": [p for head in heads for p in head.parameters()], "lr": 1e-3},
    ]
    optimiser = torch.optim.AdamW(groups, fused=True)
    steps = sum(map(len, epochs))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (0.08 * steps), (steps - step) / (0.92 * steps))
    )
    for epoch, batches in enumerate(epochs, 1):
        mean_loss = 0.0
        for rows in batches:
            loss = compute_loss(rows)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(encoder.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            mean_loss += loss.item() / len(batches)
        print(f"{encoder.name_or_path}, epoch {epoch}: loss {mean_loss:.3f}", file=sys.stderr)
