"""The routes of accounts, models, audits and training."""

import shutil
import tempfile
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from weldlens.api.export import export
from weldlens.core.card import CARD_FILE, GRAPH_FILE, WEIGHTS_FILE
from weldlens.core.files import make_folder
from weldlens.explainers.registry import explainer_names
from weldlens.formats.tables import write_csv
from weldlens.review import audit_results, audits, forms, registry
from weldlens.web.guard import cookie_name
from weldlens.web.replies import Account, Store, data, download
from weldlens.web.sign_in import address_of
from weldlens.web.uploads import received
from weldlens.workspace import accounts, schema
from weldlens.workspace.ledger import ConflictError

router = APIRouter()
Password = Annotated[str, Body(embed=True, max_length=1000)]
Size = Annotated[int, Query(ge=0)]


@router.get("/me")
def get_me(store: Store, account: Account) -> Response:
    explainers = [name for name in explainer_names() if name != "probability"]
    return data(account | {"workspace": store.root.resolve().name, "explainers": explainers})


@router.post("/me/password")
def set_password(
    request: Request, store: Store, account: Account, old: Password, new: Password
) -> Response:
    request.app.state.gate.check(account["id"], old, address_of(request))
    hashed = accounts.hashed(new)
    with store.change(account["id"], "change the password") as change:
        own = change.get(schema.accounts, account["id"])
        accounts.save_account(
            change,
            own["id"],
            role=own["role"],
            level=own["level"],
            active=own["active"],
            password_hash=hashed,
        )
    return data({})


@router.post("/sign-out")
def sign_out(request: Request, store: Store) -> Response:
    accounts.close_session(store, request.cookies[cookie_name(request)])
    response = data({})
    response.delete_cookie(cookie_name(request))
    response.headers["clear-site-data"] = '"cache"'
    return response


@router.get("/accounts")
def list_accounts(store: Store, account: Account) -> Response:
    accounts.require(account, "approver")
    with store.read() as reader:
        return data(reader.where(schema.accounts))


@router.post("/accounts")
def save_account(store: Store, account: Account, form: forms.Account) -> Response:
    accounts.require(account, "admin")
    hashed = accounts.hashed(form.password) if form.password else None
    with store.change(
        account["id"], f"set the account {form.name}{' and its password' * bool(hashed)}"
    ) as change:
        if form.new and change.find(schema.accounts, accounts.key_of(form.name)):
            raise ConflictError("There is already an account of that name.")
        key = accounts.save_account(
            change,
            form.name,
            role=form.role,
            level=form.level,
            active=form.active,
            password_hash=hashed,
        )
    return data({"id": key})


@router.get("/documents")
def list_documents(store: Store) -> Response:
    return data(registry.list_documents(store))


@router.post("/documents")
def add_document(
    store: Store,
    account: Account,
    kind: Annotated[str, Body()],
    name: Annotated[forms.Name, Body()],
    text: Annotated[str, Body()],
) -> Response:
    registry.add_document(store, account, kind, name, text)
    return data({})


@router.get("/models")
def list_models(store: Store) -> Response:
    return data(registry.list_models(store))


@router.post("/model-files")
async def add_model(
    request: Request,
    store: Store,
    account: Account,
    name: forms.Name,
    card: Size,
    graph: Size,
    weights: Size = 0,
) -> Response:
    """The body is the model's files one after another, of these sizes."""
    accounts.require(account, "approver")
    sizes: dict[str, int | None] = {
        CARD_FILE: card,
        GRAPH_FILE: graph,
        **({WEIGHTS_FILE: weights} if weights else {}),
    }
    async with received(request, store, sizes) as folder:
        return data(
            {
                "id": await run_in_threadpool(
                    registry.register_model, store, account["id"], folder, name
                )
            }
        )


@router.post("/models/{key}/decision")
def decide(
    store: Store,
    account: Account,
    key: str,
    state: Annotated[str, Body()],
    comment: Annotated[forms.Comment, Body()] = "",
) -> Response:
    registry.decide(store, account, key, state, comment)
    return data({})


@router.post("/models/{key}/use")
def use(
    store: Store, account: Account, key: str, in_use: Annotated[bool, Body(embed=True)]
) -> Response:
    registry.put_in_use(store, account, key, in_use)
    return data({})


@router.post("/models/{key}/qualification")
def qualify(
    store: Store, account: Account, key: str, text: Annotated[str, Body(embed=True)]
) -> Response:
    accounts.require(account, "approver")
    registry.attach_qualification(store, account["id"], key, text)
    return data({})


@router.get("/training")
def get_training(request: Request) -> Response:
    return data(request.app.state.training.status())


@router.post("/training")
def train(
    request: Request,
    account: Account,
    modality: Annotated[str, Body()],
    minutes: Annotated[float, Body(le=10_000)],
) -> Response:
    request.app.state.training.start(account, modality, minutes)
    return get_training(request)


@router.post("/training/cancel")
def cancel(request: Request, account: Account) -> Response:
    accounts.require(account, "approver")
    request.app.state.training.cancel()
    return get_training(request)


@router.get("/labels.zip")
def get_labels(store: Store, account: Account, format: str, modality: str) -> Response:
    accounts.require(account, "approver")
    folder = tempfile.TemporaryDirectory(dir=make_folder(store.cache("outgoing")))
    export(store.root, out=Path(folder.name, "labels"), format=format, modality=modality)
    archive = shutil.make_archive(
        str(Path(folder.name, "labels")), "zip", Path(folder.name, "labels")
    )
    return FileResponse(
        archive, headers=download("labels.zip"), background=BackgroundTask(folder.cleanup)
    )


@router.get("/audits")
def list_audits(store: Store, account: Account) -> Response:
    return data(audits.listing(store, account))


@router.post("/audits")
def start_audit(store: Store, account: Account, form: forms.NewAudit) -> Response:
    return data({"id": audits.start(store, account, form)})


@router.get("/audits/{key}")
def get_sitting(store: Store, account: Account, key: str) -> Response:
    return data(audits.sitting(store, account, key))


@router.get("/audits/{key}/cases/{number}/pictures/{method}")
def get_case_picture(
    store: Store, account: Account, key: str, number: int, method: str
) -> Response:
    return Response(
        audits.case_picture(store, account, key, number, method), media_type="image/png"
    )


@router.post("/audits/{key}/cases/{number}")
def answer(
    store: Store, account: Account, key: str, number: int, given: forms.Questionnaire | forms.Calls
) -> Response:
    audits.answer(store, account, key, number, given)
    return data({})


@router.post("/audits/{key}/close")
def close(store: Store, account: Account, key: str) -> Response:
    audits.close(store, account, key)
    return data({})


@router.get("/audits/{key}/results")
def get_results(store: Store, account: Account, key: str) -> Response:
    return data(audit_results.results(store, account, key))


@router.get("/audits/{key}/results.csv")
def get_table(store: Store, account: Account, key: str) -> Response:
    rows = audit_results.results(store, account, key)["rows"]
    with tempfile.TemporaryDirectory() as folder:
        write_csv(rows, list(rows[0]) if rows else [], path := Path(folder, "results.csv"))
        return Response(path.read_bytes(), media_type="text/csv", headers=download("results.csv"))
