"""What a DDIA audit shows: the paper's charts as counts, and its tables."""

from collections import Counter, defaultdict
from statistics import fmean

from msgspec import Struct

from weldlens.core.serialising import extended
from weldlens.qualification.agreement import Agreement, fleiss_kappa
from weldlens.review.audits import fault, may_see_results
from weldlens.review.trial_results import ResultsHeader, Sitter, TrialResults, trial_results
from weldlens.workspace.ledger import ForbiddenError
from weldlens.workspace.rows import Account, Answer, Audit, StoredModel
from weldlens.workspace.store import Workspace


class OpinionRow(Struct, frozen=True):
    """One expert's opinion of one explainer's map of one case."""

    case: int
    model_class: str
    expert: str
    level: str
    quality: str | None
    flaw: str | None
    explainer: str
    found: bool
    visibility: str
    confidence: int
    comment: str | None


class OpinionCounts(Struct, frozen=True):
    answers: int
    found: int
    visibility: dict[str, int]
    confidence: list[int]
    """How many gave each score, from 1 to 5."""
    mean_confidence: float | None

    @classmethod
    def of(cls, rows: list[OpinionRow]) -> "OpinionCounts":
        scores = [row.confidence for row in rows]
        return cls(
            answers=len(rows),
            found=sum(row.found for row in rows),
            visibility=dict(Counter(row.visibility for row in rows)),
            confidence=[scores.count(score) for score in range(1, 6)],
            mean_confidence=fmean(scores) if scores else None,
        )


class CountsAtQuality(OpinionCounts, frozen=True):
    quality: str
    explainer: str


class Fault(Struct, frozen=True):
    case: int
    weld: str
    expert: str
    why: str


class ExplanationResults(ResultsHeader, frozen=True):
    rows: list[OpinionRow]
    """The table for CSV."""
    quality: dict[str, int]
    flaws: dict[str, int]
    by_explainer: dict[str, OpinionCounts]
    by_quality: list[CountsAtQuality]
    agreement: dict[str, Agreement]
    """By question."""
    faults: list[Fault]


def results(workspace: Workspace, account: Account, key: str) -> ExplanationResults | TrialResults:
    with workspace.read() as reader:
        audit = reader.get(Audit, key)
        if not may_see_results(account, audit):
            raise ForbiddenError(
                "The results are for approvers, and for the experts once it is closed."
            )
        names = {expert: reader.get(Account, expert).name for expert in audit.experts}
        answers, model = reader.where(Answer, audit=key), reader.get(StoredModel, audit.model)
    answers.sort(key=lambda answer: (answer.case, names[answer.account]))
    counts = Counter(answer.account for answer in answers)
    levels = {answer.account: answer.level for answer in answers}
    experts = [Sitter(name, levels.get(expert), counts[expert]) for expert, name in names.items()]
    header = extended(
        audit, ResultsHeader, size=len(audit.cases), model_name=model.name, experts=experts
    )
    if audit.kind == "blind":
        return trial_results(header, audit, answers, names)
    return _explanation_results(header, audit, answers, names, model.classes)


def _explanation_results(
    header: ResultsHeader,
    audit: Audit,
    answers: list[Answer],
    names: dict[str, str],
    classes: list[str],
) -> ExplanationResults:
    rows: list[OpinionRow] = []
    faults = []
    for answer in answers:
        case, given, expert = audit.cases[answer.case], answer.answer, names[answer.account]
        rows += [
            extended(
                opinion,
                OpinionRow,
                case=answer.case + 1,
                model_class=case.name,
                expert=expert,
                level=answer.level,
                quality=given.quality,
                flaw=given.flaw,
                explainer=method,
                comment=given.comment,
            )
            for method, opinion in given.explainers.items()
        ]
        if why := fault(case, given, classes):
            faults.append(Fault(answer.case + 1, case.weld, expert, why))

    by_method = {
        method: [row for row in rows if row.explainer == method] for method in audit.explainers
    }
    qualities = Counter(str(answer.answer.quality) for answer in answers)
    by_quality = [
        extended(
            OpinionCounts.of([row for row in own if row.quality == quality]),
            CountsAtQuality,
            quality=quality,
            explainer=method,
        )
        for quality in sorted(qualities)
        for method, own in by_method.items()
    ]
    return extended(
        header,
        ExplanationResults,
        rows=rows,
        quality=dict(qualities),
        flaws=dict(Counter(answer.answer.flaw for answer in answers)),
        by_explainer={method: OpinionCounts.of(own) for method, own in by_method.items()},
        by_quality=by_quality,
        agreement=_agreements(by_method),
        faults=faults,
    )


def _agreements(by_method: dict[str, list[OpinionRow]]) -> dict[str, Agreement]:
    def agreement(rows: list[OpinionRow], question: str) -> Agreement:
        by_case: dict[int, list[str]] = defaultdict(list)
        for row in rows:
            by_case[row.case].append(getattr(row, question))
        return fleiss_kappa(by_case.values())

    # These two are asked once for a case, and are repeated in each explainer's row.
    first = next(iter(by_method.values()))
    agreements = {question: agreement(first, question) for question in ("quality", "flaw")}
    for method, rows in by_method.items():
        for question in ("found", "visibility", "confidence"):
            agreements[f"{method}: {question}"] = agreement(rows, question)
    return agreements
