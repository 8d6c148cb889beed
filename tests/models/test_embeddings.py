"""The local model for real, and a scripted embeddings server."""

import shutil

import numpy as np
import pytest

from rivalbrief.domain.errors import ServiceError
from rivalbrief.models.embeddings import REVISION, load_embedder, model_file
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.research import EmbeddingSettings
from tests.support.reading import embedder
from tests.support.servers import Response, Server

DEFAULT = EmbeddingSettings()


def load(root, settings):
    (root / "rivalbrief.toml").write_text(f"[limits]\nbackoff_seconds = 0\n[embeddings]\n{settings}")
    return load_embedder(Workspace.open(root))


def own_copy(folder):
    folder.mkdir()
    shutil.copyfile(model_file(DEFAULT.model, DEFAULT.file, REVISION), folder / "model.onnx")
    shutil.copyfile(model_file(DEFAULT.model, "tokenizer.json", REVISION), folder / "tokenizer.json")
    return f'model = "{folder.name}"\nfile = "model.onnx"'


def lengths(request):
    rows = [{"index": i, "embedding": [len(text), 1]} for i, text in enumerate(request.json["input"])]
    return Response({"data": rows[::-1]})


def test_vectors_have_unit_length_and_meaning():
    vectors = embedder().embed(["raised money", "closed a funding round", "a walk in the park", "", "\ud800"])
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2]


def test_a_model_in_a_folder_gives_the_same_vector_whatever_the_batch(tmp_path):
    own = load(tmp_path, own_copy(tmp_path / "mine"))
    assert np.array_equal(own.embed(["word " * 900, "a price cut"])[1], embedder().embed(["a price cut"])[0])
    assert own.name != embedder().name


def test_only_the_revision_that_is_asked_for_is_loaded(tmp_path):
    with pytest.raises(ServiceError, match="not in the cache"):
        load(tmp_path, f'revision = "{"0" * 40}"')


def test_none_turns_embeddings_off(tmp_path):
    assert load(tmp_path, 'model = "none"') is None


@pytest.mark.parametrize(
    ("model", "message"),
    [("nobody/nothing", "not in the cache"), ("a/b/c d", "neither a folder"), (".", "has no onnx/")],
)
def test_a_model_that_cannot_be_had(tmp_path, model, message):
    with pytest.raises(ServiceError, match=message):
        load(tmp_path, f'model = "{model}"')


def test_a_damaged_model(tmp_path):
    settings = own_copy(tmp_path / "mine")
    (tmp_path / "mine/model.onnx").write_text("not a model")
    with pytest.raises(ServiceError, match="does not load"):
        load(tmp_path, settings)


def test_a_server_is_asked_once_for_each_text(tmp_path):
    with Server(lengths) as server:
        remote = load(tmp_path, f'model = "m"\nbase_url = "{server.url}/v1/"\napi_key = "secret"')
        vectors = remote.embed(["a", "abc", "a"])
        remote.embed(["abc"])
    assert np.allclose(vectors[:, 0] / vectors[:, 1], [1, 3, 1])
    _, request = server.requests
    assert (request.path, request.json) == ("/v1/embeddings", {"model": "m", "input": ["a", "abc"]})
    assert request.headers["Authorization"] == "Bearer secret"


@pytest.mark.parametrize("same_server", [True, False])
def test_the_chat_key_goes_only_to_the_chat_server(tmp_path, same_server):
    with Server(lengths) as server:
        chat = f'[model]\napi_key = "chat"\nbase_url = "{server.url}/{"v1" if same_server else "other"}"'
        load(tmp_path, f'model = "m"\nbase_url = "{server.url}/v1"\n{chat}')
    assert server.requests[0].headers["Authorization"] == ("Bearer chat" if same_server else None)


@pytest.mark.parametrize(
    ("response", "fault"),
    [
        (Response(status=401), "unauthorised"),
        (Response("<html>"), "garbage"),
        (Response({"data": []}), "garbage"),
    ],
)
def test_a_failing_server_shows_on_loading(tmp_path, response, fault):
    with (
        Server(lambda _: response) as server,
        pytest.raises(ServiceError, match="embeddings server") as caught,
    ):
        load(tmp_path, f'model = "m"\nbase_url = "{server.url}"')
    assert caught.value.fault == fault
