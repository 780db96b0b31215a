//! The soak of tasks: many runs and reviews that end well or badly, amid notes, cancels and server kills.
//! docs/performance.md has its method and result.

#[expect(dead_code, unused_imports, reason = "the end-to-end tests use the rest")]
#[path = "e2e/harness/mod.rs"]
mod harness;

use std::{collections::BTreeMap, fs, time::Instant};

use harness::{Sandbox, acp_agent, dice::Dice, kill, wait_for};
use rustix::process::Signal;
use serde_json::Value;

/// Both agents leave a process behind whatever they do, and write what they really did into the file `deeds`.
const PRELUDE: &str = r#"job=$(printf %s "$1" | grep -o 'job-[0-9]*' | head -n 1)
did() { echo "$job $1" >> "$HOME/deeds"; }
did start; setsid sleep 900 >/dev/null 2>&1 &
case "$1" in *the-note*) did read-note;; esac"#;

const WORKER: &str = r#"case "$1" in
*is-crash*) echo on fire >&2; kill -9 $$;;
*is-hang*) sleep 900;;
*is-mute*) exit 0;;
*is-half*) echo done; echo on fire >&2; exit 1;;
*is-secret*) echo "$job ghp_$(printf a1B2c3D4e5F6%.0s 1 2 3)" > key;;
esac
sleep 0.2; did work; echo done"#;

/// It speaks ACP, so that it has the tools. What it prints goes into a JSON string.
const REVIEWER: &str = r#"case "$1" in
*is-approved*|*is-secret*) did approve; printf APPROVE;;
*is-called*) did approve; tool verdict '{"verdict":"approve"}'; printf 没有问题;;
*is-rejected*) tool verdict '{"verdict":"reject","findings":[{"text":"No cap"}]}'; printf 'See above';;
*is-blocked*) printf '%s' '## a.rs\nNo cap.\n## b.rs\nLGTM\n**Verdict: BLOCK**';;
*is-hedged*) printf 'APPROVE WITH CONDITIONS';;
*is-buried*) printf '%s' 'LGTM\n'; i=0
    while [ $((i += 1)) -le 5000 ]; do printf %s 'test upload ... ok\n'; done; printf 'Verdict: REJECT';;
*is-torn*) tool verdict '{"verdict":"approve"}'; printf 'REJECT';;
*is-lost*) tool verdict '{"verdict":"approve"}'; sleep 900;;
esac"#;

const BATCH: usize = 20;

/// What the agents do with a request, and how its task must end.
#[derive(Clone, Copy)]
struct Kind {
    name: &'static str,
    is_flow: bool,
    state: &'static str,
    /// A part of the state's reason.
    reason: &'static str,
}

const fn task(name: &'static str, state: &'static str, reason: &'static str) -> Kind {
    Kind { name, is_flow: false, state, reason }
}

const fn flow(name: &'static str, state: &'static str, reason: &'static str) -> Kind {
    Kind { name, is_flow: true, state, reason }
}

const KINDS: [Kind; 18] = [
    task("healthy", "ready", ""),
    task("healthy", "ready", ""),
    task("healthy", "ready", ""),
    task("noted", "ready", ""),
    task("noted", "ready", ""),
    task("crash", "failed", "on fire"),
    task("hang", "failed", "it stopped responding"),
    task("mute", "failed", ""),
    task("half", "failed", "on fire"),
    flow("approved", "ready", "passed in 1 round"),
    flow("called", "ready", "passed in 1 round"),
    flow("secret", "ready", "did not see the whole diff"),
    flow("rejected", "failed", "did not pass"),
    flow("blocked", "failed", "did not pass"),
    flow("hedged", "needs-you", "no clear verdict"),
    flow("buried", "needs-you", "no clear verdict"),
    flow("torn", "needs-you", "no clear verdict"),
    flow("lost", "needs-you", "it stopped responding"),
];

struct Job {
    number: usize,
    kind: Kind,
    is_cancelled: bool,
    /// A note was added before the task had ended.
    has_early_note: bool,
}

struct Soak {
    sandbox: Sandbox,
    dice: Dice,
    jobs: Vec<Job>,
    kills: usize,
}

impl Soak {
    fn new(seed: String) -> Self {
        let sandbox = Sandbox::new();
        sandbox.commit();
        let reviewer = acp_agent(&sandbox, "reviewer", &["true"]);
        sandbox.install("reviewer", &format!("{PRELUDE}\n{REVIEWER}"));
        sandbox.install("worker", &format!("{PRELUDE}\n{WORKER}"));
        let worker = "[agents.worker]\ncli = 'command'\ncommand = ['worker', '{prompt}']";
        sandbox.own_team(&["silence_minutes = 0.05", worker, &reviewer]);
        Self { sandbox, dice: Dice::new(seed), jobs: Vec::new(), kills: 0 }
    }

    fn play_batch(&mut self) {
        for _ in 0..BATCH {
            self.open_job();
        }
        for _ in 0..2 {
            self.dice.dither();
            self.cancel_a_working_task();
        }
        self.dice.dither();
        kill(self.sandbox.pid(&["agent-room serve"]), Signal::KILL);
        self.kills += 1;

        let mut resting = 0;
        while resting < self.jobs.len() {
            resting = wait_for("another task to end", || Some(self.count_resting()).filter(|count| *count > resting));
        }
    }

    fn open_job(&mut self) {
        let kind = KINDS[self.dice.roll(KINDS.len() as u64) as usize];
        let number = self.jobs.len() + 1;
        let request = format!("job-{number} is-{}", kind.name);
        let opened = if kind.is_flow {
            self.sandbox.flow(&format!("run review {request}"))
        } else {
            self.sandbox.task(&format!("new {request}{}", [" --read-only", ""][self.dice.roll(2) as usize]))
        };
        assert_eq!(opened.ok(), format!("{number}\n"));

        let mut has_early_note = false;
        if kind.name == "noted" {
            self.dice.dither();
            has_early_note = self.sandbox.task(&format!("note {number} the-note --json")).json()["state"] != "ready";
        }
        self.jobs.push(Job { number, kind, is_cancelled: false, has_early_note });
    }

    fn cancel_a_working_task(&mut self) {
        if let Some(index) = self.list().iter().position(|task| task["state"] == "working") {
            self.jobs[index].is_cancelled |= self.sandbox.task(&format!("cancel {}", index + 1)).code == Some(0);
        }
    }

    /// The list is empty while the server is away.
    fn list(&self) -> Vec<Value> {
        serde_json::from_str(&self.sandbox.task("list --all --json").stdout).unwrap_or_default()
    }

    fn count_resting(&self) -> usize {
        self.list().iter().filter(|task| task["state"] != "queued" && task["state"] != "working").count()
    }

    /// How often the agents have written a line that ends like this.
    fn count_deeds(&self, ending: &str) -> usize {
        let deeds = fs::read_to_string(self.sandbox.home.join("deeds")).unwrap_or_default();
        deeds.lines().filter(|line| line.ends_with(ending)).count()
    }

    fn deeds_of(&self, job: &Job, deed: &str) -> usize {
        self.count_deeds(&format!("job-{} {deed}", job.number))
    }

    fn fault_of(&self, job: &Job, task: &Value) -> Option<&'static str> {
        let runs = task["runs"].as_array().unwrap();
        let prompted = runs.iter().filter(|run| !run["briefId"].is_null()).count();
        let reason = task["reason"].as_str().unwrap_or_default();
        let is_as_expected = if job.is_cancelled {
            task["state"] == "closed"
        } else {
            task["state"] == job.kind.state && reason.contains(job.kind.reason)
        };
        let has_extra_run = !job.kind.is_flow && prompted > 1 + usize::from(job.has_early_note);
        if task["state"] == "ready" && !self.has_evidence(job, task) {
            Some("it is ready without evidence")
        } else if self.deeds_of(job, "start") > prompted || has_extra_run {
            Some("a run started twice")
        } else if !is_as_expected {
            Some("it did not end as it should")
        } else {
            None
        }
    }

    /// Whether both the room's record and the agents' own say that the work was done, and for a flow approved.
    fn has_evidence(&self, job: &Job, task: &Value) -> bool {
        let last_run = task["runs"].as_array().unwrap().last().unwrap();
        let is_answered = last_run["ending"]["outcome"] == "answered" && task["resultRun"] == last_run["run"];
        let is_approved = last_run["ending"]["verdict"] == "approve" && self.deeds_of(job, "approve") > 0;
        let has_read_note = self.deeds_of(job, "read-note") > 0;
        let is_note_true =
            has_read_note == job.has_early_note && has_read_note != task["notes"][0]["firstRun"].is_null();
        is_answered && self.deeds_of(job, "work") > 0 && (is_approved || !job.kind.is_flow) && is_note_true
    }
}

fn main() {
    let mut args = std::env::args().skip(1);
    let total = args.next().map_or(200, |count| count.parse().unwrap());
    let mut soak = Soak::new(args.next().unwrap_or("1".into()));
    let start = Instant::now();
    while soak.count_deeds(" start") < total {
        soak.play_batch();
    }

    let mut endings = BTreeMap::<String, usize>::new();
    let mut faults = Vec::new();
    for job in &soak.jobs {
        let task = soak.sandbox.task(&format!("show {} --json", job.number)).json();
        if let Some(fault) = soak.fault_of(job, &task) {
            faults
                .push(format!("task {}, {}: {fault}: {} {}", job.number, job.kind.name, task["state"], task["reason"]));
        }
        *endings.entry(format!("{} {}", job.kind.name, task["state"].as_str().unwrap())).or_default() += 1;
    }
    soak.sandbox.wait_for_no_process();
    let runs = soak.count_deeds(" start");
    println!(
        "{runs} runs of {} tasks in {} s, {} server kills",
        soak.jobs.len(),
        start.elapsed().as_secs(),
        soak.kills
    );
    println!("endings: {endings:?}\nfaults: {faults:#?}");
    assert!(faults.is_empty());
}
