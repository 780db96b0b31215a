//! A team as the human is shown it before trusting its file.
//!
//! The description is made from what was parsed and not from the file's text, so that no layout or comment can hide
//! anything. Its digest is the record of trust, so a change to its wording asks every user again.

use agent_room_protocol::{Mode, text};
use agent_room_relay::Program;

use super::{
    agent::{Agent, Team, Workplace},
    endpoint::describe_endpoint,
    permissions::describe_allowed_commands,
    sandbox::describe_sandbox,
    task_settings::TaskSettings,
};
use crate::config::trust;

pub fn describe(team: &Team) -> String {
    let mut parts: Vec<String> = team.agents.iter().map(describe_agent).collect();
    if !team.allow.is_empty() {
        parts
            .push(format!("every agent may run unasked: {}", trust::indented(&describe_allowed_commands(&team.allow))));
    }
    if let Some(grants) = &team.sandbox {
        parts.push(format!("sandbox: {}", trust::indented(&describe_sandbox(grants))));
    }
    parts.push(format!("limits: {}", team.limits));
    parts.extend(describe_tasks(&team.tasks));
    parts.join("\n")
}

fn describe_tasks(settings: &TaskSettings) -> Vec<String> {
    let TaskSettings { branch, check, setup, copy } = settings;
    let mut lines = Vec::from_iter(branch.then(|| "each task has a branch".to_owned()));
    lines.extend(check.iter().map(|command| format!("check: {}", trust::indented(command))));
    lines.extend(setup.iter().map(|command| format!("set-up: {}", trust::indented(command))));
    if !copy.is_empty() {
        lines.push(format!("copy: {}", trust::indented(&shell_words::join(copy))));
    }
    lines
}

fn describe_agent(agent: &Agent) -> String {
    let headless = if agent.program.headless { ", headless" } else { "" };
    let mut description = format!("@{} ({}{headless})", agent.handle(), agent.program.cli.name());
    for (label, value) in facts(agent) {
        description += &format!("\n  {label}: {}", trust::indented(&value));
    }
    description
}

/// Each of the agent's settings that is worth showing, with its label.
fn facts(agent: &Agent) -> Vec<(&'static str, String)> {
    let mut facts = Vec::new();
    let command_line = command_line(&agent.program);
    if !command_line.is_empty() && agent.workplace != Workplace::Remote {
        facts.push(("runs", command_line));
    }
    facts.extend(agent.program.endpoint.iter().flat_map(describe_endpoint));
    facts.push(("in", describe_workplace(&agent.workplace)));
    if let Some(level) = agent.program.permissions {
        facts.push(("permissions", level.to_string()));
    }
    if !agent.settings.allow.is_empty() {
        facts.push(("may run unasked", describe_allowed_commands(&agent.settings.allow)));
    }
    if let Some(grants) = &agent.program.sandbox {
        facts.push(("sandbox", describe_sandbox(grants)));
    }
    if let Some(mode) = agent.mode
        && mode != Mode::default()
    {
        facts.push(("mode", mode.to_string()));
    }
    if !agent.settings.may_call.is_empty() {
        facts.push(("may call", text::handles(&agent.settings.may_call)));
    }
    if let Some(fallback) = &agent.settings.fallback {
        facts.push(("fallback", format!("@{fallback}")));
    }
    let patterns = &agent.program.patterns;
    if patterns.ready.is_some() {
        let given = [&patterns.ready, &patterns.busy, &patterns.dialog].into_iter().flatten();
        facts.push(("patterns", shell_words::join(given)));
    }
    if let Some(role) = &agent.settings.role {
        facts.push(("role", role.to_string()));
    }
    facts
}

fn command_line(program: &Program) -> String {
    let mut argv: Vec<String> = Vec::new();
    if program.cli.product().is_some() {
        argv.push(program.cli.name().into());
    }
    argv.extend_from_slice(&program.command);
    argv.extend(program.args.iter().map(|arg| arg.to_string_lossy().into_owned()));
    shell_words::join(argv)
}

fn describe_workplace(workplace: &Workplace) -> String {
    match workplace {
        Workplace::Folder(folder) => folder.display().to_string(),
        Workplace::Worktree(_) => "a git worktree of its own".into(),
        Workplace::Remote => "a terminal on another machine".into(),
    }
}
