"""The routes of accounts, models, audits and training."""

import shutil
import tempfile
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from weldlens.api.export import export
from weldlens.core.card import CARD_FILE, GRAPH_FILE, WEIGHTS_FILE
from weldlens.core.files import make_folder
from weldlens.core.options import LabelOptions
from weldlens.core.serialising import extended, to_plain
from weldlens.explainers.registry import explainer_names
from weldlens.formats.tables import write_csv
from weldlens.review import audit_results, audits, forms, registry
from weldlens.review.jobs import TrainingStatus
from weldlens.review.trial_results import TrialResults
from weldlens.web.guard import cookie_name
from weldlens.web.replies import Created, Done, Store, TypedRoute, User, Work, as_response, download
from weldlens.web.sign_in import address_of
from weldlens.web.uploads import received
from weldlens.workspace import accounts
from weldlens.workspace.accounts import SignedIn
from weldlens.workspace.ledger import ConflictError
from weldlens.workspace.rows import Account

router = APIRouter(route_class=TypedRoute)
Password = Annotated[str, Body(embed=True, max_length=1000)]
Size = Annotated[int, Query(ge=0)]


class OwnAccount(SignedIn, frozen=True, kw_only=True):
    workspace: str
    explainers: list[str]


@router.get("/me")
def get_me(store: Store, account: User) -> OwnAccount:
    explainers = [name for name in explainer_names() if name != "probability"]
    return extended(account, OwnAccount, workspace=store.root.resolve().name, explainers=explainers)


@router.post("/me/password")
def set_password(
    request: Request, store: Store, account: User, old: Password, new: Password
) -> Done:
    request.app.state.doorkeeper.check(account.id, old, address_of(request))
    hashed = accounts.hashed(new)
    with store.change(account.id, "change the password") as change:
        own = change.get(Account, account.id)
        accounts.save_account(
            change,
            own.id,
            role=own.role,
            level=own.level,
            active=own.active,
            password_hash=hashed,
        )
    return Done()


@router.post("/sign-out")
def sign_out(request: Request, store: Store) -> Response:
    accounts.close_session(store, request.cookies[cookie_name(request)])
    response = as_response(Done())
    response.delete_cookie(cookie_name(request))
    response.headers["clear-site-data"] = '"cache"'
    return response


@router.get("/accounts")
def list_accounts(store: Store, account: User) -> list[Account]:
    accounts.require(account, "approver")
    with store.read() as reader:
        return reader.where(Account)


@router.post("/accounts")
def save_account(store: Store, account: User, form: forms.AccountEdit) -> Created:
    accounts.require(account, "admin")
    hashed = accounts.hashed(form.password) if form.password else None
    action = f"set the account {form.name}"
    with store.change(account.id, f"{action} and its password" if hashed else action) as change:
        if form.new and change.find(Account, accounts.key_of(form.name)) is not None:
            raise ConflictError("There is already an account of that name.")
        key = accounts.save_account(
            change,
            form.name,
            role=form.role,
            level=form.level,
            active=form.active,
            password_hash=hashed,
        )
    return Created(key)


@router.get("/documents")
def list_documents(store: Store) -> list[registry.ListedDocument]:
    return registry.list_documents(store)


@router.post("/documents")
def add_document(
    store: Store,
    account: User,
    kind: Annotated[Literal["procedure", "rules"], Body()],
    name: Annotated[forms.Name, Body()],
    text: Annotated[str, Body()],
) -> Done:
    registry.add_document(store, account, kind, name, text)
    return Done()


@router.get("/models")
def list_models(store: Store) -> list[registry.ListedModel]:
    return registry.list_models(store)


@router.post("/model-files")
async def add_model(
    request: Request,
    store: Store,
    account: User,
    name: forms.Name,
    card: Size,
    graph: Size,
    weights: Size = 0,
) -> Created:
    """The body is the model's files one after another, of these sizes."""
    accounts.require(account, "approver")
    sizes: dict[str, int | None] = {
        CARD_FILE: card,
        GRAPH_FILE: graph,
        **({WEIGHTS_FILE: weights} if weights else {}),
    }
    async with received(request, store, sizes) as folder:
        return Created(
            await run_in_threadpool(registry.register_model, store, account.id, folder, name)
        )


@router.post("/models/{key}/decision")
def decide(
    store: Store,
    account: User,
    key: str,
    state: Annotated[Literal["approved", "rejected"], Body()],
    comment: Annotated[forms.Comment, Body()] = "",
) -> Done:
    registry.decide(store, account, key, state, comment)
    return Done()


@router.post("/models/{key}/use")
def use(store: Store, account: User, key: str, in_use: Annotated[bool, Body(embed=True)]) -> Done:
    registry.put_in_use(store, account, key, in_use)
    return Done()


@router.post("/models/{key}/qualification")
def qualify(store: Store, account: User, key: str, text: Annotated[str, Body(embed=True)]) -> Done:
    accounts.require(account, "approver")
    registry.attach_qualification(store, account.id, key, text)
    return Done()


@router.get("/training")
def get_training(work: Work) -> TrainingStatus:
    return work.trainings.status()


@router.post("/training")
def train(
    account: User,
    work: Work,
    modality: Annotated[str, Body()],
    minutes: Annotated[float, Body(le=10_000)],
) -> TrainingStatus:
    work.trainings.start(account, modality, minutes)
    return work.trainings.status()


@router.post("/training/cancel")
def cancel(account: User, work: Work) -> TrainingStatus:
    work.trainings.cancel(account)
    return work.trainings.status()


@router.get("/labels.zip")
def get_labels(store: Store, account: User, format: str, modality: str) -> Response:
    accounts.require(account, "approver")
    folder = tempfile.TemporaryDirectory(dir=make_folder(store.cache("outgoing")))
    export(
        store.root,
        out=Path(folder.name, "labels"),
        format=format,
        modality=modality,
        labels=LabelOptions(),
    )
    archive = shutil.make_archive(
        str(Path(folder.name, "labels")), "zip", Path(folder.name, "labels")
    )
    return FileResponse(
        archive, headers=download("labels.zip"), background=BackgroundTask(folder.cleanup)
    )


@router.get("/audits")
def list_audits(store: Store, account: User) -> list[audits.ListedAudit]:
    return audits.listing(store, account)


@router.post("/audits")
def start_audit(store: Store, account: User, form: forms.NewAudit) -> Created:
    return Created(audits.start(store, account, form))


@router.get("/audits/{key}")
def get_sitting(store: Store, account: User, key: str) -> audits.Sitting:
    return audits.sitting(store, account, key)


@router.get("/audits/{key}/cases/{number}/pictures/{method}")
def get_case_picture(store: Store, account: User, key: str, number: int, method: str) -> Response:
    return Response(
        audits.case_picture(store, account, key, number, method), media_type="image/png"
    )


@router.post("/audits/{key}/cases/{number}")
def answer(
    store: Store, account: User, key: str, number: int, given: forms.Questionnaire | forms.Calls
) -> Done:
    audits.answer(store, account, key, number, given)
    return Done()


@router.post("/audits/{key}/close")
def close(store: Store, account: User, key: str) -> Done:
    audits.close(store, account, key)
    return Done()


@router.get("/audits/{key}/results")
def get_results(
    store: Store, account: User, key: str
) -> audit_results.ExplanationResults | TrialResults:
    return audit_results.results(store, account, key)


@router.get("/audits/{key}/results.csv")
def get_table(store: Store, account: User, key: str) -> Response:
    rows = to_plain(audit_results.results(store, account, key).rows)
    with tempfile.TemporaryDirectory() as folder:
        write_csv(rows, list(rows[0]) if rows else [], path := Path(folder, "results.csv"))
        return Response(path.read_bytes(), media_type="text/csv", headers=download("results.csv"))
