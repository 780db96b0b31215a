//! What `--help`, the man pages and docs/commands.md share. All three are made from the commands' definitions.

pub mod examples;
pub mod groups;

use clap::Command;

const FOOTER: &str = "`agent-room COMMAND --help` explains a command, with its options and examples.";

/// Gives the program a help that starts with examples, and lists the commands in their groups.
pub fn with_grouped_commands(program: Command) -> Command {
    let heading = program.get_styles().get_header();
    let literal = program.get_styles().get_literal();
    let mut template = String::from("{about}{after-help}\n\n{usage-heading} {usage}\n\n");
    for group in groups::of(&program) {
        template += &format!("{heading}{}:{heading:#}\n", group.heading);
        for command in group.commands {
            template += &format!("  {literal}{:<11}{literal:#}  {}\n", command.get_name(), summary(command));
        }
        template += "\n";
    }
    template += &format!("{heading}Options:{heading:#}\n{{options}}\n\n{FOOTER}");
    program.help_template(template)
}

/// Fills in the flags and the full names that clap otherwise defers until a command is run.
pub fn for_manuals(program: Command) -> Command {
    let mut program = program.disable_help_subcommand(true);
    program.build();
    program
}

/// The command itself, and then every public command below it, in the order of the help.
pub fn with_public_subcommands(command: &Command) -> Vec<&Command> {
    let subcommands = groups::of(command).into_iter().flat_map(|group| group.commands);
    [command].into_iter().chain(subcommands.flat_map(with_public_subcommands)).collect()
}

pub fn summary(command: &Command) -> String {
    command.get_about().map(ToString::to_string).unwrap_or_default()
}

/// One line for each way to call the command.
pub fn usage(command: &Command) -> String {
    let usage = command.clone().render_usage().to_string();
    usage.trim_start_matches("Usage:").lines().map(str::trim).collect::<Vec<_>>().join("\n")
}

/// The command's examples, without their heading and their indent.
pub fn example_lines(command: &Command) -> Vec<String> {
    let examples = command.get_after_long_help().or(command.get_after_help());
    let text = examples.map(ToString::to_string).unwrap_or_default();
    text.lines().skip(1).map(|line| line.trim_start().to_owned()).collect()
}
