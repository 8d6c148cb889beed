"""A scripted OpenAI-compatible chat server, and a diligent researcher to play on it."""

import json
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rivalbrief.domain.scope import digest
from rivalbrief.text.sentences import sentence_spans
from tests.support.servers import Request, Response, Server

ROLES = {"Findings": "analyst", "Plan": "planner", "EditorReply": "editor", "Points": "answerer"}
ROLES |= {
    "FindingsAndAnswers": "analyst",
    "Headings": "recap",
    "Tactics": "battlecard",
    "LikelyRivals": "scout",
    "PriceList": "prices",
    "FoundCells": "comparer",
}
WRITERS = {"top": "editor", "points": "answerer", "how_to_win": "battlecard", "cells": "comparer"}
"""The agent's roles, by an argument of their `finish`."""
TYPES = {
    "acqui": "acquisition",
    "series": "funding",
    "price": "pricing",
    "launch": "product",
    "partner": "partnership",
}
PATH = re.compile(r"/retrieved/\w+\.md")


@dataclass
class Call:
    """One request, as the model sees it."""

    body: dict[str, Any]
    started: float = 0.0
    ended: float = 0.0

    @property
    def tools(self) -> list[str]:
        return [tool["function"]["name"] for tool in self.body.get("tools", [])]

    @property
    def schema(self) -> str:
        """The name of the typed reply that is asked for, if one is."""
        if shape := self.body.get("response_format"):
            return str(shape["json_schema"]["name"])
        return self.tools[0] if self.body.get("tool_choice") == "required" else ""

    @property
    def role(self) -> str:
        if self.schema:
            return ROLES.get(self.schema, "judge")
        tools = {tool["function"]["name"]: tool["function"] for tool in self.body.get("tools", [])}
        result = tools["finish"]["parameters"]["properties"] if "finish" in tools else ()
        return next((role for argument, role in WRITERS.items() if argument in result), "main")

    def texts(self, *roles: str) -> list[str]:
        contents = [
            message.get("content") or "" for message in self.body["messages"] if message["role"] in roles
        ]
        return [
            content if isinstance(content, str) else "".join(part["text"] for part in content)
            for content in contents
        ]

    @property
    def question(self) -> str:
        return self.texts("user")[0]

    @property
    def results(self) -> list[str]:
        return self.texts("tool")

    @property
    def competitor(self) -> str:
        found = re.search(r"^Comp(?:any|etitor): (.+?)(?: \(also|: |$)", self.question, re.MULTILINE)
        return found[1] if found else ""

    @property
    def made(self) -> list[tuple[str, dict[str, Any]]]:
        """The tool calls of earlier turns."""
        calls = [
            call["function"] for message in self.body["messages"] for call in message.get("tool_calls") or []
        ]
        return [(call["name"], json.loads(call["arguments"])) for call in calls]

    @property
    def turn(self) -> int:
        return len(self.texts("assistant"))

    @property
    def unsent(self) -> list[str]:
        """Listed files that have gone to no analyst yet."""
        listed = dict.fromkeys(PATH.findall("\n".join(self.texts("user", "tool"))))
        return [path for path in listed if path not in json.dumps(self.made)]

    def cite(self, words: str) -> str:
        """The id of the finding or the earlier story whose line holds these words."""
        lines = "\n".join(self.texts("user", "tool")).splitlines()
        return next(line[1 : line.index("]")] for line in lines if line.startswith("[") and words in line)

    @property
    def moves(self) -> dict[int, str]:
        """The headlines that the editor is shown, or that its analysts found, by number."""
        shown = "\n".join([self.question, *self.results])
        found = re.findall(r"^(\d+)\. .+? \(tier .+?\): (.+)$", shown, re.MULTILINE)
        return {int(number): headline for number, headline in found}

    def move(self, words: str) -> int:
        return next(number for number, headline in self.moves.items() if words in headline)

    def number(self, words: str) -> int:
        """The number of the last passage, note or row shown that holds these words."""
        lines = "\n".join([self.question, *self.results]).splitlines()
        numbered = (re.match(r" *(\d+)[.|]", line) for line in reversed(lines) if words in line)
        return next(int(found[1]) for found in numbered if found)

    @property
    def size(self) -> int:
        """Characters of message text, tool-call arguments and tool schemas."""
        text = sum(map(len, self.texts("system", "user", "assistant", "tool")))
        arguments = sum(len(json.dumps(arguments)) for _, arguments in self.made)
        return (
            text
            + arguments
            + sum(len(json.dumps(tool, separators=(",", ":"))) for tool in self.body.get("tools", []))
        )


Script = Callable[[Call], Any]
"""Returns text, a list of (tool, arguments), a dict as a typed reply or a result, or a raw `Response`."""


class ModelServer(Server):
    """Plays the given scripts by role, and the diligent researcher in every other role."""

    def __init__(self, latency: float = 0.0, **scripts: Script) -> None:
        super().__init__(self._answer)
        self.scripts: dict[str, Script] = DILIGENT | scripts
        self.latency = latency
        self.calls: list[Call] = []
        self.peak = 0
        self._busy = 0
        self._lock = threading.Lock()

    def of(self, role: str) -> list[Call]:
        return [call for call in self.calls if call.role == role]

    def _answer(self, request: Request) -> Response:
        call = Call(request.json, time.monotonic())
        with self._lock:
            self.calls.append(call)
            self._busy += 1
            self.peak = max(self.peak, self._busy)
        try:
            answer = self.scripts[call.role](call)
            time.sleep(max(0.0, call.started + self.latency - time.monotonic()))
            return answer if isinstance(answer, Response) else Response(completion(call, answer))
        finally:
            call.ended = time.monotonic()
            with self._lock:
                self._busy -= 1


def completion(call: Call, answer: Any, finish: str = "stop") -> dict[str, Any]:
    if isinstance(answer, dict):
        answer = [(call.schema or "finish", answer)] if call.tools else json.dumps(answer)
    message: dict[str, Any] = {"role": "assistant", "content": answer if isinstance(answer, str) else None}
    if isinstance(answer, list):
        message["tool_calls"] = [
            {
                "id": f"call_{digest(call.question, call.turn, place)}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(arguments)},
            }
            for place, (name, arguments) in enumerate(answer)
        ]
    tokens = call.size // 4, len(json.dumps(answer)) // 4
    return {
        "id": "scripted",
        "object": "chat.completion",
        "created": 0,
        "model": call.body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": tokens[0], "completion_tokens": tokens[1], "total_tokens": sum(tokens)},
    }


def tasks(paths: list[str], analyst: str = "chunk-analyst") -> list[tuple[str, dict[str, Any]]]:
    return [("task", {"description": path, "subagent_type": analyst}) for path in paths]


def finish(**result: Any) -> list[tuple[str, dict[str, Any]]]:
    return [("finish", result)]


def main_agent(call: Call) -> Any:
    """One step a turn: grep the notes, read the figures, search, send each result to an analyst."""
    steps = [
        ("grep", {"pattern": call.competitor, "path": "/notes"}),
        ("market_rows", {}),
        ("search_news", {"query": f"{call.competitor} news"}),
    ]
    steps = [step for step in steps if step[0] in call.tools]
    return [steps[call.turn]] if call.turn < len(steps) else tasks(call.unsent) or finish()


def finding(quote: str, **changes: str) -> dict[str, str]:
    kind = next((kind for word, kind in TYPES.items() if word in quote.casefold()), "other")
    return {"quote": quote, "headline": quote, "type": kind, "stage": "announced"} | changes


def analyst(call: Call) -> Any:
    """Reports the first sentence of the text that names the company."""
    _, title, text = call.question.split("\n\n", 2)
    sentences = [text[start:end] for start, end in sentence_spans(text)] + [title]
    name = call.competitor.split()[0].casefold()
    quote = next(
        (sentence for sentence in sentences if name in sentence.casefold() and len(sentence) > 30), None
    )
    return {"findings": [finding(quote)] if quote else []}


def editor(call: Call) -> Any:
    """Keeps code's order, and sums up the week in its first three headlines."""
    moves = list(call.moves.items())
    summary = [{"text": headline, "moves": [number]} for number, headline in moves[:3]]
    return {"top": [number for number, _ in moves[:5]], "summary": summary, "readings": []}


def looking_editor(call: Call) -> Any:
    """Greps, pages and searches on the first two moves' rivals, has the results read, and then edits."""
    if not call.turn and not call.schema:
        rivals = dict.fromkeys(re.findall(r"^\d+\. (.+?) \(tier ", call.question, re.MULTILINE)[:2])
        steps = [
            step
            for rival in rivals
            for step in (
                ("grep", {"pattern": rival, "path": "/notes"}),
                ("market_rows", {"competitor": rival}),
                ("search_news", {"competitor": rival, "query": "price terms"}),
            )
        ]
        return [step for step in steps if step[0] in call.tools]
    return tasks(call.unsent) or editor(call)


def judge(call: Call) -> Any:
    """Agrees with every claim, so that only code stands between a false one and the brief."""
    return {"supported": [True] * len(re.findall(r"^\d+\.", call.question, re.MULTILINE))}


DILIGENT: dict[str, Script] = {
    "main": main_agent,
    "analyst": analyst,
    "judge": judge,
    "prices": lambda call: {"prices": []},  # which keeps the fitted reader's rows
    "planner": lambda call: {"steps": []},
    "editor": editor,
    "answerer": lambda call: {"points": []},
    "scout": lambda call: {"rivals": list(map(int, re.findall(r"^(\d+)\. ", call.question, re.MULTILINE)))},
    "comparer": lambda call: {"cells": []},
    "recap": lambda call: {"headings": []},
    "battlecard": lambda call: {"how_to_win": [], "objections": [], "questions": []},
}
