"""Ollama and Europe PMC, imitated on loopback. They answer at once, and refuse a wrong request."""

import json
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, urlsplit

MODEL = "qwen3:8b"
ANSWER = "It is 12.4 L/h [S1]."


class Services(ThreadingHTTPServer):
    def __init__(self, article: bytes, searches: int) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.article = article
        self.searches = searches
        """How often the model searches before it answers."""
        self.refuses = False
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def variables(self) -> dict[str, str]:
        url = f"http://127.0.0.1:{self.server_port}"
        return {"OLLAMA_HOST": url, "EUROPE_PMC_BASE_URL": url}

    def say(self, request: dict[str, Any]) -> str:
        """What the model writes, which the schema that it was given decides."""
        fields = request.get("format", {}).get("properties", {})
        if "models" in fields:
            return json.dumps({"drug": None, "models": []})
        if "action" not in fields:
            return ANSWER
        steps = len(json.loads(request["messages"][-1]["content"])["steps"])
        action = "search" if steps < self.searches else "answer"
        return json.dumps({"reason": "It is next.", "action": action, "query": f"cohort {steps}"})


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Services

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        window = request.get("options", {}).get("num_ctx", 4096)
        if self.path != "/api/chat" or request.get("model") != MODEL:
            self.reply(404, {"error": "model not found"})
        elif self.server.refuses or len(json.dumps(request["messages"])) / 4 > window:
            self.reply(400, {"error": "the request was refused"})
        else:
            message = {"role": "assistant", "content": self.server.say(request)}
            usage = {"prompt_eval_count": 100, "eval_count": 10}
            ending = {"done": True, "done_reason": "stop"}
            self.reply(200, {"model": MODEL, "message": message, **usage, **ending})

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        form = parse_qs(url.query)
        if url.path.endswith("/fullTextXML"):
            self.reply(200, self.server.article)
        elif url.path == "/search" and form.get("format") == ["json"] and "query" in form:
            first = zlib.crc32(url.query.encode())
            abstract = "The clearance was 12.4 L/h in adults. " * 40
            records = [
                {"source": "MED", "id": str(number), "title": "A study", "abstractText": abstract}
                for number in range(first, first + 5)
            ]
            self.reply(200, {"hitCount": 5, "resultList": {"result": records}})
        else:
            self.reply(404, {"errMsg": "not found"})

    def reply(self, status: int, content: bytes | dict[str, Any]) -> None:
        body = content if isinstance(content, bytes) else json.dumps(content).encode() + b"\n"
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass
