//! Playing a scenario from `tests/node/page` in a headless browser.

use std::{env, path::PathBuf};

use super::{Process, Sandbox, node_tools};

const CHROMIUM_NAMES: [&str; 4] =
    ["chromium", "chromium-browser", "google-chrome", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"];
const FIREFOX_NAMES: [&str; 3] = ["firefox-esr", "firefox", "/Applications/Firefox.app/Contents/MacOS/firefox"];

impl Sandbox {
    /// Plays the scenario in Chromium, and gives what it wrote to stderr.
    pub fn play(&self, scenario: &str) -> String {
        self.play_in("CHROMIUM", find_browser(&CHROMIUM_NAMES), scenario)
    }

    pub fn play_in_firefox(&self, scenario: &str) -> String {
        self.play_in("FIREFOX", find_browser(&FIREFOX_NAMES), scenario)
    }

    fn play_in(&self, browser_variable: &str, browser: PathBuf, scenario: &str) -> String {
        let mut node = self.command("node");
        node.arg(node_tools().join("page/run.js")).arg(scenario);
        node.env(browser_variable, browser).env("SYSTEM_PATH", env::var_os("PATH").unwrap());
        // `scripts/screenshots` names a folder for them.
        if let Some(folder) = env::var_os("AGENT_ROOM_TEST_SCREENSHOTS") {
            node.env("SCREENSHOTS", folder);
        }
        // Each of a scenario's waits has a deadline of its own.
        let mut process = Process::start(&mut node);
        assert!(process.child.wait().unwrap().success(), "{}", process.stderr());
        process.stderr()
    }
}

fn find_browser(names: &[&str]) -> PathBuf {
    let program = names.iter().find_map(|name| which::which(name).ok());
    program.unwrap_or_else(|| panic!("{} is missing; run scripts/test", names[0]))
}
