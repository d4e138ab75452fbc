"""The routes of the queue and the viewer."""

import re
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Json

from weldlens.api.report import file_stem
from weldlens.reporting.report.render import as_html, as_pdf
from weldlens.review import forms, review, views
from weldlens.review.intake import take_in
from weldlens.review.weld_report import weld_report
from weldlens.web.replies import Account, Store, data, download
from weldlens.web.sign_in import address_of
from weldlens.web.uploads import received
from weldlens.workspace import queue
from weldlens.workspace.schema import welds

router = APIRouter()
_KEEP = {"cache-control": "private, max-age=3600"}
"""A shot's pixels never change."""


@router.get("/queue")
def list_welds(
    store: Store,
    account: Account,
    status: forms.Line = "open",
    job: forms.Line | None = None,
    text: forms.Line = "",
    page: Annotated[int, Query(ge=0, le=10**6)] = 0,
) -> Response:
    return data(views.queue_view(store, account, status=status, job=job, text=text, page=page))


@router.get("/welders")
def list_welders(store: Store) -> Response:
    with store.read() as reader:
        return data(queue.repair_rates(reader))


@router.post("/files")
async def upload(
    request: Request,
    store: Store,
    account: Account,
    name: Annotated[str, Query(max_length=1000)],
    weld: Annotated[Json[forms.Identity], Query()],
    settings: Annotated[Json[forms.Settings], Query()],
) -> Response:
    own = "scan" + "".join(re.findall(r"\.[A-Za-z0-9]{1,10}$", Path(name.replace("\0", "")).name))
    async with received(request, store, {own: None}) as folder:
        added = await run_in_threadpool(
            take_in, store, account["id"], folder / own, name, weld, settings
        )
    request.app.state.inspections.wanted.set()
    return data(added)


@router.get("/welds/{key}")
def get_weld(store: Store, account: Account, key: str) -> Response:
    return data(views.weld_view(store, account, key))


@router.post("/welds/{key}")
def save_weld(store: Store, account: Account, key: str, edit: forms.WeldEdit) -> Response:
    return data(review.save_weld(store, account, key, edit))


@router.post("/welds/{key}/sign")
def sign(
    request: Request, store: Store, account: Account, key: str, signing: forms.Signing
) -> Response:
    request.app.state.gate.check(account["id"], signing.password, address_of(request))
    return data(review.sign(store, account, key, signing))


@router.post("/welds/{key}/reopen")
def reopen(store: Store, account: Account, key: str, remark: forms.Remark) -> Response:
    return data(review.reopen(store, account, key, remark))


@router.post("/welds/{key}/repair")
def repair(store: Store, account: Account, key: str, edit: forms.Edit) -> Response:
    return data(review.start_repair(store, account, key, edit))


@router.get("/welds/{key}/report.{kind}")
def get_report(store: Store, account: Account, key: str, kind: str) -> Response:
    with store.read() as reader:
        views.refuse_if_blind(reader, account, key)
        document, stem = weld_report(store, reader, key)[0], file_stem(reader.get(welds, key))
    if kind == "html":
        return Response(as_html(document), media_type="text/html", headers=download(f"{stem}.html"))
    return Response(as_pdf(document), media_type="application/pdf", headers=download(f"{stem}.pdf"))


@router.get("/shots/{key}")
def get_shot(store: Store, account: Account, key: str) -> Response:
    return data(views.open_shot(store, account, key))


@router.post("/shots/{key}")
def save_shot(
    request: Request, store: Store, account: Account, key: str, edit: forms.ShotEdit
) -> Response:
    weld = review.save_shot(store, account, key, edit)
    request.app.state.inspections.wanted.set()
    return data(weld)


@router.post("/shots/{key}/marks")
def save_mark(store: Store, account: Account, key: str, edit: forms.MarkEdit) -> Response:
    return data(review.save_mark(store, account, key, edit))


@router.get("/shots/{key}/views.jpg")
def get_projections(store: Store, account: Account, key: str) -> Response:
    return Response(views.projections(store, account, key), media_type="image/jpeg")


@router.get("/shots/{key}/scans/{index}")
def get_scan(store: Store, key: str, index: int) -> Response:
    return data(views.picture_facts(store, key, index))


@router.get("/shots/{key}/scans/{index}/tiles/{level}/{row}/{column}")
def get_tile(store: Store, key: str, index: int, level: int, row: int, column: int) -> Response:
    return Response(
        views.tile(store, key, index, level, row, column),
        media_type="application/octet-stream",
        headers=_KEEP,
    )


@router.get("/shots/{key}/scans/{index}/traces/{column}")
def get_trace(store: Store, key: str, index: int, column: int) -> Response:
    return Response(
        views.trace(store, key, index, column), media_type="application/octet-stream", headers=_KEEP
    )


@router.get("/shots/{key}/scans/{index}/section.svg")
def get_section(store: Store, account: Account, key: str, index: int) -> Response:
    return Response(views.cross_section(store, account, key, index), media_type="image/svg+xml")


@router.get("/marks/{key}/explanations/{method}")
def get_explanation(store: Store, account: Account, key: str, method: str) -> Response:
    picture, box = views.explanation(store, account, key, method)
    return Response(picture, media_type="image/png", headers={"x-box": ",".join(map(str, box))})
