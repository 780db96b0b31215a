//! Reading a line from the prompt: a message, or a `/command`.

use agent_room_protocol::{Mode, text};

use super::{
    style::{BOLD, DIM, Style},
    view,
    wrap::Filler,
};
use crate::cli::Recruit;

/// Each command, what may follow it, and what it does.
const COMMANDS: [(&str, &str, &str); 16] = [
    ("/who", "", "who is here, and what each agent is doing"),
    ("/history", "", "the last 50 messages"),
    ("/search", "TEXT", "find messages in every room"),
    ("/archive", "", "write an archive now"),
    ("/allow", "[@name]", "let an agent do what it asks"),
    ("/deny", "[@name] [reason]", "refuse it"),
    ("/interrupt", "[@name]", "end a turn and cancel what waits"),
    ("/restart", "@name", "launch an agent again, on its own conversation"),
    ("/mode", "@name MODE", "mentioned, people, agents, everyone or silent"),
    ("/add", "AGENT|CLI [NAME]", "add one from the team file, or claude, codex, gemini or shell"),
    ("/remove", "@name", "take an agent out of the room"),
    ("/continue", "[@name]", "release mail held by the cap or from an earlier run"),
    ("/force", "@name", "paste held mail at a screen that is not recognised"),
    ("/help", "", "this list"),
    ("/exit", "", "archive and close the room"),
    ("/quit", "", "the same"),
];

const KEYS: &str = "@name or @all prompts agents. Tab completes. Alt+Enter or Ctrl-O starts a new line. \
Ctrl-C clears the draft. To send a line that starts like a command, put a space before it.";

pub fn help(style: Style) -> String {
    let entry = |(command, usage, purpose): &(&str, &str, &str)| {
        let mut line = Filler::new(style, BOLD, format!("{command} {usage}").trim_end());
        line.text(DIM, &format!("- {purpose}"));
        line.finish()
    };
    COMMANDS.iter().map(entry).chain([view::notice(KEYS, DIM, style)]).collect::<Vec<_>>().join("\n")
}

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
    Steer(&'a str, Option<&'a str>),
    Mode(&'a str, Mode),
    Add(Box<Recruit>),
}

/// An error is a hint, and the line goes back to the human as a draft.
pub fn parse(line: &str) -> Result<Line<'_>, String> {
    if line.trim().is_empty() {
        return Ok(Line::Blank);
    }
    let (first, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    // A path such as /var/log/app.log is no command, and nor is anything in a paste of several lines.
    let is_word = first.strip_prefix('/').is_some_and(|word| word.chars().all(|c| c.is_ascii_alphabetic() || c == '?'));
    if !is_word || line.trim_end().contains('\n') {
        return Ok(Line::Message);
    }
    let name = first.to_ascii_lowercase();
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
            Line::Steer(&command[1..], words.first().copied())
        }
        ("/add", [_, ..]) => Line::Add(Box::new(arguments(line)?)),
        ("/mode", [agent, mode]) => Line::Mode(agent, mode.parse()?),
        _ => return Err(format!("use it as: {command} {usage}")),
    })
}

/// For a command that takes what its shell form does.
fn arguments<T: clap::Parser>(line: &str) -> Result<T, String> {
    let words = shell_words::split(line).map_err(|error| error.to_string())?;
    T::try_parse_from(words).map_err(|error| error.to_string().replace("\n\n", "\n").trim().into())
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
    fn tab_completes_names_commands_and_modes() {
        let complete = |before| complete(before, &["cc".into(), "codex".into()]);
        assert_eq!(complete("麻烦@CO"), (6, vec!["@codex ".into()]));
        assert_eq!(complete("/int"), (0, vec!["/interrupt ".into()]));
        assert_eq!(complete("/mode @cc p"), (10, vec!["people ".into()]));
        assert_eq!(complete("see /int").1, Vec::<String>::new());
    }
}
