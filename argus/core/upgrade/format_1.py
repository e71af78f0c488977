"""Opening values that were stored in format 1, where the policy held an evaluation's switches."""

from typing import Any


def without_review_switch(review: object) -> object:
    return "auto" if review == "never" else review


def with_ablation(spec: Any) -> Any:
    if not (isinstance(spec, dict) and isinstance(policy := spec.get("policy"), dict) and "ablation" not in spec):
        return spec
    switches = {"no_manager": policy.get("manager") is False, "no_reviewer": policy.get("review") == "never"}
    return spec | {"ablation": switches}
