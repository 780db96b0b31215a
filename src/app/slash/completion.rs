//! What Tab can make of the word before the cursor.

use agent_room_protocol::Mode;

use super::{
    catalog::{BEFORE_AN_AGENT, COMMANDS},
    choice::Choice,
    paths,
};

/// Gives the words that can follow a `/command` and its words so far. `cli/` knows them.
pub type NextWords = fn(&[&str]) -> Vec<String>;

/// Where the word before the cursor starts, and what it could become.
pub fn complete(before_cursor: &str, handles: &[String], next_words: NextWords) -> (usize, Vec<Choice>) {
    let word = before_cursor.rsplit(char::is_whitespace).next().unwrap_or_default();
    let start = before_cursor.len() - word.len();
    // Some scripts put no space before a mention.
    if let Some(at) = word.rfind('@').filter(|_| !word.contains('/')) {
        return (start + at, matching(&word[at..], mentions(handles)));
    }
    if let Some(arguments) = before_cursor.strip_prefix("/attach ") {
        let escaped_word = paths::last_escaped_word(arguments);
        return (before_cursor.len() - escaped_word.len(), paths::complete_escaped(escaped_word));
    }
    let earlier_words: Vec<&str> = before_cursor[..start].split_whitespace().collect();
    let words = match earlier_words[..] {
        _ if !before_cursor.starts_with('/') => Vec::new(),
        [] => COMMANDS.iter().map(|command| command.name.into()).collect(),
        ["/mode", _] => Mode::ALL.iter().map(Mode::to_string).collect(),
        _ if takes_an_agent(&earlier_words) => [next_words(&earlier_words), mentions(handles)].concat(),
        _ => next_words(&earlier_words),
    };
    let choices = matching(word, words);
    (start, if choices.is_empty() && !word.is_empty() { paths::complete(word) } else { choices })
}

fn takes_an_agent(earlier_words: &[&str]) -> bool {
    BEFORE_AN_AGENT.contains(&&*earlier_words.join(" "))
}

fn mentions(handles: &[String]) -> Vec<String> {
    handles.iter().map(String::as_str).chain(["all"]).map(|handle| format!("@{handle}")).collect()
}

fn matching(typed: &str, words: Vec<String>) -> Vec<Choice> {
    let typed = typed.to_lowercase();
    let matches = words.into_iter().filter(|word| word.starts_with(&typed));
    matches.map(|word| Choice { replacement: format!("{word} "), label: word }).collect()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn task_words(words: &[&str]) -> Vec<String> {
        if words == ["/task"] { vec!["show".into(), "land".into()] } else { Vec::new() }
    }

    /// The line as each of the choices would leave it.
    fn completed(line: &str) -> Vec<String> {
        let (start, choices) = complete(line, &["cc".into(), "codex".into()], task_words);
        choices.iter().map(|choice| format!("{}{}", &line[..start], choice.replacement)).collect()
    }

    #[test]
    fn names_commands_subcommands_and_modes() {
        assert_eq!(completed("麻烦@CO"), ["麻烦@codex "]);
        assert_eq!(completed("/int"), ["/interrupt "]);
        assert_eq!(completed("/mode @cc p"), ["/mode @cc people "]);
        assert_eq!(completed("/task sh"), ["/task show "]);
        assert_eq!(completed("/to "), ["/to @cc ", "/to @codex ", "/to @all "]);
        assert!(completed("see /interr").is_empty() && completed("see ").is_empty());
    }

    #[test]
    fn names_follow_every_command_that_takes_an_agent() {
        let with_agent = COMMANDS.iter().filter(|command| command.usage.contains('@')).map(|command| command.name);
        for words in with_agent.chain(["/allow always", "/interrupt --keep"]) {
            assert!(completed(&format!("{words} ")).contains(&format!("{words} @codex ")), "{words}");
        }
        assert!(completed("/task ").contains(&"/task show ".into()));
        assert!(completed("/search ").is_empty() && completed("/steer @cc ").is_empty());
    }

    #[test]
    fn paths_in_a_message_and_after_attach() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("shots")).unwrap();
        for name in ["shots/a b's@2x.png", "shots/.hidden", "shots/bell\x07", "notes.md"] {
            fs::write(folder.path().join(name), "").unwrap();
        }
        let root = folder.path().display();
        assert_eq!(completed(&format!("@cc read {root}/n")), [format!("@cc read {root}/notes.md ")]);
        assert_eq!(completed(&format!("{root}/s")), [format!("{root}/shots/")]);
        assert_eq!(completed(&format!("{root}/shots/.")), [format!("{root}/shots/.hidden ")]);
        for typed in ["shots/", r"shots/a\ b"] {
            assert_eq!(
                completed(&format!("/attach x {root}/{typed}")),
                [format!(r"/attach x {root}/shots/a\ b\'s@2x.png ")]
            );
        }
    }
}
