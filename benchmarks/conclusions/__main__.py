"""Print the table of rates in docs/methods.md: python -m benchmarks.conclusions [module...] [--seeds N]."""

import argparse
import importlib
import pkgutil

from benchmarks import conclusions


def row(claim: conclusions.Claim, seeds: int) -> str:
    count = claim.count(seeds)
    target = "" if claim.target is None else f"{'≤' if claim.rate == 'false alarm' else '≥'} {claim.target:.0%}"
    missed = "" if claim.is_met(count / seeds) else ", missed"
    return f"| {claim.sentence} | {claim.scenario} | {claim.rate} | {count} of {seeds} | {target}{missed} |"


def main() -> None:
    known = [module.name for module in pkgutil.iter_modules(conclusions.__path__) if module.name != "__main__"]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.conclusions")
    parser.add_argument("modules", nargs="*", help=f"any of {', '.join(known)}; all by default")
    parser.add_argument("--seeds", type=int, help="runs of each scenario, in place of its own number")
    options = parser.parse_args()
    if unknown := sorted(set(options.modules) - set(known)):
        parser.error(f"There is no module {unknown[0]}. Choose from {', '.join(known)}.")
    if options.seeds is not None and options.seeds < 1:
        parser.error("--seeds must be 1 or more.")
    print("| Sentence | Scenario | Rate | Measured | Target |\n|---|---|---|---|---|")
    for name in options.modules or known:
        for claim in getattr(importlib.import_module(f"{conclusions.__name__}.{name}"), "CLAIMS", ()):
            print(row(claim, options.seeds or claim.seeds), flush=True)


if __name__ == "__main__":
    main()
