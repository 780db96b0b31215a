//! Generates docs/commands.md from the commands' definitions, and checks the help against them.

use std::{env, fs, path::Path};

use clap::{Arg, Command};
use regex::Regex;

use super::{help, program};

const FILE: &str = "docs/commands.md";
const REGENERATE: &str = "UPDATE_COMMAND_DOCS=1 cargo test --bin agent-room cli::reference";
const LINE_WIDTH: usize = 120;
const INTRODUCTION: &str = "This page has the same text as `agent-room COMMAND --help` and the man pages. \
    [The command line](cli.md) has what all commands share: how a room is chosen, output for scripts, exit statuses \
    and environment variables.";

fn generate() -> String {
    let program = help::for_manuals(program::definitions());
    let mut blocks = vec![
        format!("<!-- Generated from src/cli/. Do not edit it; run `{REGENERATE}`. -->"),
        "# Command reference".into(),
    ];
    blocks.extend(examples(&program));
    blocks.push(wrap(INTRODUCTION));
    blocks.extend(help::groups::of(&program).iter().map(|group| contents_table(group.heading, &group.commands)));
    for group in help::groups::of(&program) {
        blocks.push(format!("## {}", group.heading));
        blocks.extend(group.commands.into_iter().flat_map(help::with_public_subcommands).flat_map(section));
    }
    blocks.join("\n\n") + "\n"
}

/// Such as `task new`.
fn full_name(command: &Command) -> &str {
    command.get_bin_name().unwrap().trim_start_matches("agent-room ")
}

fn contents_table(heading: &str, commands: &[&Command]) -> String {
    let mut table = format!("| {heading} | |\n|---|---|");
    for command in commands {
        let name = full_name(command);
        table += &format!("\n| [`{name}`](#{}) | {} |", name.replace(' ', "-"), help::summary(command));
    }
    table
}

fn section(command: &Command) -> Vec<String> {
    let description = command.get_long_about().or(command.get_about()).unwrap().to_string();
    let mut paragraphs = description.split("\n\n").map(|paragraph| wrap(&as_markdown(paragraph)));
    let mut blocks = vec![format!("### {}", full_name(command))];
    blocks.extend(paragraphs.next());
    blocks.extend(examples(command));
    blocks.extend(paragraphs);
    blocks.push(format!("```text\n{}\n```", help::usage(command)));
    blocks.extend(help::groups::of(command).iter().map(|group| contents_table(group.heading, &group.commands)));
    blocks.extend(arguments(command));
    blocks
}

fn examples(command: &Command) -> Option<String> {
    let lines = help::example_lines(command);
    (!lines.is_empty()).then(|| format!("```sh\n{}\n```", lines.join("\n")))
}

/// The options that a subcommand inherits are listed once, with its parent.
fn arguments(command: &Command) -> Vec<String> {
    let parent = full_name(command).split_once(' ').map(|(parent, _)| parent);
    let own = command.get_arguments().filter(|arg| parent.is_none() || !arg.is_global_set());
    let mut listed: Vec<&Arg> = own.filter(|arg| !arg.is_hide_set() && arg.get_id() != "help").collect();
    listed.sort_by_key(|arg| !arg.is_positional());
    let mut blocks = Vec::new();
    if !listed.is_empty() {
        let rows: Vec<String> = listed.into_iter().map(argument_row).collect();
        blocks.push(format!("| Argument | Meaning |\n|---|---|\n{}", rows.join("\n")));
    }
    blocks.extend(parent.map(|parent| format!("The options of [`{parent}`](#{parent}) apply too.")));
    blocks
}

fn argument_row(arg: &Arg) -> String {
    let short = arg.get_short().map(|letter| format!("-{letter}, ")).unwrap_or_default();
    let help = arg.get_long_help().or(arg.get_help()).unwrap_or_else(|| panic!("{arg} needs a doc comment"));
    let mut sentences: Vec<String> = help.to_string().split("\n\n").map(as_markdown).collect();
    if arg.get_action().takes_values() {
        let choices = arg.get_possible_values();
        let choices: Vec<&str> = choices.iter().filter(|it| !it.is_hide_set()).map(|it| it.get_name()).collect();
        if !choices.is_empty() {
            sentences.push(format!("Choices: `{}`.", choices.join("`, `")));
        }
        sentences.extend(arg.get_default_values().iter().map(|value| format!("Default: `{}`.", value.display())));
    }
    format!("| `{short}{}` | {} |", arg.to_string().replace('|', "\\|"), sentences.join(" ").replace('|', "\\|"))
}

/// Ends the paragraph with a full stop, makes a sentence of its default, and links the pages that it names.
fn as_markdown(paragraph: &str) -> String {
    let default = Regex::new(r" \[default: (.*)\]$").unwrap();
    let page = Regex::new(r"docs/([a-z-]+\.md)").unwrap();
    let flag = Regex::new(r"(^| )(--[a-z][a-z-]*)").unwrap();
    let text = default.replace(paragraph, ". Default: $1");
    let text = page.replace_all(&text, "[$1]($1)");
    let mut parts: Vec<String> = text.split('`').map(String::from).collect();
    for outside_code in parts.iter_mut().step_by(2) {
        *outside_code = flag.replace_all(outside_code, "$1`$2`").into_owned();
    }
    format!("{}.", parts.join("`").trim_end_matches('.'))
}

fn wrap(paragraph: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in paragraph.split(' ') {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < LINE_WIDTH => *line += &format!(" {word}"),
            _ => lines.push(word.into()),
        }
    }
    lines.join("\n")
}

#[test]
fn the_generated_page_is_up_to_date() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(FILE);
    let generated = generate();
    if env::var_os("UPDATE_COMMAND_DOCS").is_some() {
        fs::write(&path, &generated).unwrap();
    }
    assert!(fs::read_to_string(&path).unwrap() == generated, "{FILE} is stale; run `{REGENERATE}`");
}

#[test]
fn every_page_that_the_help_names_exists() {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs");
    for link in Regex::new(r"\]\(([a-z-]+\.md)\)").unwrap().captures_iter(&generate()) {
        assert!(docs.join(&link[1]).exists(), "the help names docs/{}", &link[1]);
    }
}

#[test]
fn every_public_command_is_in_one_group() {
    let program = program::definitions();
    let grouped: Vec<&Command> = help::groups::of(&program).into_iter().flat_map(|group| group.commands).collect();
    for command in program.get_subcommands() {
        let name = command.get_name();
        let times_listed = grouped.iter().filter(|listed| listed.get_name() == name).count();
        assert_eq!(times_listed, usize::from(!command.is_hide_set()), "see to `{name}` in src/cli/help/groups.rs");
    }
}

#[test]
fn every_example_is_a_valid_command_line() {
    let program = help::for_manuals(program::definitions());
    let lines: Vec<String> =
        help::with_public_subcommands(&program).into_iter().flat_map(help::example_lines).collect();
    assert!(!lines.is_empty());
    for line in lines {
        let words = shell_words::split(&line).unwrap();
        let mut parts = words.split(|word| ["|", "<", ">"].contains(&word.as_str()));
        let command = parts.find(|part| part[0] == "agent-room").unwrap_or_else(|| panic!("no command in: {line}"));
        if let Err(error) = program::definitions().try_get_matches_from(command) {
            panic!("{line}\n{error}");
        }
    }
}
