//! `man-pages`: a man page for the program, and one for each public command. The packages ship them.

use std::{fs, io, path::Path};

use anyhow::{Context, Result};
use clap::Command;
use clap_mangen::{
    Man,
    roff::{Roff, bold, roman},
};

use crate::cli::help;

pub fn run(folder: &Path, program: Command) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let program = help::for_manuals(program);
    for command in help::with_public_subcommands(&program) {
        let path = folder.join(format!("{}.1", page_name(command)));
        fs::write(&path, render(command)?).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

/// Such as `agent-room-task-new`.
fn page_name(command: &Command) -> &str {
    command.get_display_name().unwrap_or(command.get_name())
}

/// `Man::render` would reflow the examples into one paragraph, and would list the commands without their groups.
fn render(command: &Command) -> io::Result<Vec<u8>> {
    let man = Man::new(command.clone().override_usage(help::usage(command)))
        .title(page_name(command).to_uppercase())
        .source(concat!("agent-room ", env!("CARGO_PKG_VERSION")));
    let mut page = Vec::new();
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_description_section(&mut page)?;
    examples_section(command).to_writer(&mut page)?;
    commands_section(command).to_writer(&mut page)?;
    man.render_options_section(&mut page)?;
    see_also_section(command).to_writer(&mut page)?;
    Ok(page)
}

fn examples_section(command: &Command) -> Roff {
    let mut section = Roff::new();
    let examples = help::example_lines(command);
    if !examples.is_empty() {
        section.control("SH", ["EXAMPLES"]).control("nf", []);
        for line in examples {
            section.text([roman(line)]);
        }
        section.control("fi", []);
    }
    section
}

fn commands_section(command: &Command) -> Roff {
    let mut section = Roff::new();
    for group in help::groups::of(command) {
        section.control("SH", [group.heading.to_uppercase().as_str()]);
        for subcommand in group.commands {
            section.control("TP", []).text([bold(page_name(subcommand)), roman("(1)")]);
            section.text([roman(help::summary(subcommand))]);
        }
    }
    section
}

/// Names the page of the command that this one belongs to.
fn see_also_section(command: &Command) -> Roff {
    let mut section = Roff::new();
    if let Some(parent) = page_name(command).strip_suffix(&format!("-{}", command.get_name())) {
        section.control("SH", ["SEE ALSO"]).text([bold(parent), roman("(1)")]);
    }
    section
}
