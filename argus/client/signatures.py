"""The watch's signatures, as their operator sees, approves and shares them."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Self

from argus.client.records import Records
from argus.config.documents import validated
from argus.config.settings import Settings
from argus.core.errors import ArgusError, InputError
from argus.core.values import Value
from argus.core.watch.signatures import Candidate, Category, ProposedSignature, Scope, Signature, State, Tier
from argus.store.signatures import SignatureStore
from argus.verifiers.watch import Watch, candidate_from, community, embeddings, with_candidate
from argus.verifiers.watch.files import faults, read_signatures
from argus.verifiers.watch.patterns import catches


class SignatureView(Signature):
    tier: Tier


class CandidateView(Value):
    id: str
    """Names this exact content: when a merge widens the pattern, the id changes and the old one is refused."""
    state: State
    project: str
    category: Category
    scope: Scope
    pattern: str
    explanation: str
    evidence: tuple[str, ...]
    sources: tuple[str, ...]
    branch: str | None = None
    """Where `approve` has just shared it."""

    @classmethod
    def of(cls, candidate: Candidate) -> Self:
        return cls(**{**dict(candidate.signature), **dict(candidate), "id": candidate.id})


class Checked(Value):
    sound: int
    problems: tuple[str, ...]


class Signatures:
    def __init__(self, records: Records, repo: str | os.PathLike[str] | None = None) -> None:
        """`repo` chooses the private tier. Without it, that is the current folder's project, if there is one."""
        self._home, self._repo = records.home, repo
        self._signature_store = SignatureStore(records.store)

    def watch(self) -> Watch:
        return Watch.of(self._signature_store.signature_set(), self._project, self._settings.watch)

    def active(self) -> list[SignatureView]:
        return [SignatureView(**dict(signature), tier=tier) for tier, signature in self.watch().registry.entries]

    def candidates(self, *, decided: bool = False) -> list[CandidateView]:
        """Those of every project."""
        return [
            CandidateView.of(each)
            for each in self._signature_store.signature_set().candidates
            if decided or each.state == "pending"
        ]

    def propose(self, quote: str, category: str, scope: str = "prose") -> CandidateView:
        if self._project is None:
            raise InputError("A candidate belongs to a project. Run this in a git repository, or pass --repo.")
        proposal = validated(ProposedSignature, {"quote": quote, "category": category, "scope": scope}, "The proposal")
        new, embedder = candidate_from(proposal, quote, project=self._project), self.watch().embedder
        self._home.create()
        signature_set = self._signature_store.revise(lambda signature_set: with_candidate(signature_set, new, embedder))
        place = ("pending", new.project, proposal.scope)
        peers = (each for each in signature_set.candidates if (each.state, each.project, each.signature.scope) == place)
        return CandidateView.of(next(each for each in peers if catches(each.signature, quote)))

    def approve(self, candidate_id: str, *, shared: bool = False) -> CandidateView:
        """For the candidate's own project, or for all and the community. Repeating it is harmless."""
        if not shared:
            return CandidateView.of(self._decide(candidate_id, "private"))
        url = self._community()
        candidate = self._decide(candidate_id, "shared")
        try:
            return CandidateView.of(candidate).but(branch=community.share(url, candidate.signature))
        except ArgusError as error:
            retry = f"argus signatures approve {candidate.id} --shared"
            raise ArgusError(f"It is approved here, but not yet shared: {error} To try again: {retry}") from None

    def reject(self, candidate_id: str) -> CandidateView:
        return CandidateView.of(self._decide(candidate_id, "rejected"))

    def retire(self, candidate_id: str) -> CandidateView:
        """Withdraw an approval. A branch that was shared stays where it is."""
        return CandidateView.of(self._decide(candidate_id, "retired"))

    def test(self, files: Sequence[Path] = ()) -> Checked:
        """Try signatures on their own examples and on known-good outputs: those in some files, or the active ones."""
        signatures = [each for file in files for each in read_signatures(file)] if files else self.active()
        found = [[f"{signature.id}: {fault}." for fault in faults(signature)] for signature in signatures]
        return Checked(sound=found.count([]), problems=tuple(problem for each in found for problem in each))

    def sync(self) -> Checked:
        """Replace the community tier with what is sound in its repository now."""
        sound, problems = community.pull(self._community())
        self._home.create()
        self._signature_store.revise(lambda signature_set: signature_set.but(community=tuple(sound)))
        return Checked(sound=len(sound), problems=tuple(problems))

    def fetch_model(self) -> Path:
        return embeddings.fetch()

    @cached_property
    def _settings(self) -> Settings:
        """Read late, so that a typo in the configuration does not hide the candidates."""
        return Settings.load(self._home, os.environ)

    @cached_property
    def _project(self) -> str | None:
        from argus.client import repository

        if self._repo is not None:
            return repository.find(self._repo, self._settings.projects).project
        with suppress(InputError):
            return repository.find(".", self._settings.projects).project
        return None

    def _decide(self, candidate_id: str, state: State) -> Candidate:
        return self._signature_store.revise(
            lambda signature_set: signature_set.deciding(candidate_id, state)
        ).candidate(candidate_id)

    def _community(self) -> str:
        if not (url := self._settings.watch.community):
            raise InputError(
                f"There is no community. Set `watch.community` to a git repository in {self._home.config}."
            )
        return url
