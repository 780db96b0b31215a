//! Reading a line from the prompt or the page: a message, or a `/command`.

mod execute;

use agent_room_protocol::{Mode, text};

use crate::cli::{AddArgs, FlowCommand, Flows, Invite, TaskCommand, Tasks};

/// How many of the commands most people need.
pub const COMMON: usize = 7;

/// Each command, what may follow it, and what it does.
pub const COMMANDS: [(&str, &str, &str); 19] = [
    ("/who", "", "who is here, and what needs you"),
    ("/allow", "[@name]", "let an agent do what it asks"),
    ("/deny", "[@name] [reason]", "refuse it"),
    ("/interrupt", "[@name]", "end a turn and cancel what waits"),
    ("/task", "[@name] TEXT", "hand work over; also show, note, answer, rerun, cancel, close, diff, undo"),
    ("/flow", "NAME TEXT", "run a flow, such as review"),
    ("/exit", "", "archive and close the room"),
    ("/web", "", "open the room in a browser"),
    ("/history", "", "the last 50 messages"),
    ("/search", "TEXT", "find messages"),
    ("/archive", "", "write an archive now"),
    ("/restart", "@name", "launch an agent again, on its own conversation"),
    ("/mode", "@name MODE", "mentioned, people, agents, everyone or silent"),
    ("/add", "AGENT|CLI [NAME]", "add one from the team file, or claude, codex, gemini or shell"),
    ("/remove", "@name", "take an agent out of the room"),
    ("/continue", "[@name]", "release mail held by the cap or from an earlier run"),
    ("/force", "@name", "paste held mail at a screen that is not recognised"),
    ("/help", "", "this list"),
    ("/quit", "", "the same as /exit"),
];

/// These start programs, or are about the terminal itself.
pub const ONLY_IN_A_TERMINAL: [&str; 5] = ["/history", "/add", "/web", "/exit", "/quit"];

/// The long flags that a request can have, with a value and without.
const OPTIONS: [&str; 2] = ["--agent", "--as"];
const SWITCHES: [&str; 2] = ["--read-only", "--trust"];

#[derive(Debug, PartialEq)]
pub enum Line<'a> {
    Blank,
    Message,
    Who,
    History,
    Search(&'a str),
    Archive,
    Help,
    Exit,
    Allow(Option<&'a str>),
    Deny(&'a str),
    ControlAction(&'a str, Option<&'a str>),
    Mode(&'a str, Mode),
    Add(Box<AddArgs>),
    Web(Box<Invite>),
    Task(Box<Tasks>),
    Flow(Box<Flows>),
}

impl Line<'_> {
    /// Whether it holds words for agents, which would be a loss if it were refused.
    pub fn is_request(&self) -> bool {
        match self {
            Self::Task(task) => matches!(task.command, TaskCommand::New(_) | TaskCommand::Note(_)),
            Self::Flow(flow) => matches!(flow.command, FlowCommand::Run(_)),
            line => *line == Self::Message,
        }
    }
}

/// An error is a hint, and the line goes back to the human as a draft.
pub fn parse(line: &str) -> Result<Line<'_>, String> {
    if line.trim().is_empty() {
        return Ok(Line::Blank);
    }
    let (first, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let name = first.to_ascii_lowercase();
    // A path such as /var/log/app.log is no command, and nor is anything in a paste of several lines, but a request.
    let is_word = first.strip_prefix('/').is_some_and(|word| word.chars().all(|c| c.is_ascii_alphabetic() || c == '?'));
    if !is_word || (line.trim_end().contains('\n') && !matches!(&*name, "/task" | "/flow")) {
        return Ok(Line::Message);
    }
    let Some((command, usage, _)) = COMMANDS.iter().find(|(command, ..)| *command == name) else {
        let nearest =
            text::nearest(&name, COMMANDS.map(|(command, ..)| command)).filter(|_| name.len() > 2).unwrap_or("/help");
        return Err(format!(
            "there is no command {first}; did you mean {nearest}? To send it as text, put a space before it."
        ));
    };
    Ok(match (*command, &rest.split_whitespace().collect::<Vec<_>>()[..]) {
        ("/who", []) => Line::Who,
        ("/history", []) => Line::History,
        ("/search", [_, ..]) => Line::Search(rest.trim()),
        ("/archive", []) => Line::Archive,
        ("/help", _) => Line::Help,
        ("/exit" | "/quit", []) => Line::Exit,
        ("/allow", words @ ([] | [_])) => Line::Allow(words.first().copied()),
        ("/deny", _) => Line::Deny(rest.trim()),
        ("/interrupt" | "/continue", words @ ([] | [_])) | ("/restart" | "/force" | "/remove", words @ [_]) => {
            Line::ControlAction(&command[1..], words.first().copied())
        }
        ("/add", [_, ..]) => Line::Add(arguments(shell_words::split(line).map_err(|error| error.to_string())?)?),
        ("/web", _) => Line::Web(arguments(line.split_whitespace().map(Into::into).collect())?),
        ("/task", words) => Line::Task(arguments(flags_first(task_words(words, rest), rest)?).map_err(|error| {
            let may_be_request = words.len() > 2 || words.first().is_some_and(|first| !is_task_command(first));
            if may_be_request { format!("{error}\nIf that is a request, begin it with /task new") } else { error }
        })?),
        ("/flow", words) => Line::Flow(arguments(flags_first(flow_words(words, rest), rest)?)?),
        ("/mode", [agent, mode]) => Line::Mode(agent, mode.parse()?),
        _ => return Err(format!("use it as: {command} {usage}")),
    })
}

/// For a command that takes what its shell form does.
fn arguments<T: clap::Parser>(words: Vec<String>) -> Result<Box<T>, String> {
    T::try_parse_from(words).map(Box::new).map_err(|error| error.to_string().replace("\n\n", "\n").trim().into())
}

fn is_task_command(word: &str) -> bool {
    let word = word.to_lowercase();
    word == "help" || <TaskCommand as clap::Subcommand>::has_subcommand(&word)
}

/// Refuses a request that ends in one of our flags, as it could in the shell, unless a `--` was typed to make it text.
fn flags_first(words: Vec<String>, typed: &str) -> Result<Vec<String>, String> {
    let text = match &words[..] {
        [_, command, .., dashes, text] if matches!(&**command, "new" | "run") && dashes == "--" => text,
        _ => return Ok(words),
    };
    let is_quoted = typed.trim_end().strip_suffix(text).is_some_and(|before| before.trim_end().ends_with("--"));
    let flag = match text.split_whitespace().collect::<Vec<_>>()[..] {
        [.., flag, _] if OPTIONS.contains(&flag) => Some(flag),
        [.., flag] if SWITCHES.contains(&flag) => Some(flag),
        [.., last] => OPTIONS.into_iter().find(|flag| last.starts_with(&format!("{flag}="))),
        [] => None,
    };
    match flag.filter(|_| !is_quoted) {
        Some(flag) => {
            Err(format!("put {flag} before the request. If it is part of the text, put -- before the request."))
        }
        None => Ok(words),
    }
}

/// `new` can be left out, but not where the line could be a slip such as `/task lsit` or `/task sohw 3`.
fn task_words(words: &[&str], rest: &str) -> Vec<String> {
    match words {
        [] => with_text(&["/task", "list"], 0, ""),
        [number] if number.parse::<usize>().is_ok() => with_text(&["/task", "show"], 1, rest),
        ["new", ..] => with_text(&["/task"], 1, rest),
        ["note" | "answer", ..] => with_text(&["/task"], 2, rest),
        [first, second, ..] if !is_task_command(first) && second.parse::<usize>().is_err() => {
            with_text(&["/task", "new"], 0, rest)
        }
        _ => with_text(&["/task"], usize::MAX, rest),
    }
}

fn flow_words(words: &[&str], rest: &str) -> Vec<String> {
    match words {
        [] => with_text(&["/flow", "list"], 0, ""),
        ["list" | "show" | "help" | "--help", ..] => with_text(&["/flow"], usize::MAX, rest),
        ["run", ..] => with_text(&["/flow"], 2, rest),
        _ => with_text(&["/flow", "run"], 1, rest),
    }
}

/// `lead`, the first `count` words of `rest` and the flags after them, and then all that is left as one text, exactly
/// as it was typed. Where a new task has an `@name` first, that is its agent.
fn with_text(lead: &[&str], count: usize, mut rest: &str) -> Vec<String> {
    let takes_value = |word: &str| word == "-a" || OPTIONS.contains(&word);
    let mut words: Vec<String> = lead.iter().map(|word| (*word).into()).collect();
    while let Some(word) = rest.split_whitespace().next() {
        let last = words.last().map_or("", String::as_str);
        let name = word.split('=').next().unwrap_or(word);
        let is_flag = takes_value(name) || SWITCHES.contains(&name) || name == "--help";
        if words.len() - lead.len() < count || is_flag || takes_value(last) {
            words.push(word.into());
        } else if word == "--" {
            words.extend([word.into(), rest.trim_start()[word.len()..].trim().into()]);
            break;
        } else if last == "new" && word.starts_with(['@', '＠']) {
            words.push(format!("--agent={}", word.trim_end_matches([',', ':'])));
        } else {
            words.extend(["--".into(), rest.trim().into()]);
            break;
        }
        rest = &rest.trim_start()[word.len()..];
    }
    words
}

/// Where the word before the cursor starts, and what it could become.
pub fn complete(before: &str, handles: &[String]) -> (usize, Vec<String>) {
    let word = before.rsplit(char::is_whitespace).next().unwrap_or_default();
    let word = word.rfind('@').map_or(word, |at| &word[at..]);
    let start = before.len() - word.len();
    let choices: Vec<String> =
        match (word.chars().next(), before[..start].split_whitespace().collect::<Vec<_>>().as_slice()) {
            (Some('/'), _) if start == 0 => COMMANDS.map(|(command, ..)| command.into()).into(),
            (Some('@'), _) => {
                handles.iter().map(String::as_str).chain(["all"]).map(|handle| format!("@{handle}")).collect()
            }
            (_, ["/mode", _]) => Mode::ALL.map(|mode| mode.to_string()).into(),
            _ => Vec::new(),
        };
    let typed = word.to_lowercase();
    (start, choices.into_iter().filter(|choice| choice.starts_with(&typed)).map(|choice| choice + " ").collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_single_line_that_names_a_command_is_one() {
        assert_eq!(parse("/EXIT "), Ok(Line::Exit));
        assert_eq!(parse("/mode @cc People"), Ok(Line::Mode("@cc", Mode::People)));
        for message in ["/exit\nmore", "a\n/exit", "/var/log/app.log @cc read this", " /exit", "// comment"] {
            assert_eq!(parse(message), Ok(Line::Message), "{message:?}");
        }
        assert!(parse("/exti").unwrap_err().contains("did you mean /exit?"));
        assert!(parse("/exit the loop early").unwrap_err().starts_with("use it as"));
        assert!(parse("/restart").unwrap_err().contains("/restart @name"));
    }

    #[test]
    fn a_request_is_taken_as_it_was_typed() {
        let task =
            |words: &[&str]| Ok(Line::Task(arguments(words.iter().map(|word| (*word).into()).collect()).unwrap()));
        assert_eq!(
            parse("/task @codex don't use  -r\nor --json"),
            task(&["", "new", "-a@codex", "don't use  -r\nor --json"])
        );
        assert_eq!(parse("/task answer 3 -1 it's"), task(&["", "answer", "3", "--", "-1 it's"]));
        assert_eq!(parse("/task"), task(&["", "list"]));
        assert!(["/task lsit", "/task sohw 3", "/task close the ticket"].iter().all(|slip| parse(slip).is_err()));
        assert!(parse("/task close the ticket").unwrap_err().ends_with("/task new"));
        assert!(parse("/task Help undo").is_err());
        assert_eq!(parse("/task new -a codex fix it"), task(&["", "new", "--agent=codex", "fix it"]));
        assert_eq!(parse("/task 3"), task(&["", "show", "3"]));
        let flow = ["", "run", "review", "--as", "writer=codex", "add \"retries"].map(Into::into);
        assert_eq!(
            parse("/flow review --as writer=codex add \"retries"),
            Ok(Line::Flow(arguments(flow.into()).unwrap()))
        );
    }

    #[test]
    fn a_flag_after_the_request_is_neither_obeyed_nor_sent() {
        for (line, flag) in [
            ("/flow consult which queue? --as senior=codex", "--as"),
            ("/flow tested fix the bug --trust ", "--trust"),
            ("/task explain up.py --read-only", "--read-only"),
            ("/task new fix it --agent=codex", "--agent"),
        ] {
            assert!(parse(line).unwrap_err().starts_with(&format!("put {flag} before")), "{line}");
        }
        for line in ["/task -- document --read-only", "/task note 3 try --trust", "/task drop --trust from the docs"] {
            assert!(parse(line).is_ok(), "{line}");
        }
        assert!(parse("/task fix 404").unwrap_err().ends_with("/task new"));
    }

    #[test]
    fn tab_completes_names_commands_and_modes() {
        let complete = |before| complete(before, &["cc".into(), "codex".into()]);
        assert_eq!(complete("麻烦@CO"), (6, vec!["@codex ".into()]));
        assert_eq!(complete("/int"), (0, vec!["/interrupt ".into()]));
        assert_eq!(complete("/mode @cc p"), (10, vec!["people ".into()]));
        assert_eq!(complete("see /int").1, Vec::<String>::new());
    }
}
