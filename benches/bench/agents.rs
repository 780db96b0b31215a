//! With the real CLIs: from `send` to the model's request, and the cost of an idle room.

use std::{
    path::PathBuf,
    process::Command,
    thread::sleep,
    time::{Duration, Instant},
};

use serde_json::Value;

use crate::{
    harness::{Sandbox, processes, wait_for},
    median, time, usage, with_hcom,
};

const ROUNDS: usize = 30;
/// Long enough for a turn to end, and for a paste to stop counting as the human's typing.
const REST: Duration = Duration::from_millis(1200);
const IDLE: Duration = Duration::from_secs(30);

pub fn run() {
    let (ours, theirs) = (Sandbox::new().with_real_clis(), with_hcom(Sandbox::new().with_real_clis()));
    let trio = ours.trio(&[]);
    let _attached = ours.terminal([200, 50], "env -u TMUX agent-room trio");
    let names = ["claude", "codex"].map(|cli| {
        theirs.terminal([100, 25], &format!("hcom {cli}"));
        wait_for("hcom's agent", || {
            let listed: Value =
                serde_json::from_slice(&theirs.command("hcom").args(["list", "--json"]).output().ok()?.stdout).ok()?;
            let agent =
                listed.as_array()?.iter().find(|agent| agent["tool"] == cli && agent["status"] == "listening")?;
            Some(format!("@{}", agent["name"].as_str()?))
        })
    });
    sleep(REST * 4);

    for (cli, name) in ["claude", "codex"].into_iter().zip(names) {
        let agent = trio.agent(cli);
        let reach = |sandbox: &Sandbox, mark: &str, command: &mut Command| {
            sleep(REST);
            let start = Instant::now();
            time(command);
            sandbox.model.wait_to_see(cli, mark);
            sandbox.model.saw(cli, mark)[0].at - start
        };
        // Codex gets its first input in two parts, which a paste cannot copy.
        reach(&ours, "warm up", ours.command("agent-room").args(["send", &format!("@{} warm up", agent.handle)]));
        let mut samples = [vec![], vec![], vec![]];
        for round in 0..=ROUNDS {
            let [sent, pasted] = ["sent", "pasted"].map(|way| format!("{way} to {cli} {round}."));
            samples[0].push(reach(
                &ours,
                &sent,
                ours.command("agent-room").args(["send", &format!("@{} {sent}", agent.handle)]),
            ));
            samples[1].push(reach(
                &theirs,
                &sent,
                theirs.command("hcom").args(["send", "--from", "human", &name, "--", &sent]),
            ));
            // The floor is a prompt of the same size, pasted into the same process.
            let prompt = ours.model.saw(cli, &sent)[0].text.clone();
            let prompt = prompt[prompt.find("[agent-room] You").unwrap()..prompt.rfind("nothing.").unwrap()]
                .replace(&sent, &pasted);
            let keys = format!("\x1b[200~{prompt}.\x1b[201~{}", if cli == "claude" { "\r" } else { "\t" });
            ours.tmux(&["set-buffer", &keys]);
            samples[2].push(reach(
                &ours,
                &pasted,
                ours.command("tmux").args(["paste-buffer", "-dr", "-t", &agent.pane.id]),
            ));
        }
        let [room, hcom, floor] = samples.map(|samples| median(&samples[1..]));
        println!(
            "send to {cli}'s request: {room:.1} ms; hcom {hcom:.1} ms; paste {floor:.1} ms ({:.2}x)",
            room / floor
        );
    }

    sleep(REST * 4);
    let own = |sandbox: &Sandbox, program: &str| -> Vec<u32> {
        let runs_it = |pid: &u32| program_of(*pid).is_some_and(|exe| exe.ends_with(program));
        sandbox.processes().into_iter().map(|(pid, _)| pid).filter(runs_it).collect()
    };
    let groups = [("agent-room", own(&ours, "agent-room")), ("hcom", own(&theirs, "hcom"))];
    let before = groups.each_ref().map(|(_, pids)| cpu_time(pids));
    sleep(IDLE);
    for ((name, mut pids), before) in groups.into_iter().zip(before) {
        // hcom has helpers that come and go.
        pids.retain(|pid| program_of(*pid).is_some());
        let pss: f64 = pids.iter().map(|pid| usage::proportional_megabytes(*pid)).sum();
        let cpu = cpu_time(&pids).saturating_sub(before).div_duration_f64(IDLE) * 100.0;
        println!("idle {name}: {} processes, PSS {pss:.1} MB, CPU {cpu:.3}%", pids.len());
    }
}

fn program_of(pid: u32) -> Option<PathBuf> {
    processes::read(pid, |process| process.exe()?.canonicalize().ok())?
}

fn cpu_time(pids: &[u32]) -> Duration {
    pids.iter().map(|pid| usage::cpu_time(*pid)).sum()
}
