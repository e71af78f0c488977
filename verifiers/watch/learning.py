"""From the words that gave one failure away, to a candidate that would catch the next."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher

from argus.core.errors import InputError
from argus.core.text import headline
from argus.core.watch.signatures import Candidate, ProposedSignature, Signature, SignatureSet
from argus.verifiers.watch.embeddings import Embedder
from argus.verifiers.watch.files import LONGEST_PATTERN, faults, known_good
from argus.verifiers.watch.patterns import catches
from argus.verifiers.watch.reading import QUOTED, tidy
from argus.verifiers.watch.registry import Registry

_ALIKE = 0.85
_LONGEST_QUOTE = 300
_FEWEST_WORDS = 2
_MOST_PENDING = 200
_MOST_KEPT = 20

_PARTICULARS: dict[str, tuple[str, str, str]] = {
    "quotation": (r"""(?:"[^"\n]*"(?!\s*:)|`[^`\n]*`|\B'[^'\n]*'\B)""", rf"""(?:["'`][^\n]*?["'`]|{QUOTED})""", '"x"'),
    "number": (r"\d+(?:[.,:]\d+)*(?![\w@/-])", r"\d[\d.,:]*", "1"),
    "name": (r"[\w~.:/\\-]*(?:[/\\@\d]|\w\.\w)(?:[\w~.:/\\@?=&%+-]*\w)?", r"\S+", "x"),
    "cannot": (r"(?i:can't|cannot|can not)\b", r"can(?:'t| ?not)", "cannot"),
    "space": (r"\s+", r"\s+", " "),
}
"""What differs from one occurrence to the next: how to spot it, what to match, and a stand-in for an example."""
_PIECE = re.compile("|".join(f"(?P<{kind}>{spot})" for kind, (spot, _, _) in _PARTICULARS.items()) + r"|\w+|.")


class Unlearnable(InputError):
    """A proposal that makes no sound signature."""


def candidate_from(
    proposal: ProposedSignature, output: str, *, project: str, source: str = "", good: Iterable[str] = ()
) -> Candidate:
    """`output` is where the failure was seen, and `good` are outputs that the project has accepted."""
    quote = tidy(proposal.quote)
    if len(quote) > _LONGEST_QUOTE:
        raise Unlearnable(f"The quote is over {_LONGEST_QUOTE} characters. Keep the words that give the failure away.")
    pattern, example = _generalised(quote, keep_strings=proposal.scope == "json")
    signature = Signature(
        id=_name(pattern),
        category=proposal.category,
        severity="warning",
        scope=proposal.scope,
        message=f"This was seen before as a sign of {proposal.category.replace('_', ' ')}",
        pattern=pattern,
        matches=(example,),
        spares=(known_good()[proposal.scope][0],),
    )
    if not catches(signature, output):
        raise Unlearnable(f"{headline(quote)!r} is not in the output, or is only quoted there.")
    if fault := next(faults(signature, good), None):
        raise Unlearnable(f"{headline(quote)!r} makes no signature: {fault}.")
    return Candidate(
        project=project,
        signature=signature,
        evidence=(quote,),
        explanation=headline(proposal.explanation, 1_000),
        sources=(source,) if source else (),
    )


def with_candidate(signature_set: SignatureSet, new: Candidate, embedder: Embedder | None = None) -> SignatureSet:
    """The set with a candidate added, or merged into one that is like it. Adding it twice changes nothing."""
    quote, scope = new.evidence[0], new.signature.scope
    if known := Registry(signature_set.tiers(new.project)).matching(scope, quote):
        raise Unlearnable(f"The signature {known[0].id} catches {headline(quote)!r} already.")
    peers = [each for each in signature_set.candidates if (each.project, each.signature.scope) == (new.project, scope)]
    for peer in peers:
        if peer.state in ("rejected", "retired") and _covers(peer, new):
            raise Unlearnable(f"{headline(quote)!r} was {peer.state} before, as candidate {peer.id}.")
    pending = [peer for peer in peers if peer.state == "pending"]
    for peer in sorted(pending, key=lambda peer: not _covers(peer, new)):
        if _covers(peer, new) or _alike(peer, new, embedder):
            merged = _merged(peer, new)
            if len(merged.signature.pattern) <= LONGEST_PATTERN:
                return signature_set.replacing(peer, merged)
    if sum(each.state == "pending" for each in signature_set.candidates) >= _MOST_PENDING:
        raise Unlearnable(f"{_MOST_PENDING} candidates are waiting already. See `argus signatures candidates`.")
    return signature_set.but(candidates=(*signature_set.candidates, new))


def _generalised(quote: str, *, keep_strings: bool) -> tuple[str, str]:
    """A pattern, and an example of it that has none of the quote's numbers, paths, addresses or quotations."""
    pieces = list(_pieces(quote, keep_strings))
    pattern, example = ("".join(piece[side] for piece in pieces) for side in (0, 1))
    # Not every script puts spaces between its words.
    if len(re.findall(r"[a-zA-Z]{2,}|[^\W\x00-\x7f]{2}", example)) < _FEWEST_WORDS:
        raise Unlearnable(f"{headline(quote)!r} is too little to know a failure by. Quote a few of its words.")
    before, after = (r"\b" if re.match(r"[a-zA-Z]", edge) else "" for edge in (pieces[0][0][0], pieces[-1][0][-1]))
    return f"{before}{pattern}{after}", example


def _pieces(quote: str, keep_strings: bool) -> Iterator[tuple[str, str]]:
    """In JSON the telling words are in the strings, so those are not taken for quotations."""
    for part in re.split('(")', quote) if keep_strings else [quote]:
        for piece in _PIECE.finditer(part):
            yield _PARTICULARS[piece.lastgroup][1:] if piece.lastgroup else (re.escape(piece[0]), piece[0])


def _name(pattern: str) -> str:
    return f"learned-{hashlib.sha256(pattern.encode()).hexdigest()[:10]}"


def _covers(old: Candidate, new: Candidate) -> bool:
    return old.signature.pattern == new.signature.pattern or catches(old.signature, new.evidence[0])


def _alike(old: Candidate, new: Candidate, embedder: Embedder | None) -> bool:
    one, other = old.signature.matches[0].lower(), new.signature.matches[0].lower()
    return (embedder.similarity(one, other) if embedder else SequenceMatcher(None, one, other).ratio()) >= _ALIKE


def _merged(old: Candidate, new: Candidate) -> Candidate:
    """Each half has spared the good outputs, so either-of-them does too."""
    signature = old.signature
    if not _covers(old, new):
        pattern = f"{signature.pattern}|{new.signature.pattern}"
        signature = signature.but(id=_name(pattern), pattern=pattern, matches=signature.matches + new.signature.matches)
    evidence, sources = (
        tuple(dict.fromkeys(both))[:_MOST_KEPT] for both in (old.evidence + new.evidence, old.sources + new.sources)
    )
    return old.but(signature=signature, evidence=evidence, sources=sources)
