"""A scripted Tavily on loopback, for the real client."""

from datetime import UTC, date, datetime, time
from email.utils import format_datetime

from tests.support.servers import Response, Server

KEY = "tvly-scripted-key"


def result(url: str, title: str, text: str, published: date | str | None) -> dict:
    """One search result, in Tavily's shape."""
    found = {"url": url, "title": title, "content": text[:200], "raw_content": text, "score": 0.8}
    if published:
        noon = datetime.combine(date.fromisoformat(str(published)), time(12), UTC)
        found["published_date"] = format_datetime(noon, usegmt=True)
    return found


def failure(status: int, retry_after: float | None = None) -> Response:
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    return Response({"detail": {"error": f"Scripted error {status}."}}, status, headers)


class TavilyServer(Server):
    """Answers each search with `answer`: a list of `result`s, a `Response`, or a function of the query
    that gives either. Like the real service at its worst, it ignores the dates."""

    def __init__(self, answer=()) -> None:
        super().__init__(self._search)
        self.answer = answer

    @property
    def environment(self) -> dict[str, str]:
        return {"TAVILY_API_KEY": KEY, "TAVILY_BASE_URL": self.url}

    @property
    def queries(self) -> list[str]:
        return [request.json["query"] for request in self.requests]

    def _search(self, request) -> Response:
        if request.path != "/search":
            return failure(404)
        if request.headers.get("Authorization") != f"Bearer {KEY}":
            return failure(401)
        asked = request.json
        if not 0 < len(asked["query"]) < 400 or asked.get("start_date", 0) == asked.get("end_date", 1):
            return failure(400)
        answer = self.answer(asked["query"]) if callable(self.answer) else self.answer
        if isinstance(answer, Response):
            return answer
        return Response({"query": asked["query"], "results": list(answer)[: asked.get("max_results", 5)]})
