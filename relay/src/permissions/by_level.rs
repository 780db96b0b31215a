//! The answer that a permission level gives to a request, where the CLI's own settings have not settled it.

use std::path::{Component, Path};

use agent_room_protocol::{PermissionLevel, allow_rules::Coverage};

use super::{call::Effect, pending::PendingPermission};

/// What a model is told when it is refused.
pub const READ_ONLY_REFUSAL: &str = "You are read-only. Use your tools for reading and searching. The only commands \
    that you can run are git diff, log, show, status, blame and ls-files, in your own folder, each alone and with no \
    pipe, pattern or variable.";

const READING_GIT_COMMANDS: [&str; 8] =
    ["diff", "log", "show", "status", "blame", "ls-files", "rev-parse", "merge-base"];
/// These start the options that write a file, run a program or read outside the repository. git takes any unique
/// start of an option's name.
const UNSAFE_GIT_OPTIONS: [&str; 5] = ["--ou", "--ext", "--no-i", "--cont", "--help"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LevelAnswer {
    Allow,
    /// Unlike a human's denial, this lets the turn go on.
    Refuse,
}

/// With `None`, the room is asked.
pub fn answer_by_level(level: PermissionLevel, request: &PendingPermission) -> Option<LevelAnswer> {
    let call = &request.call;
    let is_allowed = match (level, &call.effect) {
        (PermissionLevel::ReadOnly, Effect::Command { .. })
            if request.shown.plain_command().is_some_and(is_reading_git_command) =>
        {
            true
        }
        (PermissionLevel::ReadOnly, Effect::Command { .. } | Effect::Edit(_)) => return Some(LevelAnswer::Refuse),
        (PermissionLevel::ReadOnly | PermissionLevel::Ask, _) => false,
        (PermissionLevel::Edit, _) => {
            matches!(request.shown.coverage, Some(Coverage::Edits { .. })) && !call.is_for_human
        }
        (PermissionLevel::All, _) => !call.is_for_human,
    };
    (is_allowed && call.cannot_allow.is_none()).then_some(LevelAnswer::Allow)
}

fn is_reading_git_command(command: &str) -> bool {
    if !command.chars().all(|c| c.is_alphanumeric() || " -_./:=,@%+^~'\"".contains(c)) {
        return false;
    }
    let words = shell_words::split(command).unwrap_or_default();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let (["git", "--no-pager", subcommand, args @ ..] | ["git", subcommand, args @ ..]) = &words[..] else {
        return false;
    };
    let is_unsafe = |arg: &&str| UNSAFE_GIT_OPTIONS.iter().any(|start| arg.starts_with(start)) || leaves_folder(arg);
    READING_GIT_COMMANDS.contains(subcommand) && !args.iter().any(is_unsafe)
}

/// `git diff` also compares files that are in no repository.
fn leaves_folder(arg: &str) -> bool {
    let path = arg.rsplit('=').next().unwrap_or(arg);
    path.starts_with(['/', '~']) || Path::new(path).components().any(|part| part == Component::ParentDir)
}

#[cfg(test)]
mod tests {
    use PermissionLevel::{All, Ask, Edit, ReadOnly};

    use super::*;
    use crate::permissions::{self, Call, Change};

    fn answers(call: Call) -> [Option<LevelAnswer>; 4] {
        let request = PendingPermission::new(1, call);
        [ReadOnly, Ask, Edit, All].map(|level| answer_by_level(level, &request))
    }

    fn write(path: &str) -> Call {
        Call::new(Effect::Edit(vec![permissions::Edit::new(path, Change::Write("x".into()))]))
    }

    #[test]
    fn each_level_answers_each_kind_of_request() {
        let (allow, refuse) = (Some(LevelAnswer::Allow), Some(LevelAnswer::Refuse));
        assert_eq!(answers(write("src/new.rs")), [refuse, None, allow, allow]);
        for path in [
            "../new.rs",
            "/new.rs",
            ".git/hooks/pre-commit",
            "sub/.Claude/settings.json",
            ".github/hooks/a.json",
            "agent-room.toml",
        ] {
            assert_eq!(answers(write(path)), [refuse, None, None, allow], "{path}");
        }
        assert_eq!(answers(Call { is_for_human: true, ..write("new.rs") }), [refuse, None, None, None]);
        assert_eq!(answers(Call::command("make", None)), [refuse, None, None, allow]);
        assert_eq!(answers(Call::command("git log", None)), [allow, None, None, allow]);
        assert_eq!(answers(Call::command("git log", Some("/"))), [refuse, None, None, allow]);
        assert_eq!(answers(Call::tool("WebFetch", &"x".into())), [None, None, None, allow]);
    }

    #[test]
    fn a_git_command_reads_only_if_nothing_in_it_can_do_more() {
        for command in ["git diff main..HEAD -- 'a b'", "git --no-pager log -3 --format=%h", "git show HEAD~1:a.rs"] {
            assert!(is_reading_git_command(command), "{command}");
        }
        let others = [
            "git commit -a",
            "git -c core.pager=x log",
            "git diff --output=x",
            "git log --outp x",
            "git log '--o'utput=x",
            "git diff > x",
            "git log; rm x",
            "git log\nrm x",
            "git log $(rm x)",
            "git diff *",
            "git diff ~/.netrc a",
            "git diff a ../b",
            "PAGER=x git log",
        ];
        for command in others {
            assert!(!is_reading_git_command(command), "{command}");
        }
    }
}
