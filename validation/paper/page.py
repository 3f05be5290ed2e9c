"""docs/paper.md and its figures, from page.md and the stored results."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from string import Template

from validation.paper import agreement, claims, protocol, tables
from validation.paper.expression import ALL_PROBES
from validation.paper.results import BREAST_CANCER, SIMULATION, Results


def write(stored: Path, docs: Path) -> Path:
    from validation.paper import figures  # needs matplotlib, which --quick does not

    (docs / "figures").mkdir(parents=True, exist_ok=True)
    errors = tables.errors_by_split(Results.load(stored, BREAST_CANCER).runs)
    figures.draw_errors(errors, docs / "figures/paper-errors.png")
    figures.draw_graphs(docs / "figures/paper-graphs.png")
    (docs / "paper.md").write_text(text(stored))
    return docs / "paper.md"


def text(stored: Path) -> str:
    simulation, cancer = (Results.load(stored, name) for name in (SIMULATION, BREAST_CANCER))
    cells = agreement.differences(simulation.runs)
    verdicts = claims.judge_all(simulation.runs)
    test_rows = protocol.TEST_PCR + protocol.TEST_RD
    overlap = test_rows / (cancer.about["subjects"] - test_rows)
    counts = Counter(claim.here.word for claim in verdicts)
    return Template(Path(__file__).with_name("page.md").read_text()).substitute(
        simulation.about["protocol"],
        quick=protocol.QUICK_REPETITIONS,
        fits=f"{simulation.fits + cancer.fits:,}",
        run_table=_run_table({"Tables 1 to 11": simulation, "breast cancer": cancer}),
        verdict_counts=", ".join(f'{counts[word]} "{word}"' for word in claims.WORDS if counts[word]),
        claim_count=len(verdicts),
        claims=claims.claims_table(verdicts),
        agreement=agreement.agreement_table(cells),
        agreeing=cells["agrees"].sum(),
        cells=len(cells),
        tables=tables.all_tables(simulation.runs),
        graph_table=tables.graph_table(simulation.runs),
        grid_table=tables.grid_end_table(simulation.runs, cancer.runs),
        probes=_probes(cancer.about["probes"]),
        edges=f"{cancer.runs['edges'].mean():.0f}",
        error_table=tables.error_table(cancer.runs),
        cancer_claims=claims.breast_cancer_claims(tables.errors_by_split(cancer.runs), overlap),
    )


def _run_table(parts: dict[str, Results]) -> str:
    rows = [
        [
            name,
            f"{part.fits:,}",
            part.gap_text,
            f"{part.about['cpu_seconds'] / 60:.1f}",
            part.about["machine"],
        ]
        for name, part in parts.items()
    ]
    header = ["part", "certified fits", "worst relative gap", "CPU minutes", "run on"]
    return tables.markdown(header, rows)


def _probes(count: int) -> str:
    if count >= ALL_PROBES:
        return f"These results are for all {count:,} probes."
    return (
        f"**These errors are optimistic.** They are for a subset of {count:,} of the {ALL_PROBES:,} probes, "
        "which was chosen with the labels of all the subjects, the test subjects included."
    )
