"""As much of the Hugging Face Hub as its client needs to push and to load, in memory and on loopback."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

USER = "mara"
WRITE_TOKEN = "hf_loopback_write"
READ_TOKEN = "hf_loopback_read"

_REPOSITORY = re.compile(r"(?:/api/models)?/([^/]+/[^/]+)(?:/([\w-]+)(?:/([^/]+)(?:/(.+))?)?)?/?")


def digest(content):
    return hashlib.sha1(content).hexdigest()


@dataclass
class Repository:
    private: bool
    commits: dict = field(default_factory=lambda: {digest(b""): {}})
    branches: dict = field(default_factory=lambda: {"main": digest(b"")})
    messages: list = field(default_factory=list)

    def files(self, branch="main"):
        return self.commits[self.branches[branch]]


class RefusalError(Exception):
    def __init__(self, status, message, **headers):
        self.answer = status, {"error": message}, {name.replace("_", "-"): value for name, value in headers.items()}


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories = {}
        self.commit_fault = None  # "error" answers 500; "hang up" answers nothing

    def answer(self, method, path, token, body):
        if token not in (None, WRITE_TOKEN, READ_TOKEN):
            raise RefusalError(401, "Invalid credentials in Authorization header")
        if path == "/api/validate-yaml":
            return {}
        if path == "/api/repos/create":
            return self._create(json.loads(body), token)
        route = _REPOSITORY.fullmatch(path)
        repo_id, action, revision, name = (part and unquote(part) for part in route.groups()) if route else [None] * 4
        repository = self.repositories.get(repo_id)
        if repository is None or (repository.private and token is None):
            raise RefusalError(404, "Repository not found", X_Error_Code="RepoNotFound")
        if method == "POST" or action == "auth-check":
            _check_writer(repo_id, token)
        if action == "branch":
            repository.branches.setdefault(revision, repository.branches["main"])
        if action in ("branch", "auth-check"):
            return {}
        sha = repository.branches.get(revision or "main", revision)
        if sha not in repository.commits:
            raise RefusalError(404, "Revision not found", X_Error_Code="RevisionNotFound")
        files = repository.commits[sha]
        if action == "preupload":
            return {"files": [{**f, "uploadMode": "regular", "shouldIgnore": False} for f in json.loads(body)["files"]]}
        if action == "commit":
            return self._commit(repo_id, revision, body)
        if action in (None, "revision"):
            siblings = [{"rfilename": name} for name in files]
            return {"id": repo_id, "sha": sha, "private": repository.private, "siblings": siblings}
        if action == "tree" and name is None:
            return [{"type": "file", "path": n, "size": len(c), "oid": digest(c)} for n, c in files.items()]
        if action == "resolve" and name in files:
            return 200, files[name], {"X-Repo-Commit": sha, "ETag": f'"{digest(files[name])}"'}
        raise RefusalError(404, "Entry not found", X_Error_Code="EntryNotFound", X_Repo_Commit=sha)

    def _create(self, request, token):
        repo_id = f"{request['organization'] or USER}/{request['name']}"
        _check_writer(repo_id, token)
        status = 409 if repo_id in self.repositories else 200
        private = request.get("visibility") == "private" or request.get("private", False)
        self.repositories.setdefault(repo_id, Repository(private))
        return status, {"url": f"{self.url}/{repo_id}"}, {}

    def _commit(self, repo_id, branch, body):
        if self.commit_fault == "error":
            raise RefusalError(500, "The disk is full")
        if self.commit_fault == "hang up":
            return None
        repository = self.repositories[repo_id]
        files = dict(repository.files(branch))
        for operation in map(json.loads, body.splitlines()):
            if operation["key"] == "header":
                repository.messages.append(operation["value"]["summary"])
            elif operation["key"] == "file":
                files[operation["value"]["path"]] = base64.b64decode(operation["value"]["content"])
            elif operation["key"] == "deletedFile":
                del files[operation["value"]["path"]]
        sha = repository.branches[branch] = digest(repository.branches[branch].encode() + body)
        repository.commits[sha] = files
        return {"commitUrl": f"{self.url}/{repo_id}/commit/{sha}", "commitOid": sha}


def _check_writer(repo_id, token):
    if token != WRITE_TOKEN or not repo_id.startswith(f"{USER}/"):
        raise RefusalError(403, "You have no right to write here")


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        token = self.headers.get("Authorization", "").removeprefix("Bearer ") or None
        try:
            answer = self.server.answer(self.command, urlsplit(self.path).path, token, body)
        except RefusalError as refusal:
            answer = refusal.answer
        if answer is None:
            return
        status, content, headers = answer if isinstance(answer, tuple) else (200, answer, {})
        if not isinstance(content, bytes):
            content, headers = json.dumps(content).encode(), {**headers, "Content-Type": "application/json"}
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = respond

    def log_message(self, *_):
        pass
