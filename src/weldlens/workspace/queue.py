"""Questions about many welds at once."""

from collections.abc import Collection

from sqlalchemy import case, func, or_, select

from weldlens.workspace.ledger import Reader, Row
from weldlens.workspace.schema import events, shots, welds

PAGE = 100


def queue(
    reader: Reader,
    *,
    status: str = "open",
    job: str | None = None,
    text: str = "",
    page: int = 0,
    hidden: Collection[str] = (),
) -> Row:
    """Worst first. `status` is `open`, `all`, `flagged`, `specimens`, a weld's status or a disposition."""
    wanted = {
        "open": welds.c.open.is_(True),
        "flagged": welds.c.flag.is_not(None),
        "all": welds.c.id.is_not(None),
        "specimens": welds.c.id.is_not(None),
    }
    tests = [wanted.get(status, or_(welds.c.status == status, welds.c.disposition == status))]
    tests.append(welds.c.specimen.is_(status == "specimens"))
    tests += [welds.c.job == job] * (job is not None)
    tests += [welds.c.id.not_in(hidden)] * bool(hidden)
    if text:
        tests.append(
            or_(
                *(
                    k.icontains(text, autoescape=True)
                    for k in (welds.c.job, welds.c.name, welds.c.welder, welds.c.procedure)
                )
            )
        )
    order = welds.c.severity.desc(), welds.c.job, welds.c.name
    # Sorting narrow rows and then fetching a page of them is quicker than sorting whole ones.
    chosen = select(welds.c.id).where(*tests).order_by(*order).limit(PAGE).offset(page * PAGE)
    return {
        "welds": reader.rows(select(welds).where(welds.c.id.in_(chosen)).order_by(*order)),
        "total": reader.connection.scalar(select(func.count()).where(*tests)),
        "page_size": PAGE,
        "jobs": list(
            reader.connection.scalars(
                select(welds.c.job).distinct().order_by(welds.c.job).limit(2000)
            )
        ),
        "waiting": reader.connection.scalar(select(func.count()).where(shots.c.state == "waiting")),
    }


def repair_rates(reader: Reader) -> list[Row]:
    """Of each welder's signed first welds; a repair is not a new weld."""
    rejected = func.sum(case((welds.c.disposition == "reject", 1), else_=0))
    query = select(welds.c.welder, func.count().label("signed"), rejected.label("rejected"))
    query = query.where(
        welds.c.disposition.is_not(None), welds.c.replaces.is_(None), welds.c.specimen.is_(False)
    )
    rows = [
        k | {"rate": k["rejected"] / k["signed"]}
        for k in reader.rows(query.group_by(welds.c.welder))
    ]
    return sorted(rows, key=lambda row: (-row["rate"], row["welder"]))


def history(reader: Reader, subject: str, most: int = 200) -> list[Row]:
    """Newest first."""
    columns = (events.c[name] for name in ("number", "at", "actor", "action", "hash"))
    return reader.rows(
        select(*columns)
        .where(events.c.subject == subject)
        .order_by(events.c.number.desc())
        .limit(most)
    )
