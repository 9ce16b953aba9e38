"""Sentences that state a diffusivity, and their encoding by a frozen DistilBERT.

The sentences are model-written.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from transformers import AutoTokenizer, DistilBertModel

MODEL = "distilbert/distilbert-base-uncased"
WORDINGS = (
    "Heat flows along a rod with thermal diffusivity {}.",
    "The diffusivity of the bar is {}.",
    "Solve the heat equation for alpha = {}.",
    "With a diffusion coefficient of {}, how does the wire cool?",
    "A thin rod, held cold at both ends, has a diffusivity of {}.",
    "Take {} as the thermal diffusivity and predict the temperature.",
)
UNSEEN_WORDINGS = (
    "Heat moves along a rod with thermal diffusivity {}.",
    "The rod's thermal diffusivity equals {}.",
    "Find the temperature of a bar whose diffusion constant is {}.",
)


class SentenceEncoder:
    def __init__(self) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(MODEL)
        self.model = DistilBertModel.from_pretrained(MODEL)

    def __call__(self, wordings: Sequence[str], alphas: Sequence[float]) -> Tensor:
        """Returns the last layer's mean over the tokens, with the shape (wording, α, 768)."""
        sentences = [wording.format(alpha) for wording in wordings for alpha in alphas]
        tokens = self.tokenizer(sentences, padding=True, return_tensors="pt")
        mask: Tensor = tokens["attention_mask"]
        with torch.no_grad():
            states: Tensor = self.model(tokens["input_ids"], mask).last_hidden_state
        means = (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        return means.reshape(len(wordings), len(alphas), -1)
