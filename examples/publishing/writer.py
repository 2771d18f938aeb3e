"""A writer's turn with no SDK: claim, draft, submit, and retry on feedback. draft() is scripted."""
import http.client, json, os, urllib.parse
from typing import Any

def post(path: str, body: Any) -> Any:
    server = http.client.HTTPConnection(urllib.parse.urlsplit(os.environ["HANDGATE_URL"]).netloc)
    server.request("POST", path, json.dumps(body), {"Authorization": "Bearer " + os.environ["HANDGATE_KEY"]})
    return json.loads(server.getresponse().read() or "null")

def draft(research: Any, feedback: str | None) -> Any:  # call your model here
    return {"text": research["findings"][0]["claim"], "citations": research["findings"][0]["sources"] if feedback else []}

if work := post("/v1/inbox/writer/claim?wait=30", {}):
    handoff = {"state": "rejected", "next": {"feedback": None}}
    while handoff["state"] == "rejected":
        evidence = draft(work["evidence"], handoff["next"]["feedback"])
        handoff = post("/v1/handoffs", {"contract": "draft-to-editor", "subject": work["subject"], "evidence": evidence})
    print(work["subject"], handoff["state"], "on attempt", handoff["attempt"])
