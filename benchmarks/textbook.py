"""The design to beat, in its fair form: a default Deep Agent for each competitor, all news in Chroma."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import chromadb
from chromadb.config import Settings
from deepagents import SubAgent, create_deep_agent
from deepagents.backends import CompositeBackend, FilesystemBackend, StateBackend
from langchain_core.messages import HumanMessage
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from benchmarks.running import archived
from rivalbrief.models.embeddings import load_embedder
from rivalbrief.workspace.folder import Workspace
from tests.support.model import PATH, Call, tasks

MAIN = "Grep the notes, read the competitor's figures, search the news, and send each result to an analyst."
ANALYST: SubAgent = {
    "name": "chunk-analyst",
    "description": "Reads one retrieved file.",
    "system_prompt": "Read the one file that you are given, and return its key facts and its URL.",
}
BATCH = 256


class Textbook:
    def __init__(self, folder: Path, most: int | None = None) -> None:
        """Embeds the archive, or an even sample of `most` articles, with the same embedding model as ours."""
        embedder = load_embedder(Workspace.open(folder))
        assert embedder
        self._folder, self._embedder = folder, embedder
        client = chromadb.PersistentClient(folder / "textbook-chroma", Settings(anonymized_telemetry=False))
        self._news = client.create_collection("news", embedding_function=None)
        texts = [f"{article['title']}\n\n{article['text']}" for article in archived(folder)]
        texts = texts[:: max(1, len(texts) // most)] if most else texts
        for first in range(0, len(texts), BATCH):
            batch = texts[first : first + BATCH]
            self._news.add(
                [str(first + n) for n in range(len(batch))], embedder.embed(batch), documents=batch
            )

    def research(self, names: Sequence[str], url: str) -> None:
        model = ChatOpenAI(
            model="scripted", base_url=f"{url}/v1", api_key=SecretStr("none"), use_responses_api=False
        )
        routes: dict[str, Any] = {
            "/notes/": FilesystemBackend(self._folder / "notes"),
            "/market/": FilesystemBackend(self._folder / "data/market"),
        }
        backend = CompositeBackend(StateBackend(), routes)
        export = min((self._folder / "data/market").iterdir()).name

        def search_news(query: str) -> str:
            """Search the news, and return the paths of the saved results."""
            found = self._news.query(self._embedder.embed([query]), n_results=4)["documents"] or [[]]
            files = [(f"/retrieved/result_{n}.md", text.encode()) for n, text in enumerate(found[0])]
            backend.upload_files(files)
            return "\n".join(path for path, _ in files)

        agent = create_deep_agent(
            model, [search_news], system_prompt=MAIN, subagents=[ANALYST], backend=backend
        )
        questions = [f"Competitor: {name}\n/market/{export}" for name in names]
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda question: agent.invoke({"messages": [HumanMessage(question)]}), questions))


def script(call: Call) -> Any:
    """The same research as `tests.support.model.main_agent` does, with the textbook's tools."""
    if PATH.fullmatch(call.question):
        return call.results[0][:500] if call.turn else [("read_file", {"file_path": call.question})]
    steps = [
        ("grep", {"pattern": call.competitor, "path": "/notes", "output_mode": "content"}),
        ("read_file", {"file_path": call.question.splitlines()[1], "limit": 8}),
        ("search_news", {"query": f"{call.competitor} news"}),
    ]
    return [steps[call.turn]] if call.turn < len(steps) else tasks(call.unsent) or "done"
