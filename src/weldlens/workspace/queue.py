"""Questions about many welds at once."""

from collections.abc import Collection

from msgspec import Struct
from sqlalchemy import ColumnElement, case, func, or_, select

from weldlens.workspace.ledger import Reader
from weldlens.workspace.rows import Weld
from weldlens.workspace.schema import events, models, shots, welds

PAGE = 100
_MOST_JOBS = 2000


class QueueFilter(Struct, frozen=True):
    status: str = "open"
    """`open`, `all`, `flagged`, `specimens`, a weld's status or a disposition."""
    job: str | None = None
    text: str = ""
    page: int = 0


class QueuePage(Struct, frozen=True):
    welds: list[Weld]
    total: int
    page_size: int
    jobs: list[str]
    waiting: int
    """How many shots are still to be inspected."""
    approved: list[str]
    """The keys of the approved models."""


class RepairRate(Struct, frozen=True):
    welder: str
    signed: int
    rejected: int
    rate: float


class PastEvent(Struct, frozen=True):
    number: int
    at: str
    actor: str
    action: str
    hash: str


def queue(reader: Reader, wanted: QueueFilter, hidden: Collection[str] = ()) -> QueuePage:
    """One page of the welds, worst first, without those whose keys are `hidden`."""
    conditions = _conditions(wanted)
    if hidden:
        conditions.append(welds.c.id.not_in(hidden))
    order = welds.c.severity.desc(), welds.c.job, welds.c.name
    # Sorting narrow rows and then fetching a page of them is quicker than sorting whole ones.
    keys = select(welds.c.id).where(*conditions).order_by(*order)
    page = keys.limit(PAGE).offset(wanted.page * PAGE)
    jobs = select(welds.c.job).distinct().order_by(welds.c.job).limit(_MOST_JOBS)
    database = reader.connection
    return QueuePage(
        welds=reader.fetch(Weld, select(welds).where(welds.c.id.in_(page)).order_by(*order)),
        total=database.scalar(select(func.count()).where(*conditions)) or 0,
        page_size=PAGE,
        jobs=list(database.scalars(jobs)),
        waiting=database.scalar(select(func.count()).where(shots.c.state == "waiting")) or 0,
        approved=list(database.scalars(select(models.c.id).where(models.c.state == "approved"))),
    )


def _conditions(wanted: QueueFilter) -> list[ColumnElement[bool]]:
    status = wanted.status
    conditions: list[ColumnElement[bool]] = [welds.c.specimen.is_(status == "specimens")]
    if status == "open":
        conditions.append(welds.c.open.is_(True))
    elif status == "flagged":
        conditions.append(welds.c.flag.is_not(None))
    elif status not in ("all", "specimens"):
        conditions.append(or_(welds.c.status == status, welds.c.disposition == status))
    if wanted.job is not None:
        conditions.append(welds.c.job == wanted.job)
    if wanted.text:
        searched = welds.c.job, welds.c.name, welds.c.welder, welds.c.procedure
        conditions.append(
            or_(*(column.icontains(wanted.text, autoescape=True) for column in searched))
        )
    return conditions


def repair_rates(reader: Reader) -> list[RepairRate]:
    """Of each welder's signed first welds, worst first. A repair is not a new weld."""
    is_rejected = case((welds.c.disposition == "reject", 1), else_=0)
    query = select(welds.c.welder, func.count(), func.sum(is_rejected)).where(
        welds.c.disposition.is_not(None), welds.c.replaces.is_(None), welds.c.specimen.is_(False)
    )
    rates = [
        RepairRate(welder, signed, rejected, rejected / signed)
        for welder, signed, rejected in reader.connection.execute(query.group_by(welds.c.welder))
    ]
    return sorted(rates, key=lambda row: (-row.rate, row.welder))


def history(reader: Reader, subject: str, most: int = 200) -> list[PastEvent]:
    """Newest first."""
    query = select(*(events.c[name] for name in PastEvent.__struct_fields__))
    query = query.where(events.c.subject == subject).order_by(events.c.number.desc()).limit(most)
    return reader.fetch(PastEvent, query)
