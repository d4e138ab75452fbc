"""The routes of the queue and the viewer."""

import re
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Json, RootModel

from weldlens.reporting.report.render import as_html, as_pdf
from weldlens.review import forms, pictures, review, views
from weldlens.review.intake import TakenIn, take_in
from weldlens.review.sweep_facts import SweepFacts
from weldlens.review.weld_report import file_stem, weld_report
from weldlens.web.replies import Store, TypedRoute, User, Work, download
from weldlens.web.sign_in import address_of
from weldlens.web.uploads import received
from weldlens.workspace import queue
from weldlens.workspace.queue import QueueFilter, QueuePage, RepairRate
from weldlens.workspace.rows import ShotSettings, Weld

router = APIRouter(route_class=TypedRoute)
_KEEP = {"cache-control": "private, max-age=3600"}
"""A shot's pixels never change."""


@router.get("/queue")
def list_welds(
    store: Store,
    account: User,
    status: forms.Line = "open",
    job: forms.Line | None = None,
    text: forms.Line = "",
    page: Annotated[int, Query(ge=0, le=10**6)] = 0,
) -> QueuePage:
    return views.queue_view(store, account, QueueFilter(status, job, text, page))


@router.get("/welders")
def list_welders(store: Store) -> list[RepairRate]:
    with store.read() as reader:
        return queue.repair_rates(reader)


@router.post("/files")
async def upload(
    request: Request,
    store: Store,
    account: User,
    work: Work,
    name: Annotated[str, Query(max_length=1000)],
    weld: Annotated[Json[forms.Identity], Query()],
    settings: Annotated[Json[RootModel[ShotSettings]], Query()],
) -> TakenIn:
    own = "scan" + "".join(re.findall(r"\.[A-Za-z0-9]{1,10}$", Path(name.replace("\0", "")).name))
    async with received(request, store, {own: None}) as folder:
        added = await run_in_threadpool(
            take_in, store, account.id, folder / own, name, weld, settings.root
        )
    work.inspect_soon()
    return added


@router.get("/welds/{key}")
def get_weld(store: Store, account: User, key: str) -> views.WeldRecord:
    return views.weld_view(store, account, key)


@router.post("/welds/{key}")
def save_weld(store: Store, account: User, key: str, edit: forms.WeldEdit) -> Weld:
    return review.save_weld(store, account, key, edit)


@router.post("/welds/{key}/sign")
def sign(request: Request, store: Store, account: User, key: str, signing: forms.Signing) -> Weld:
    request.app.state.doorkeeper.check(account.id, signing.password, address_of(request))
    return review.sign(store, account, key, signing)


@router.post("/welds/{key}/reopen")
def reopen(store: Store, account: User, key: str, remark: forms.Remark) -> Weld:
    return review.reopen(store, account, key, remark)


@router.post("/welds/{key}/repair")
def repair(store: Store, account: User, key: str, edit: forms.Edit) -> Weld:
    return review.start_repair(store, account, key, edit)


@router.get("/welds/{key}/report.{kind}")
def get_report(store: Store, account: User, key: str, kind: str) -> Response:
    with store.read() as reader:
        views.refuse_if_blind(reader, account, key)
        weld = reader.get(Weld, key)
        document, stem = weld_report(store, reader, weld)[0], file_stem(weld)
    if kind == "html":
        return Response(as_html(document), media_type="text/html", headers=download(f"{stem}.html"))
    return Response(as_pdf(document), media_type="application/pdf", headers=download(f"{stem}.pdf"))


@router.get("/shots/{key}")
def get_shot(store: Store, account: User, key: str) -> views.OpenedShot:
    return views.open_shot(store, account, key)


@router.post("/shots/{key}")
def save_shot(store: Store, account: User, work: Work, key: str, edit: forms.ShotEdit) -> Weld:
    weld = review.save_shot(store, account, key, edit)
    work.inspect_soon()
    return weld


@router.post("/shots/{key}/marks")
def save_mark(store: Store, account: User, key: str, edit: forms.MarkEdit) -> review.SavedMark:
    return review.save_mark(store, account, key, edit)


@router.get("/shots/{key}/scans/{index}/views.jpg")
def get_overview(store: Store, account: User, key: str, index: int) -> Response:
    return Response(pictures.overview(store, account, key, index), media_type="image/jpeg")


@router.get("/shots/{key}/scans/{index}")
def get_scan(store: Store, key: str, index: int) -> pictures.PictureFacts | SweepFacts:
    return pictures.picture_facts(store, key, index)


@router.get("/shots/{key}/scans/{index}/tiles/{level}/{row}/{column}")
def get_tile(store: Store, key: str, index: int, level: int, row: int, column: int) -> Response:
    return Response(
        pictures.tile(store, key, index, level, row, column),
        media_type="application/octet-stream",
        headers=_KEEP,
    )


@router.get("/shots/{key}/scans/{index}/section.svg")
def get_section(store: Store, account: User, key: str, index: int) -> Response:
    return Response(
        pictures.section_drawing(store, account, key, index), media_type="image/svg+xml"
    )


@router.get("/marks/{key}/explanations/{method}")
def get_explanation(store: Store, account: User, key: str, method: str) -> Response:
    picture, box = pictures.explanation(store, account, key, method)
    return Response(picture, media_type="image/png", headers={"x-box": ",".join(map(str, box))})
