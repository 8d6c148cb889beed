"""Counts what a run spends, holds it to its budgets, and keeps the trace."""

import threading
import time
from collections import Counter, defaultdict

from rivalbrief.domain.errors import BudgetError
from rivalbrief.domain.report import Usage
from rivalbrief.domain.state import ModelCall, Retrieval, Step
from rivalbrief.workspace.settings.research import Budget, LimitSettings


class Limit:
    """One budget's caps, and what has been spent against them."""

    def __init__(self, name: str, budget: Budget) -> None:
        self.name = name
        self.caps = budget.model_dump(exclude_none=True)
        self.spent: Counter[str] = Counter()
        self.started = time.monotonic()

    @property
    def seconds_left(self) -> float:
        """The time until the cap on minutes, or infinity without one."""
        return max(0.0, self.started + 60 * float(self.caps.get("minutes", "inf")) - time.monotonic())

    def check(self, amounts: dict[str, float]) -> None:
        """Raise `BudgetError` if time is up, or if spending these amounts would pass a cap."""
        wanted = {"minutes": (time.monotonic() - self.started) / 60}
        wanted |= {unit: self.spent[unit] + amount for unit, amount in amounts.items()}
        for unit, total in wanted.items():
            if total > self.caps.get(unit, total):
                raise BudgetError(f"stopped at the cap limits.{self.name}.{unit} = {self.caps[unit]:g}")


class RunBudget:
    """The whole run's spending and limits, shared by every competitor's budget."""

    def __init__(self, limits: LimitSettings) -> None:
        self.limits = limits
        self.limit = Limit("run", limits.run)
        self.lock = threading.Lock()
        self.closed = threading.Event()
        self.stopped = ""
        """Why nothing more may be paid for, if that is so."""
        self.spent_on: dict[str, Counter[str]] = defaultdict(Counter)
        """What each competitor has cost, over all the budgets that were opened for it."""
        self._competitors: list[CompetitorBudget] = []

    def for_competitor(self, competitor: str) -> "CompetitorBudget":
        """Open one competitor's budget or, under an empty name, one for the brief as a whole."""
        budget = CompetitorBudget(self, competitor)
        self._competitors.append(budget)
        return budget

    @property
    def trace(self) -> list[Step]:
        """Every step of the run, grouped by competitor."""
        budgets = sorted(self._competitors, key=lambda budget: budget.competitor)
        return [step for budget in budgets for step in budget.steps]

    def usage(self) -> Usage:
        """Total the run's model calls, tokens, cost, searches and time."""
        trace = self.trace
        calls = [step for step in trace if isinstance(step, ModelCall)]
        paid = [call for call in calls if not call.cached]
        priced = all(call.cost is not None for call in paid if call.input_tokens)
        return Usage(
            model_calls=len(paid),
            cached_calls=len(calls) - len(paid),
            input_tokens=sum(call.input_tokens for call in paid),
            output_tokens=sum(call.output_tokens for call in paid),
            cost=round(sum(call.cost or 0 for call in paid), 6) if priced else None,
            searches=sum(isinstance(step, Retrieval) and not step.cached for step in trace),
            search_credits=self.limit.spent["search_credits"],
            seconds=round(time.monotonic() - self.limit.started, 1),
        )


class CompetitorBudget:
    """One competitor's spending and trace. Its subagents and checks all draw on it."""

    def __init__(self, run: RunBudget, competitor: str) -> None:
        self.competitor = competitor
        self.steps: list[Step] = []
        self._run = run
        own = Limit("competitor", run.limits.competitor if competitor else Budget())
        own.spent = run.spent_on[competitor]
        self._limits = [run.limit, own]

    def reserve(self, **amounts: float) -> None:
        """Set aside what a request is expected to cost, or raise `BudgetError` if a cap forbids it."""
        with self._run.lock:
            if self._run.closed.is_set():
                raise BudgetError("the run was interrupted")
            if amounts and self._run.stopped:
                raise BudgetError(self._run.stopped)
            for limit in self._limits:
                limit.check(amounts)
            for limit in self._limits:
                limit.spent.update(amounts)

    def stop(self, reason: str) -> None:
        """End the whole run's spending. Free sources are still read."""
        self._run.stopped = self._run.stopped or reason

    def wait(self, seconds: float) -> None:
        """Pause before another try, but not past a cap on time or an interruption."""
        self._run.closed.wait(min(seconds, *(limit.seconds_left for limit in self._limits)))

    def settle(self, **differences: float) -> None:
        """Correct a reservation by what the request really cost."""
        with self._run.lock:
            for limit in self._limits:
                limit.spent.update(differences)
