"""DDIA audits and blind trials: who is asked what, and their answers."""

from msgspec import Struct, structs

from weldlens.core.dataset import SOUND
from weldlens.core.errors import WeldlensError, check_choice
from weldlens.core.serialising import extended, from_plain
from weldlens.detect.built_in import THRESHOLD
from weldlens.explainers.registry import explainer_names
from weldlens.reporting.explanation import write_explanation
from weldlens.review import forms
from weldlens.review.audit_cases import NO_FLAW, draw_cases, marks_to_audit, scans_to_try
from weldlens.review.findings import revise
from weldlens.review.marking import clipped_box
from weldlens.review.pictures import heat_of_mark
from weldlens.review.setups import Setup
from weldlens.workspace.accounts import key_of, require
from weldlens.workspace.ledger import ConflictError, ForbiddenError, NotFoundError, Reader
from weldlens.workspace.rows import (
    Account,
    Answer,
    Audit,
    AuditCase,
    AuditHeader,
    AuditKind,
    ExpertAnswer,
    Mark,
    ShotHeader,
    StoredModel,
    Weld,
)
from weldlens.workspace.store import Workspace

_PAPERS_FLAWS = ("crack", "lack of penetration", "porosity")


class ListedAudit(AuditHeader, frozen=True, kw_only=True):
    size: int
    answered: int
    """By all the experts together."""
    mine: int
    results: bool
    """Whether this account may see them."""


class OwnCase(Struct, frozen=True):
    shot: str
    scan: int
    answer: ExpertAnswer | None


class Sitting(Struct, frozen=True):
    """An expert's cases and their own answers. Nothing says what the model or anyone else found."""

    id: str
    kind: AuditKind
    title: str
    explainers: list[str]
    closed: bool
    cases: list[OwnCase]
    flaws: list[str]
    """The types of flaw to choose from."""


def start(workspace: Workspace, account: Account, form: forms.NewAudit) -> str:
    """Returns the new audit's key."""
    require(account, "approver")
    is_blind, experts = form.kind == "blind", sorted(set(map(key_of, form.experts)))
    if form.model == THRESHOLD and not is_blind:
        raise WeldlensError(
            "The built-in detector for ultrasound has no explanations to audit. A blind trial can test it."
        )
    for name in form.explainers:
        check_choice("explainer", name, explainer_names())
    with workspace.read() as reader:
        reader.get(StoredModel, form.model)
        for expert in (reader.get(Account, key) for key in experts):
            if not expert.level:
                raise WeldlensError(
                    f"{expert.name} has no certification level. An admin enters it under Accounts."
                )
        cases = scans_to_try(reader, form.model) if is_blind else marks_to_audit(reader, form.model)
    if not cases and is_blind:
        raise WeldlensError("This model has inspected no specimens and no signed welds.")
    if not cases:
        raise WeldlensError("This model has made no calls here.")
    audit = Audit(
        kind=form.kind,
        title=form.title,
        model=form.model,
        seed=form.seed,
        experts=experts,
        explainers=[] if is_blind else list(dict.fromkeys(form.explainers)),
        cases=draw_cases(cases, form.size, form.seed),
    )
    with workspace.change(account.id, f"start {form.title}", form.model) as change:
        return change.add(audit).id


def listing(workspace: Workspace, account: Account) -> list[ListedAudit]:
    """Those that concern this account, newest first."""
    listed = []
    with workspace.read() as reader:
        for audit in reversed(reader.where(Audit)):
            may_see = may_see_results(account, audit)
            if may_see or account.id in audit.experts:
                answers = reader.where(Answer, audit=audit.id)
                listed.append(
                    extended(
                        audit,
                        ListedAudit,
                        size=len(audit.cases),
                        answered=len(answers),
                        mine=sum(answer.account == account.id for answer in answers),
                        results=may_see,
                    )
                )
    return listed


def may_see_results(account: Account, audit: AuditHeader) -> bool:
    """An expert sees the others' answers only once their own can no longer change, whatever their role."""
    return audit.closed if account.id in audit.experts else account.role != "inspector"


def _audit_for(reader: Reader, account: Account, key: str, number: int = 0) -> Audit:
    audit = reader.get(Audit, key)
    if account.id not in audit.experts and not may_see_results(account, audit):
        raise ForbiddenError("You are not one of this audit's experts.")
    if not 0 <= number < len(audit.cases):
        raise NotFoundError("There is no such case.")
    return audit


def sitting(workspace: Workspace, account: Account, key: str) -> Sitting:
    with workspace.read() as reader:
        audit = _audit_for(reader, account, key)
        mine = {own.case: own.answer for own in reader.where(Answer, audit=key, account=account.id)}
        learnt = [name for name in reader.get(StoredModel, audit.model).classes if name != SOUND]
    cases = [
        OwnCase(case.shot, case.scan, mine.get(number)) for number, case in enumerate(audit.cases)
    ]
    flaws = list(dict.fromkeys([*_PAPERS_FLAWS, *learnt, "other", NO_FLAW]))
    return extended(audit, Sitting, cases=cases, flaws=flaws)


def case_picture(
    workspace: Workspace, account: Account, key: str, number: int, method: str
) -> bytes:
    with workspace.read() as reader:
        audit = _audit_for(reader, account, key, number)
        case = audit.cases[number]
        if method not in audit.explainers or case.mark is None:
            raise NotFoundError("That explainer is not in this audit.")
        mark = structs.replace(reader.get(Mark, case.mark), name=case.name)
        setup = Setup.of(workspace, reader, reader.get(ShotHeader, case.shot))
    path = workspace.cache("audits", audit.id, f"{number}-{audit.explainers.index(method)}.png")
    if not path.exists():
        scan = setup.scan(case.scan)
        heat, window = heat_of_mark(workspace, audit.model, scan, mark, method)
        write_explanation(scan, window, heat, "", path)
    return path.read_bytes()


def answer(
    workspace: Workspace,
    account: Account,
    key: str,
    number: int,
    form: forms.Questionnaire | forms.Calls,
) -> None:
    with workspace.change(account.id, f"answer case {number + 1}", key) as change:
        audit = _audit_for(change, account, key, number)
        if account.id not in audit.experts or audit.closed:
            raise ConflictError("Only an expert of an open audit can answer.")
        case, own_key = audit.cases[number], f"{key} {number} {account.id}"
        given = _checked(form, audit, case)
        if earlier := change.find(Answer, own_key):
            change.set(earlier, answer=given, level=account.level)
        else:
            change.add(
                Answer(
                    id=own_key,
                    audit=key,
                    case=number,
                    account=account.id,
                    level=account.level,
                    answer=given,
                )
            )
        if audit.kind == "ddia" and fault(
            case, given, change.get(StoredModel, audit.model).classes
        ):
            revise(
                change, change.get(Weld, case.weld), flag=f'Faulted in the audit "{audit.title}".'
            )


def _checked(
    form: forms.Questionnaire | forms.Calls, audit: Audit, case: AuditCase
) -> ExpertAnswer:
    if isinstance(form, forms.Calls):
        if audit.kind == "blind":
            return ExpertAnswer(boxes=[clipped_box(box, case.shape) for box in form.boxes])
    elif audit.kind == "ddia" and set(form.explainers) == set(audit.explainers):
        return from_plain(form.model_dump(), ExpertAnswer)
    raise WeldlensError("Answer every question, for every explainer.")


def fault(case: AuditCase, given: ExpertAnswer, classes: list[str]) -> str | None:
    """What the expert finds wrong with the model's call, if anything."""
    if given.flaw == NO_FLAW:
        return "the expert sees no flaw"
    if not any(opinion.found for opinion in given.explainers.values()):
        return "no map shows the flaw"
    if given.flaw in classes and given.flaw != case.name:
        return f"the expert calls it {given.flaw}"
    return None


def close(workspace: Workspace, account: Account, key: str) -> None:
    require(account, "approver")
    with workspace.change(account.id, "close the audit", key) as change:
        change.set(change.get(AuditHeader, key), closed=True)
