//! What tasks and closings cost in time, memory and disk.

use std::{
    fs::{self, File},
    io::{self, Read},
    time::Duration,
};

use agent_room_archives::disk_usage;

use crate::{harness::Sandbox, median, time, usage::peak_megabytes};

pub fn run() {
    undo_beside_checkout();
    large_repository();
    large_file();
    archives();
}

/// A repository of source files of about 2 KB, a hundred in each folder, and an agent that runs `turn`.
pub fn repository(file_count: usize, turn: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for number in 0..file_count {
        let folder = sandbox.project.join(format!("src/d{}", number / 100));
        fs::create_dir_all(&folder).unwrap();
        let lines: String = (0..60).map(|line| format!("let value_{line} = compute({number});\n")).collect();
        fs::write(folder.join(format!("f{number}.rs")), lines).unwrap();
    }
    sandbox.git("init -q");
    sandbox.git("config gc.auto 0");
    sandbox.commit();
    sandbox.own_team(&[&sandbox.scripted("w", &[&format!("{turn}; echo done")])]);
    sandbox
}

fn task(sandbox: &Sandbox, words: &str) -> Duration {
    time(sandbox.command("agent-room").arg("task").args(words.split(' ')).stderr(std::process::Stdio::null()))
}

fn undo_beside_checkout() {
    let edit_all = "for file in src/*/*; do echo edited >> $file; done";
    let sandbox = repository(6000, edit_all);
    let _server = sandbox.host(&[]);
    let (mut undos, mut checkouts) = (Vec::new(), Vec::new());
    for number in 1..=5 {
        task(&sandbox, "new go --wait");
        rustix::fs::sync();
        undos.push(task(&sandbox, &format!("undo {number} --apply")));
        assert_eq!(sandbox.git("status --porcelain"), "");
        sandbox.sh(edit_all);
        rustix::fs::sync();
        checkouts.push(time(sandbox.command("git").args(["checkout", "-q", "--", "."])));
    }
    let (undo, checkout) = (median(&undos), median(&checkouts));
    println!("undo of 6,000 files: {undo:.0} ms; git checkout {checkout:.0} ms: {:.1}x", undo / checkout);
}

fn large_repository() {
    let sandbox = repository(50_000, "for file in src/d7/*; do echo edited >> $file; done");
    let (server, _) = sandbox.host(&[]);
    let first = task(&sandbox, "new go --wait");
    let later = task(&sandbox, "new go --wait");
    let diff = task(&sandbox, "diff 2");
    let undo = task(&sandbox, "undo 2 --apply");
    let peak = peak_megabytes(server.child.id());
    println!(
        "50,000 files, 100 edited: first task {first:.1?}, a later one {later:.1?}, diff {diff:.0?}, undo {undo:.0?}; \
         server's peak {peak:.0} MB"
    );
}

fn large_file() {
    let sandbox = repository(100, "cat $HOME/large >> src/d0/f0.rs; cat $HOME/large > new");
    let mut random = File::open("/dev/urandom").unwrap().take(200 * 1024 * 1024);
    io::copy(&mut random, &mut File::create(sandbox.home.join("large")).unwrap()).unwrap();
    let (server, _) = sandbox.host(&[]);
    for words in ["new go --wait", "diff 1", "undo 1 --apply", "redo 1 --apply"] {
        task(&sandbox, words);
    }
    let peak = peak_megabytes(server.child.id());
    println!("a file that grows by 200 MB, through run, diff, undo and redo: server's peak {peak:.0} MB");
}

fn archives() {
    let sandbox = Sandbox::new();
    for _ in 0..60 {
        let (server, api) = sandbox.host(&[]);
        for number in 0..100 {
            api.say(&format!("message {number}: {}", "the retry loop should back off ".repeat(40)));
        }
        sandbox.run(&["stop"]).ok();
        server.finish();
    }
    let transcript = disk_usage(&sandbox.data().join("shop.jsonl")) as f64;
    let archives = disk_usage(&sandbox.data().join("archives")) as f64;
    println!("60 closings: archives {:.1} MB, {:.2}x the transcript", archives / 1e6, archives / transcript);
}
