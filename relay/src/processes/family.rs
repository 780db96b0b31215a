//! Deciding which of the machine's processes are one agent's.

use rustix::process::Pid;

pub struct Process {
    pub pid: Pid,
    pub parent: Option<Pid>,
    pub group: Option<Pid>,
    pub session: Option<Pid>,
    pub evidence: Evidence,
}

/// What a process itself shows of whose it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Evidence {
    /// Its environment has the agent's mark.
    Mark,
    NoMark,
    /// It has cleared its environment, or is one of macOS's own programs, such as `/bin/zsh`.
    HiddenEnvironment,
    /// It is the `GroupLabel` of one of the agent's process groups.
    Label,
}

/// Selects `root`, the processes that are known to be the agent's, and the descendants of all those.
pub fn select_family(all: Vec<Process>, root: Option<Pid>) -> Vec<Process> {
    let labelled = groups_of(all.iter().filter(|process| process.evidence == Evidence::Label));
    let detached = groups_of(all.iter().filter(|process| is_marked_and_detached(process, &all)));
    let mut pids = Vec::from_iter(root);
    for process in &all {
        let is_in = |groups: &[Pid]| process.group.is_some_and(|group| groups.contains(&group));
        if process.evidence == Evidence::Mark
            || is_in(&labelled)
            || (is_in(&detached) && is_hidden_orphan(process, &all))
        {
            pids.push(process.pid);
        }
    }
    while let Some(child) = all.iter().find(|process| is_new_child(process, &pids)) {
        pids.push(child.pid);
    }
    all.into_iter().filter(|process| pids.contains(&process.pid)).collect()
}

fn groups_of<'a>(processes: impl Iterator<Item = &'a Process>) -> Vec<Pid> {
    processes.filter_map(|process| process.group).collect()
}

fn is_new_child(process: &Process, family: &[Pid]) -> bool {
    !family.contains(&process.pid) && process.parent.is_some_and(|parent| family.contains(&parent))
}

/// A CLI gives the shell of each command a session of its own, which outlives that shell and the CLI. A session
/// whose leader still has its parent may be the user's own.
fn is_marked_and_detached(process: &Process, all: &[Process]) -> bool {
    process.evidence == Evidence::Mark
        && process.group == process.session
        && find(process.session, all).is_none_or(|leader| leader.parent == Some(Pid::INIT))
}

/// A hidden process that has its parent beside it is left to that parent, which may be a daemon that serves others too.
fn is_hidden_orphan(process: &Process, all: &[Process]) -> bool {
    process.evidence == Evidence::HiddenEnvironment
        && find(process.parent, all).is_none_or(|parent| parent.group != process.group)
}

fn find(pid: Option<Pid>, all: &[Process]) -> Option<&Process> {
    all.iter().find(|process| Some(process.pid) == pid)
}

#[cfg(test)]
mod tests {
    use super::{Evidence::*, *};

    /// Each row has a pid, its parent, its group, and its evidence. Groups from 100 on are sessions too.
    #[track_caller]
    fn check(rows: &[(i32, i32, i32, Evidence)], root: i32, expected: &[i32]) {
        let processes = rows.iter().map(|&(pid, parent, group, evidence)| Process {
            pid: Pid::from_raw(pid).unwrap(),
            parent: Pid::from_raw(parent),
            group: Pid::from_raw(group),
            session: Pid::from_raw(if group >= 100 { group } else { 2 }),
            evidence,
        });
        let family = select_family(processes.collect(), Pid::from_raw(root));
        assert_eq!(family.iter().map(|process| process.pid.as_raw_pid()).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn orphans_are_found_by_their_mark_and_children_by_their_parent() {
        check(
            &[(9, 8, 9, NoMark), (8, 5, 8, NoMark), (5, 2, 5, NoMark), (7, 1, 7, Mark), (6, 1, 6, NoMark)],
            5,
            &[9, 8, 5, 7],
        );
    }

    #[test]
    fn a_label_stands_for_its_whole_group() {
        check(
            &[
                (5, 1, 5, HiddenEnvironment),
                (6, 1, 5, Label),
                (7, 5, 7, HiddenEnvironment),
                (8, 1, 8, HiddenEnvironment),
            ],
            0,
            &[5, 6, 7],
        );
    }

    #[test]
    fn a_detached_shell_is_found_by_a_marked_program_in_it() {
        check(&[(100, 1, 100, HiddenEnvironment), (101, 100, 100, Mark)], 0, &[100, 101]);
        // This is a loop that the shell has left in the background.
        check(&[(101, 1, 100, HiddenEnvironment), (102, 101, 100, Mark)], 0, &[101, 102]);
    }

    #[test]
    fn what_only_shares_a_group_with_a_marked_program_is_left() {
        // The user's script runs the server, as a terminal's own program or as a job of a shell.
        check(&[(100, 50, 100, HiddenEnvironment), (101, 100, 100, NoMark), (102, 101, 100, Mark)], 0, &[102]);
        check(&[(5, 2, 5, HiddenEnvironment), (6, 5, 5, NoMark), (7, 6, 5, Mark)], 0, &[7]);
        // A compiler's cache runs one compiler for the agent, and one for somebody else.
        check(&[(101, 1, 100, NoMark), (102, 101, 100, Mark), (103, 101, 100, HiddenEnvironment)], 0, &[102]);
    }
}
