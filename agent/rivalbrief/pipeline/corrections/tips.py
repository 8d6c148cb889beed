"""Decides which weekly brief holds which tips from the field, so that readers are told of each tip once.

A brief's record keeps its tips. A tip that no record holds is new. So is one that a draft took in after it
was written, unless that draft is sent: a forgotten draft would otherwise swallow the next week's tips.
"""

from datetime import date

from rivalbrief.domain.report import Tip
from rivalbrief.report.formatting import count
from rivalbrief.report.outbox import read_ledger
from rivalbrief.store.briefs import BriefRecords, Unpublished
from rivalbrief.store.corrections import corrections_lock
from rivalbrief.store.tips import read_tips
from rivalbrief.workspace.folder import Workspace


def take_in_tips(workspace: Workspace) -> None:
    """Give the newest brief, if it is a draft, the tips that arrived since it was written."""
    records = BriefRecords(workspace)
    if not (drafts := records.drafts()) or not records.has(as_of := max(drafts)):
        return
    if (tips := tips_for(workspace, as_of, is_draft=True)) != records.tips(as_of):
        with corrections_lock(workspace.state):
            if as_of in records.drafts():  # it may have been sent meanwhile
                records.mark_unpublished(as_of, Unpublished(moves=[], urls=[], reconsidered=[]))
                records.keep_tips(as_of, tips)


def unseen_tip_warnings(workspace: Workspace, as_of: date) -> list[str]:
    """Return a warning if a brief that is about to be sent lacks tips that have arrived."""
    waiting = set(tips_for(workspace, as_of, is_draft=False)) - set(BriefRecords(workspace).tips(as_of))
    return [f"The next brief will have {count(len(waiting), 'tip')} that came too late."] if waiting else []


def tips_for(workspace: Workspace, as_of: date, is_draft: bool) -> tuple[Tip, ...]:
    """Return the tips that belong in a weekly brief: those that it has, and those that no brief has had.

    Only the newest brief takes new ones, and only until somebody is sent it, since they would never be told.
    A draft follows the folder, so deleting a tip's file takes it out.
    """
    records = BriefRecords(workspace)
    own, dates = records.tips(as_of), records.dates()
    current, _ = read_tips(workspace)  # a run gets the warnings with its notes
    if not (own or current) or as_of < max(dates, default=as_of) or str(as_of) in read_ledger(workspace).news:
        return own
    told = {tip.id for day in dates if day != as_of for tip in _told_tips(records, day)}
    paths = {tip.path for tip in current}
    kept = [] if is_draft else [tip for tip in own if tip.path not in paths]
    return tuple({tip.id: tip for tip in (*kept, *current) if tip.id not in told}.values())


def _told_tips(records: BriefRecords, as_of: date) -> tuple[Tip, ...]:
    """Return the tips that a brief has used up: all of its own or, of a draft, those it was written with."""
    tips = records.tips(as_of)
    return records.tips_when_written(as_of) if tips and as_of in records.drafts() else tips
