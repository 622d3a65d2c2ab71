"""A scripted stand-in for a model server, on loopback, for the real `openai` client to talk to."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Raw(NamedTuple):
    """A whole HTTP response. With status 0, the server hangs up instead."""

    status: int
    body: str = ""
    content_type: str = "application/json"


def error(status, message):
    return Raw(status, json.dumps({"error": {"message": message}}))


def completion(content, finish_reason="stop", refusal=None):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    choices = [{"index": 0, "message": message, "finish_reason": finish_reason}]
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
    return Raw(200, json.dumps({"object": "chat.completion", "model": "scripted", "choices": choices, "usage": usage}))


def step(action, times=1, **args):
    return {"action": action, "args": args, "times": times}


def plan(*steps, **more):
    return {"note": "", "plan": list(steps), "expect": [], "conclusion": None, **more}


def choice(action, **args):
    """A plan of one tick."""
    return plan(step(action, **args))


class Request(NamedTuple):
    body: dict
    authorization: str

    @property
    def prompt(self):
        return "\n".join(message["content"] for message in self.body["messages"])

    @property
    def last(self):
        return self.body["messages"][-1]["content"]

    @property
    def form(self):
        """The name of the schema: plan, reflection, patch, simulation, pick, instruction or answer."""
        return self.body["response_format"]["json_schema"]["name"]

    @property
    def memories(self):
        """The ids of those in the prompt."""
        return re.findall(r"^(m\d+) \(tick", self.prompt, re.MULTILINE)

    @property
    def agent(self):
        return re.match(r"You are (.+?), ", self.prompt)[1]

    @property
    def tick(self):
        return int(re.search(r"It is tick (\d+)", self.prompt)[1])


class ModelServer:
    """`script(request)` gives a Raw, a reply's text, or data to send as the reply's JSON."""

    def __init__(self, script):
        self.script, self.requests = script, []
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def answer(self, request):
        self.requests.append(request)
        reply = self.script(request)
        if isinstance(reply, Raw):
            return reply
        return completion(reply if isinstance(reply, str) else json.dumps(reply))

    def stop(self):
        self._http.shutdown()
        self._http.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.owner.answer(Request(body, self.headers["Authorization"]))
        if reply.status:
            self.send_response(reply.status)
            self.send_header("Content-Type", reply.content_type)
            self.send_header("Content-Length", str(len(reply.body.encode())))
            self.end_headers()
            self.wfile.write(reply.body.encode())

    def log_message(self, *_):
        pass
