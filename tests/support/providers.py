"""Replies in the wire form of each provider, as its pinned SDK reads them."""

import json


def completion(content=None, tool=None, finish="stop", usage=(100, 20), **message):
    """OpenAI's chat completions, which Azure speaks too."""
    if tool:
        function = {"name": tool[0], "arguments": json.dumps(tool[1])}
        message["tool_calls"] = [{"id": "call_1", "type": "function", "function": function}]
    choice = {
        "index": 0,
        "finish_reason": finish,
        "message": {"role": "assistant", "content": content, **message},
    }
    counts = {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)}
    return {
        "id": "c",
        "object": "chat.completion",
        "created": 0,
        "model": "m",
        "choices": [choice],
        "usage": counts,
    }


def response(*output, written=20, reasoned=0, **fields):
    """OpenAI's Responses API."""
    usage = {
        "input_tokens": 100,
        "input_tokens_details": {"cached_tokens": 0},
        "output_tokens": written,
        "output_tokens_details": {"reasoning_tokens": reasoned},
        "total_tokens": 100 + written,
    }
    whole = {"id": "resp_1", "object": "response", "created_at": 0, "model": "m", "status": "completed"}
    return whole | {"output": output, "usage": usage, "tools": [], "tool_choice": "auto"} | fields


def function_call(name, arguments):
    return {
        "type": "function_call",
        "id": "fc_1",
        "call_id": "call_1",
        "name": name,
        "arguments": json.dumps(arguments),
    }


def output_message(part):
    return {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [part]}


def claude(*content, stop="end_turn", written=20):
    usage = {"input_tokens": 100, "output_tokens": written}
    whole = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m"}
    return whole | {"content": content, "stop_reason": stop, "usage": usage}


def gemini(*parts, finish="STOP", written=20):
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": finish}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": written, "totalTokenCount": 100 + written}
    return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": "m"}
