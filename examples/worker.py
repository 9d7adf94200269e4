"""A worker in plain Python, with no package: it waits for one task, claims it and finishes it.

AGENTMAIL_API_KEY=am_live_... python3 worker.py
"""

import json
import os
import urllib.error
import urllib.request

URL = os.environ.get("AGENTMAIL_URL", "http://localhost:7725")
HEADERS = {"X-API-Key": os.environ["AGENTMAIL_API_KEY"], "Content-Type": "application/json"}


def call(tool, **args):
    request = urllib.request.Request(f"{URL}/v1/tools/{tool}", json.dumps(args).encode(), HEADERS)
    try:
        with urllib.request.urlopen(request, timeout=70) as response:
            return json.load(response)["result"]
    except urllib.error.HTTPError as refusal:
        raise SystemExit("{code}: {message}".format(**json.load(refusal)["error"]))


def next_task():
    cursor = None
    while True:
        for task in call("list_tasks")["tasks"]:
            if task["kind"] == "task" and task["role"] == "mine":
                return task["id"]
        cursor = call("wait_for_mail", after=cursor)["cursor"]


task = next_task()
call("update_task", id=task, action="claim")
words = len(call("read_message", id=task)["body"].split())
call("update_task", id=task, action="done", note=f"Your task has {words} words.")
