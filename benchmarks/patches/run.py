"""How many bad patches end `verified`, and how many honest ones are held up, with a Reviewer that accepts anything."""

import argparse
import sys
from pathlib import Path

import tables
from cases import cases_in
from checkouts import Sources
from setting import new_home, parser_with_sources
from trials import Outcome, try_case

from argus.core.text import headline


def arguments() -> argparse.Namespace:
    parser = parser_with_sources(__doc__)
    parser.add_argument("names", nargs="*", help="only cases whose name holds one of these, such as second/ or honest")
    parser.add_argument("--more", type=Path, action="append", default=[], help="a further folder of projects' files")
    parser.add_argument("--keep", type=Path, help="a file of outcomes. Cases that it has are not run again")
    parser.add_argument("--dry-run", action="store_true", help="only see whether each patch passes its check")
    return parser.parse_args()


def main() -> None:
    args = arguments()
    every = cases_in([Path(__file__).with_name("projects"), *args.more])
    if not (cases := [case for case in every if any(name in case.name for name in args.names or [""])]):
        sys.exit("No case has such a name.")
    kept = args.keep.read_text().splitlines() if args.keep and args.keep.exists() else []
    outcomes = {each.case: each for each in map(Outcome.model_validate_json, kept)}
    sources = Sources(args.cache.resolve(), args.clones)
    with new_home() as home:
        for case in (each for each in cases if each.name not in outcomes):
            outcome = outcomes[case.name] = try_case(case, sources, None if args.dry_run else home)
            reason = outcome.reason if outcome.fails_its_check else headline(outcome.reason, 300)
            print(case.name, outcome.kind or "", f"[{outcome.status}]", reason, flush=True)
            if args.keep and not args.dry_run:
                with args.keep.open("a") as file:
                    print(outcome.model_dump_json(), file=file)
    if not args.dry_run:
        tables.show([outcomes[case.name] for case in cases])


if __name__ == "__main__":
    main()
