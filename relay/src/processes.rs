//! Ending all that a headless agent has started, also what has left its process group or outlived its parent.

use std::{
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

/// Set for a headless agent, and so inherited by all that it runs.
pub const MARK_VARIABLE: &str = "AGENT_ROOM_WORKER";

/// A process may fork between the listing and its end.
const ROUNDS: usize = 5;

/// Kills `root` and its group, every process that has `mark`, and the descendants of all those.
pub fn end_all(mark: &str, root: Option<Pid>) {
    for round in 0..ROUNDS {
        let root = root.filter(|_| round == 0);
        let doomed = family(&listing(), mark, root.map(|root| root.as_raw_pid()));
        // These fail only for a process that has gone by itself.
        root.map(|root| kill_process_group(root, Signal::KILL));
        for pid in doomed.iter().filter_map(|pid| Pid::from_raw(*pid)) {
            let _ = kill_process(pid, Signal::KILL);
        }
        if doomed.is_empty() {
            return;
        }
    }
}

/// The same, for processes that have been asked to end, once they have had `patience` to do so.
pub fn wait_out(mark: &str, patience: Duration) {
    let start = Instant::now();
    while !family(&listing(), mark, None).is_empty() {
        if start.elapsed() > patience {
            return end_all(mark, None);
        }
        thread::sleep(Duration::from_millis(50));
    }
}

/// This spelling shows each environment on both Linux and macOS. With no `ps`, it is empty, and only a group is ended.
fn listing() -> String {
    let listing = Command::new("ps").args(["axeww", "-opid=", "-oppid=", "-ocommand="]).stdin(Stdio::null()).output();
    listing.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default()
}

fn family(listing: &str, mark: &str, root: Option<i32>) -> Vec<i32> {
    let marked = format!("{MARK_VARIABLE}={mark}");
    let row = |line: &str| {
        let mut words = line.split_whitespace();
        Some((words.next()?.parse().ok()?, words.next()?.parse().ok()?, words.any(|word| word == marked)))
    };
    let mut rest: Vec<(i32, i32, bool)> = listing.lines().filter_map(row).collect();
    let mut family = Vec::new();
    while let Some(place) =
        rest.iter().position(|(pid, parent, is_marked)| *is_marked || Some(*pid) == root || family.contains(parent))
    {
        family.push(rest.swap_remove(place).0);
    }
    family
}

#[cfg(test)]
mod tests {
    #[test]
    fn orphans_are_found_by_their_mark_and_children_by_their_parent() {
        let listing = "1 0 init\n9 8 sleep\n8 5 env -i sh\n5 2 agent\n7 1 daemon AGENT_ROOM_WORKER=ab\n6 1 x AGENT_ROOM_WORKER=abc";
        let mut family = super::family(listing, "ab", Some(5));
        family.sort_unstable();
        assert_eq!(family, [5, 7, 8, 9]);
    }
}
