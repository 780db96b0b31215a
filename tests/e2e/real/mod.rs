//! Tests with the real, pinned Claude Code and Codex and a scripted model. `scripts/test` installs and runs them.

use crate::harness::{Agent, Pane, Sandbox, Trio, wait_until};

/// The ways in which a prompt reaches a real CLI.
#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    Module,
    Paste,
    Codex,
}

impl Way {
    fn cli(self) -> &'static str {
        if self == Self::Codex { "codex" } else { "claude" }
    }

    /// A sandbox that has only this way's CLI.
    fn sandbox(self) -> Sandbox {
        let sandbox = Sandbox::new().with_real_clis();
        std::fs::remove_file(sandbox.bin.join(if self == Self::Codex { "claude" } else { "codex" })).unwrap();
        if self == Self::Paste {
            sandbox.write(".claude/settings.json", r#"{"disableAllHooks": true}"#);
        }
        sandbox
    }

    fn launch(self, sandbox: &Sandbox) -> Scene<'_> {
        let trio = sandbox.trio(&["--cc-arg=--permission-mode=manual"]);
        Scene { way: self, sandbox, agent: trio.agent(self.cli()), prompt: trio.prompt(), trio }
    }

    fn play(self, test: fn(&Scene)) {
        let sandbox = self.sandbox();
        let scene = self.launch(&sandbox);
        let via = if self == Self::Module { "module" } else { "paste" };
        wait_until(via, || scene.agent.wait_for_state("idle")["agent"]["via"] == via);
        test(&scene);
    }
}

/// One idle agent, and the prompt.
pub struct Scene<'a> {
    way: Way,
    sandbox: &'a Sandbox,
    trio: Trio<'a>,
    agent: Agent<'a>,
    prompt: Pane<'a>,
}

/// Makes a test of `fn name(&Scene)` for each way, or for those listed.
macro_rules! each_way {
    ($($name:ident),* $(,)?) => {$(each_way!($name: module Module, paste Paste, codex Codex);)*};
    ($name:ident: $($test:ident $way:ident),*) => {
        mod $name {
            $(
                #[test]
                #[ignore = "needs the real CLIs: run scripts/test"]
                fn $test() {
                    crate::real::Way::$way.play(super::$name);
                }
            )*
        }
    };
}

/// Makes a test of `fn name` for each of the listed kinds of agent. The calling file's `play` sets the agent up.
macro_rules! each_kind {
    ($name:ident: $($kind:ident),*) => {
        mod $name {
            $(
                #[test]
                #[ignore = "needs the real CLIs: run scripts/test"]
                fn $kind() {
                    super::play(stringify!($kind), super::$name);
                }
            )*
        }
    };
}

#[macro_use]
mod places;

mod activity;
mod agent_commands;
mod allow_rules;
mod answers;
mod app_server;
mod approvals;
mod attached_files;
mod branches;
mod copilot;
mod delivery;
mod flows;
mod headless;
pub mod levels;
mod opencode;
mod overnight;
mod pi;
mod qwen;
mod recovery;
mod requests;
mod sandboxed;
mod steering;
mod task_levels;
mod tasks;
mod teams;
mod thread_title;
mod together;
mod turns;
mod usage_limits;
mod verdicts;
