"""The watch: what catches a silent failure at a handoff. Nothing here calls a language model."""

from argus.verifiers.watch.layers import Watch
from argus.verifiers.watch.learning import Unlearnable, candidate_from, with_candidate
from argus.verifiers.watch.registry import Registry

__all__ = ["Registry", "Unlearnable", "Watch", "candidate_from", "with_candidate"]
