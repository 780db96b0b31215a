//! The soak of tasks: many runs that end well, crash or hang, amid cancels and server kills. docs/tasks.md has its
//! method and result.

#[expect(dead_code, unused_imports, reason = "the end-to-end tests use the rest")]
#[path = "e2e/harness/mod.rs"]
mod harness;

use std::{collections::BTreeMap, time::Instant};

use harness::{Sandbox, dice::Dice, kill, wait_for, wait_until};
use rustix::process::Signal;
use serde_json::Value;

/// It leaves a process behind whatever it does, and notes each start.
const WORKER: &str = r#"echo "$1" | grep -o 'job-[0-9]*' >> "$HOME/started"; setsid sleep 900 >/dev/null 2>&1 &
case "$1" in *healthy*) sleep 0.2; echo done;; *crash*) echo on fire >&2; kill -9 $$;; *) sleep 900;; esac"#;
const BATCH: usize = 20;

fn main() {
    let mut args = std::env::args().skip(1);
    let (total, seed) = (args.next().map_or(200, |count| count.parse().unwrap()), args.next().unwrap_or("1".into()));
    let (sandbox, mut dice, start) = (Sandbox::new(), Dice::new(seed), Instant::now());
    sandbox.commit();
    sandbox.install("worker", WORKER);
    sandbox.own_team(&["silence_minutes = 0.03\n[agents.w]\ncli = 'command'\ncommand = ['worker', '{prompt}']"]);
    let list = || serde_json::from_str::<Vec<Value>>(&sandbox.task("list --all --json").stdout).unwrap_or_default();
    let started = || std::fs::read_to_string(sandbox.home.join("started")).unwrap_or_default();

    let (mut kinds, mut cancelled, mut kills) = (Vec::new(), Vec::new(), 0);
    while started().lines().count() < total {
        for _ in 0..BATCH {
            kinds.push(["healthy", "healthy", "crash", "hang"][dice.roll(4) as usize]);
            let (number, flag) = (kinds.len(), [" --read-only", ""][dice.roll(2) as usize]);
            assert_eq!(
                sandbox.task(&format!("new job-{number} {}{flag}", kinds[number - 1])).ok(),
                format!("{number}\n")
            );
        }
        for _ in 0..2 {
            dice.dither();
            let working = list().into_iter().find(|task| task["state"] == "working").map(|task| task["number"].clone());
            cancelled.extend(working.filter(|number| sandbox.task(&format!("cancel {number}")).code == Some(0)));
        }
        dice.dither();
        kill(sandbox.pid(&["agent-room serve"]), Signal::KILL);
        kills += 1;
        let is_final = |task: &Value| ["ready", "failed", "closed"].iter().any(|state| task["state"] == *state);
        wait_until("the batch to end", || list().iter().filter(|task| is_final(task)).count() == kinds.len());
    }

    let (tasks, started) = (wait_for("the list", || Some(list()).filter(|tasks| !tasks.is_empty())), started());
    let (mut endings, mut faults) = (BTreeMap::<String, usize>::new(), Vec::new());
    for (task, kind) in tasks.iter().zip(&kinds) {
        let (state, reason) = (task["state"].as_str().unwrap(), task["reason"].as_str().unwrap_or_default());
        let is_expected = match *kind {
            _ if cancelled.contains(&task["number"]) => state == "closed",
            "healthy" => state == "ready",
            "crash" => reason.contains("on fire"),
            _ => reason.contains("it hung"),
        };
        let runs = started.lines().filter(|job| *job == format!("job-{}", task["number"])).count();
        faults.extend((!is_expected || runs > 1).then(|| format!("{kind}, started {runs} times: {task}")));
        *endings.entry(format!("{kind} {state}")).or_default() += 1;
    }
    sandbox.wait_for_no_process();
    let (runs, seconds) = (started.lines().count(), start.elapsed().as_secs());
    println!(
        "{runs} runs of {} tasks in {seconds} s, {kills} server kills\nendings: {endings:?}\nfaults: {faults:#?}",
        tasks.len()
    );
    assert!(faults.is_empty());
}
