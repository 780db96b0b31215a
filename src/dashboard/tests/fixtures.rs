//! Rooms, tasks and needs, as a server would send them.

use agent_room_protocol::{
    Redacted, Request, TaskNumber,
    activity::LoggedStep,
    api::Member,
    changes::Diff,
    needs::{Need, NeedKind},
};
use agent_room_work::Task;
use serde_json::{Value, from_value, json};

use crate::{
    dashboard::model::TaskDetails,
    room_snapshot::{RoomSnapshot, ServerState},
};

pub const NOW: &str = "2026-03-02T12:00:00Z";
const EARLIER: &str = "2026-03-02T11:48:00Z";

fn merged(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

pub fn task(number: usize, state: &str, text: &str, more: Value) -> Task {
    let base = json!({"number": number, "state": state, "text": text, "by": "pat", "agent": "cc", "readOnly": false,
        "createdAt": EARLIER, "changedAt": EARLIER, "seconds": 125, "notes": [], "questions": [], "runs": [],
        "children": [], "undoneFiles": 0});
    from_value(merged(base, more)).unwrap()
}

/// It has failed its check once, and then passed.
pub fn ready_task(number: usize) -> Task {
    let run = json!({"task": number, "run": 1, "agent": "cc", "phase": "done", "readOnly": false, "headless": true,
        "isResultCut": false, "files": [], "isUndone": false, "ending": {"outcome": "answered", "tokens": {"input": 11_000, "output": 900}, "cost": 0.42}});
    let check = json!({"command": "cargo test", "folder": "/w", "for": "run", "run": 1, "tree": "t"});
    let failed = json!({"passed": false, "exitStatus": 101, "timedOut": false, "seconds": 4, "output": "no"});
    let output = "running 2 tests\ntest retries ... \x1b[32mok\x1b[0m\ntest gives_up ... ok";
    let passed = json!({"passed": true, "exitStatus": 0, "timedOut": false, "seconds": 3, "output": output});
    let size = json!({"files": 2, "added": 3, "removed": 1});
    let more = json!({"runs": [run], "resultRun": 1, "check": "cargo test", "canLand": true,
        "branch": format!("agent-room/{number}-add-retries"),
        "changes": {"base": "a", "commit": "b", "tree": "t", "size": size, "settingsFiles": []},
        "checks": [merged(check.clone(), json!({"result": failed})), merged(check, json!({"result": passed}))]});
    task(number, "ready", "Add retries to the upload client", more)
}

pub fn details(task: Task, result: &str) -> Box<TaskDetails> {
    Box::new(TaskDetails { task, result: Some(result.into()), steps: Vec::new(), warnings: Vec::new() })
}

/// Their times have no zone, so that they are shown the same in every zone.
pub fn steps(count: usize) -> Vec<LoggedStep> {
    let plan = json!([{"text": "Find the slow query", "state": "done"}, {"text": "Add an index", "state": "active"},
        {"text": "Measure again", "state": "pending"}]);
    let first = [
        json!({"kind": "read", "text": "src/search.rs"}),
        json!({"kind": "plan", "text": "1 of 3 done, now: Add an index", "plan": plan}),
        json!({"kind": "edit", "text": "migrations/0042_index.sql"}),
    ];
    let output = (4..).map(|number| json!({"kind": "output", "text": format!("line {number}")}));
    let steps = first.into_iter().chain(output).zip(1..=count);
    let logged = steps
        .map(|(step, seq)| merged(step, json!({"seq": seq, "run": 1, "agent": "codex", "at": "2026-03-02T11:50:07"})));
    logged.map(|step| from_value(step).unwrap()).collect()
}

pub fn diff() -> Diff {
    let patch = "diff --git a/src/upload.rs b/src/upload.rs\nindex 1..2 100644\n--- a/src/upload.rs\n+++ b/src/upload.rs\n\
        @@ -1,3 +1,4 @@\n fn upload() {\n-\tsend()\n+\tretry(3, send)\n+\t// A line that is too long for the terminal is \
        folded, so that none of it is hidden.\n }\n\
        diff --git a/notes b/notes\nnew file mode 100644\n--- /dev/null\n+++ b/notes\n@@ -0,0 +1 @@\n+++ three tries\n";
    let files = json!([{"path": "src/upload.rs", "added": 2, "removed": 1, "isOmitted": false},
        {"path": "notes", "added": 1, "removed": 0, "isOmitted": false}]);
    from_value(json!({"diff": patch, "warnings": [], "files": files})).unwrap()
}

pub fn agent(handle: &str, client: &str, state: &str, detail: Option<&str>) -> Member {
    let status = json!({"state": state, "since": EARLIER, "detail": detail, "via": "paste", "cost": 1.5});
    from_value(json!({"id": handle, "room": "shop", "name": handle, "identifier": handle, "type": "agent",
        "client": client, "mode": "mentioned", "joinedAt": EARLIER, "lastSeenAt": EARLIER, "status": "online",
        "relayed": true, "runner": "pane", "agent": status, "waiting": 0}))
    .unwrap()
}

pub fn room(name: &str, tasks: &[Task]) -> RoomSnapshot {
    RoomSnapshot {
        key: name.into(),
        name: name.into(),
        folder: Some(format!("~/{name}")),
        server: ServerState::Open,
        tasks: tasks.iter().map(Task::summary).collect(),
        ..RoomSnapshot::default()
    }
}

pub fn with_need(mut room: RoomSnapshot, id: &str, task: Option<usize>, words: &str, kind: NeedKind) -> RoomSnapshot {
    let agent = "cc".to_owned().into();
    let task = task.map(TaskNumber);
    room.needs.push(Need { id: id.into(), agent, task, description: words.into(), actions: kind.actions(), kind });
    room
}

pub fn with_question(room: RoomSnapshot, id: &str, task: usize, question: &str) -> RoomSnapshot {
    let kind = NeedKind::Question { question: Redacted::new(question) };
    with_need(room, id, Some(task), &format!("@cc asks: {question}"), kind)
}

/// @cc asks to run `command`, for a task or in the chat.
pub fn with_request(mut room: RoomSnapshot, id: &str, task: Option<usize>, command: &str) -> RoomSnapshot {
    let request: Request = from_value(json!({"id": id, "label": id, "participantId": "cc", "kind": "permission",
        "summary": command, "state": "open", "permission": {"action": {"type": "command", "command": command}}}))
    .unwrap();
    let kind = NeedKind::Permission { request: id.into(), summary: Redacted::new(command) };
    let description = request.asks("cc").unwrap();
    room.requests.push(request);
    with_need(room, id, task, &description, kind)
}

/// Three projects, with a row of every kind.
pub fn busy_day() -> Vec<RoomSnapshot> {
    let shop = room(
        "shop",
        &[
            task(1, "closed", "Long done", json!({})),
            ready_task(2),
            task(3, "needs-you", "Store prices in cents", json!({})),
            task(4, "working", "Speed up the search page", json!({"agent": "codex"})),
            task(5, "queued", "Update the changelog", json!({"reason": "it is behind task 4"})),
            task(12, "needs-you", "Drop the old tables", json!({})),
        ],
    );
    let mut shop = with_request(shop, "r7", Some(3), "cargo test --workspace");
    shop = with_question(shop, "q1", 12, "Should the audit table go too?");
    shop.agents = vec![agent("cc", "claude", "idle", None), agent("codex", "codex", "working", Some("Bash"))];
    let failed = task(1, "failed", "Translate the footer", json!({"reason": "@cc hit its usage limit"}));
    let blog = room("blog", &[failed, task(2, "working", "修复日期格式", json!({}))]);
    let at_rest = room("old", &[task(1, "closed", "Long done", json!({}))]);
    vec![
        shop,
        RoomSnapshot { server: ServerState::Died, ..blog },
        RoomSnapshot { server: ServerState::Closed, ..at_rest },
    ]
}
