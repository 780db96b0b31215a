//! The soak of landing: many tasks that conflict and fail their check, amid the user's commits and server kills.
//! docs/performance.md has its method and result.

#[expect(dead_code, unused_imports, reason = "the end-to-end tests use the rest")]
#[path = "e2e/harness/mod.rs"]
mod harness;

use std::{collections::BTreeMap, fs, time::Instant};

use harness::{Process, Sandbox, dice::Dice, kill, wait_for};
use rustix::process::Signal;
use serde_json::Value;

/// Every `uses-N` must name the present version, which a task may bump. No file may be `broken` or have a marker.
const CHECK: &str = r#"test ! -e broken && ! grep -q '^[<=>]\{7\}' shared || { echo it is broken; exit 1; }
for file in uses-*; do [ ! -e "$file" ] || [ "$(cat $file)" = "$(cat version)" ] || { echo $file is stale; exit 1; }; done"#;

/// Each task adds its own line to `done-N` exactly once. The agent mends what it is told of, unless it is stubborn.
const AGENT: &str = r#"n=$AGENT_ROOM_TASK
setsid sleep 900 >/dev/null 2>&1 &
mend() {
    case "$1" in *is-stubborn*) return;; esac
    rm -f broken
    sed -i '/^[<=>]\{7\}/d' shared
    if grep -q '^<' version; then echo v$n > version; fi
    for file in uses-*; do [ ! -e "$file" ] || cat version > $file; done
}
if [ -e done-$n ]; then mend "$1"; echo mended; exit; fi
case "$1" in
*is-conflict*) echo task $n >> shared;;
*is-stubborn*) echo task $n >> shared;;
*is-red*) touch broken;;
*is-hopeless*) touch broken; echo tried; exit;;
*is-user*) cat version > uses-$n;;
*is-bump*) echo v$n > version; mend;;
*is-empty*) echo nothing to do; exit;;
*is-committer*) git checkout -qb agent-$n; touch extra-$n; git add -A; git commit -qm own;;
esac
echo $n > done-$n; echo done"#;

const KINDS: [&str; 12] = [
    "plain",
    "plain",
    "conflict",
    "conflict",
    "red",
    "user",
    "user",
    "bump",
    "committer",
    "stubborn",
    "hopeless",
    "empty",
];
const BATCH: usize = 10;
/// What the user has in their checkout throughout: a staged, an unstaged and an untracked change.
const USERS_STATUS: &str = "M  staged\n M unstaged\n?? untracked\n";

struct Soak {
    sandbox: Sandbox,
    dice: Dice,
    kinds: Vec<&'static str>,
    user_commits: usize,
    kills: usize,
}

impl Soak {
    fn new(seed: String) -> Self {
        let sandbox = Sandbox::new();
        sandbox.init_repository();
        sandbox.sh("echo v0 > version; echo start > shared; touch staged unstaged; git add -A; git commit -qm first");
        sandbox.sh("echo mine > staged; git add staged; echo mine > unstaged; touch untracked");
        sandbox.install("check", CHECK);
        sandbox.install("worker", AGENT);
        let check = "check = 'setsid sleep 900 & touch litter; check'";
        sandbox.own_team(&[check, "[agents.worker]\ncli = 'command'\ncommand = ['worker', '{prompt}']"]);
        Self { sandbox, dice: Dice::new(seed), kinds: Vec::new(), user_commits: 0, kills: 0 }
    }

    fn play_batch(&mut self) {
        for _ in 0..BATCH {
            let kind = KINDS[self.dice.roll(KINDS.len() as u64) as usize];
            self.kinds.push(kind);
            let number = self.kinds.len();
            assert_eq!(self.sandbox.task(&format!("new --land job-{number} is-{kind}")).ok(), format!("{number}\n"));
        }
        // Each task that comes to rest is a moment for the user to commit, or for the server to die.
        let mut resting = 0;
        while resting < self.kinds.len() {
            self.dice.dither();
            match self.dice.roll(3) {
                0 => self.commit_as_the_user(),
                1 => self.kill_the_server(),
                _ => {}
            }
            resting = wait_for("another task to end", || Some(self.count_resting()).filter(|count| *count > resting));
        }
    }

    /// Git refuses the commit if a landing holds the index at that moment.
    fn commit_as_the_user(&mut self) {
        let script = format!("git commit -q --allow-empty --only -m user-{}", self.user_commits + 1);
        let outcome = Process::start(self.sandbox.command("sh").args(["-c", &script])).finish();
        self.user_commits += usize::from(outcome.code == Some(0));
    }

    fn kill_the_server(&mut self) {
        for (pid, _) in self.sandbox.processes().iter().filter(|(_, line)| line.contains("agent-room serve")) {
            kill(*pid, Signal::KILL);
            self.kills += 1;
        }
    }

    /// The list is empty while the server is away.
    fn list(&self) -> Vec<Value> {
        serde_json::from_str(&self.sandbox.task("list --all --json").stdout).unwrap_or_default()
    }

    fn count_resting(&self) -> usize {
        self.list().iter().filter(|task| task["state"] != "queued" && task["state"] != "working").count()
    }

    fn fault_of(&self, task: &Value, kind: &str, log: &str) -> Option<&'static str> {
        let number = &task["number"];
        let commits: Vec<&str> = log.lines().filter(|line| line.contains(&format!(" job-{number} "))).collect();
        let has_work = self.sandbox.project.join(format!("done-{number}")).exists();
        let reason = task["reason"].as_str().unwrap_or_default();
        let has_good_reason = match kind {
            // A conflict marker that is left fails the check too.
            "hopeless" | "stubborn" => reason.contains("it is broken"),
            "empty" => reason.contains("nothing to land"),
            _ => reason.contains("did not land in 4 attempts"),
        };
        match task["landed"].as_str() {
            Some(commit) if commits.len() != 1 || !commits[0].starts_with(commit) => Some("it did not land once"),
            Some(_) if !has_work => Some("it landed without its work"),
            None if !commits.is_empty() || has_work => Some("it landed, and the log does not say so"),
            None if !has_good_reason => Some("it did not land, for no good reason"),
            _ => None,
        }
    }

    /// Runs the check on a fresh checkout of every commit of `main`.
    fn red_commits(&self) -> String {
        self.sandbox.sh("git clone -q . ../fresh; cd ../fresh; for commit in $(git rev-list main); do \
             git checkout -q $commit; check >/dev/null || echo $commit; done")
    }
}

fn main() {
    let mut args = std::env::args().skip(1);
    let total = args.next().map_or(100, |count| count.parse().unwrap());
    let mut soak = Soak::new(args.next().unwrap_or("1".into()));
    let start = Instant::now();
    while soak.kinds.len() < total {
        soak.play_batch();
    }

    let sandbox = &soak.sandbox;
    let log = sandbox.git("log --format=%H%x20%s main");
    let mut endings = BTreeMap::<String, usize>::new();
    let mut faults = Vec::new();
    for (task, kind) in soak.list().iter().zip(&soak.kinds) {
        if let Some(fault) = soak.fault_of(task, kind, &log) {
            faults.push(format!("task {}, {kind}: {fault}: {} {}", task["number"], task["state"], task["reason"]));
        }
        let has_landed = task["landed"].is_string();
        *endings.entry(format!("{kind} {}", if has_landed { "landed" } else { "did not land" })).or_default() += 1;
        if !has_landed {
            sandbox.task(&format!("close {}", task["number"])).ok();
        }
    }
    sandbox.wait_for_no_process();
    let events = sandbox.log("shop");
    let count_of = |outcome: &str| events.iter().filter(|event| event["task"]["outcome"] == outcome).count();
    let red_checks = events.iter().filter(|event| event["task"]["result"]["passed"] == false).count();
    println!(
        "{} tasks in {} s: {} conflicts, {red_checks} red checks, {} commits by the user, {} server kills",
        soak.kinds.len(),
        start.elapsed().as_secs(),
        count_of("conflict"),
        soak.user_commits,
        soak.kills
    );
    println!("{endings:#?}");

    assert_eq!(endings.values().sum::<usize>(), soak.kinds.len());
    assert_eq!(faults, Vec::<String>::new());
    assert_eq!(soak.red_commits(), "");
    assert_eq!(log.matches(" user-").count(), soak.user_commits);
    assert_eq!(sandbox.git("status --short"), USERS_STATUS);
    assert_eq!(sandbox.git("worktree list").lines().count(), 1);
    let room_folder = fs::read_dir(sandbox.data().join("worktrees")).unwrap().next().unwrap().unwrap().path();
    assert_eq!(sandbox.sh(&format!("ls -A {}", room_folder.display())), ".project\n.saved\n");
    println!("no fault");
}
