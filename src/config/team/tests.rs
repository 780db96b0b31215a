use agent_room_relay::Cli;

use super::{describe::describe, *};
use crate::config::toml_file::Source;

const CLEAN: &str = r#"room = "shop"
max_handoffs = 3

[agents.cc]
cli = "claude"
role = """
You write
the code."""
args = ["--model", "Opus"]
may_call = ["小明"]

[agents."小明"]
cli = "codex"
mode = "people"
context = 0
headless = true
"#;

/// The project's folder is `/`, so that results do not depend on where the file lies.
fn read(bytes: impl AsRef<[u8]>) -> Result<Team, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(FILE_NAME);
    std::fs::write(&path, bytes).unwrap();
    std::fs::write(folder.path().join("role.md"), "\u{feff}You write\r\nthe code.\r\n").unwrap();
    let team = Source::read(&path).and_then(|source| TeamFile { source, project: "/".into() }.team());
    team.map_err(|error| format!("{error:#}").replace(&format!("{}/", folder.path().display()), ""))
}

/// The clean file with `new` in the place of `old`.
fn clean_with(old: &str, new: &str) -> String {
    assert!(CLEAN.contains(old), "{old}");
    CLEAN.replace(old, new)
}

fn claude_with(lines: &str) -> String {
    format!("[agents.cc]\ncli = \"claude\"\n{lines}")
}

fn agent_of_kind(cli: &str, lines: &str) -> String {
    format!("[agents.x]\ncli = \"{cli}\"\n{lines}")
}

fn model_with(base_url: &str, lines: &str) -> String {
    agent_of_kind("model", &format!("base_url = \"{base_url}\"\nmodel = \"small\"\n{lines}"))
}

/// Trust is recorded as this text's digest, so any change to it asks every user again.
#[test]
fn what_the_human_is_shown() {
    insta::assert_snapshot!(describe(&read(CLEAN).unwrap()));
}

#[test]
fn a_file_as_people_save_or_type_it_reads_like_a_clean_one() {
    for variant in [
        format!("\u{feff}{}", clean_with("\n", "\r\n")),
        CLEAN.trim_end().into(),
        clean_with("[agents.cc]\ncli = \"claude\"", "[Agents.cc]\nCLI = \"Claude\""),
        clean_with("may_call = [\"小明\"]", "May-Call = \"＠小明\""),
        clean_with("max_handoffs", "maxHandoffs"),
        clean_with("\"people\"", "'PEOPLE'"),
        clean_with("role = \"\"\"\nYou write\nthe code.\"\"\"", "role_file = \"role.md\""),
    ] {
        assert_eq!(read(&variant), read(CLEAN), "{variant}");
    }
}

#[test]
fn each_mistake_has_its_file_its_line_and_a_way_out() {
    let mistakes = [
        "max_handofs = 2".into(),
        "max_handoffs = -1".into(),
        "[agent.cc]".into(),
        "[[agents]]\ncli = \"claude\"".into(),
        "[agents.cc]\nrole = \"x\"".into(),
        "[agents.小明]".into(),
        "[agents.all]".into(),
        "room = “shop”".into(),
        agent_of_kind("cluade", ""),
        claude_with("max_handoffs = 2"),
        claude_with("rol = \"x\""),
        claude_with("CLI = \"codex\""),
        claude_with("may_call = [\n\"cc\",\n\"cd\"]"),
        claude_with("args = \"--model opus\""),
        claude_with("headless = \"yes\""),
        claude_with("mode = \"mention\""),
        claude_with("cwd = \"/no/such\""),
        claude_with("role_file = \"gone.md\""),
        claude_with("command = [\"x\"]"),
        claude_with("remote = true\nargs = []"),
        claude_with("[agents.CC]"),
        claude_with("may_call = [\"sh\"]\n[agents.sh]\ncli = \"shell\""),
        claude_with("sandbox_write = [\"out\"]"),
        claude_with("sandbox = true\nsandbox_read = [\"$HOME/x\"]"),
        claude_with("sandbox = true\nsandbox_env = [\"A=b\"]"),
        claude_with("permissions = \"write\""),
        claude_with("permissions = \"edit\"\nargs = [\"--permission-mode\", \"plan\"]"),
        agent_of_kind("shell", "permissions = \"ask\""),
        claude_with("allow = [\"*\"]"),
        claude_with("fallback = \"codx\"\n[agents.codex]\ncli = \"codex\""),
        claude_with("fallback = \"cc\""),
        claude_with("sandbox = true\nfallback = \"codex\"\n[agents.codex]\ncli = \"codex\""),
        claude_with("fallback = \"sh\"\n[agents.sh]\ncli = \"shell\""),
        agent_of_kind("gemini", "headless = false"),
        agent_of_kind("acp", ""),
        agent_of_kind("claude", "model = \"opus\""),
        agent_of_kind("model", "model = \"small\""),
        agent_of_kind("model", "base_url = \"localhost:11434\""),
        agent_of_kind("model", "base_url = \"a.test/v1\""),
        model_with("https://a.test", "args = [\"-v\"]"),
        model_with("https://a.test", "permissions = \"edit\""),
        model_with("https://a.test", "api_key_env = \"gsk_Q7xT2mV9kL4p\""),
        model_with("http://a.test", "api_key_env = \"KEY\""),
        agent_of_kind("command", "command = [\"llm\"]"),
        agent_of_kind("custom", "command = [\"x\"]"),
        agent_of_kind("custom", "command = [\"x\"]\nready = '.*'"),
        agent_of_kind("custom", "command = [\"x\"]\nready = \"\\$ \""),
    ];
    let errors = mistakes.map(|file: String| read(file).unwrap_err());
    insta::assert_snapshot!(errors.join("\n"));
    let wide: Vec<u8> = CLEAN.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(wide).unwrap_err(), "agent-room.toml is not UTF-8 text; save it as UTF-8");
}

#[test]
fn what_init_writes_is_a_team_with_its_comments_in_or_out() {
    let written = template::for_clis(&Cli::products(), true, Some("cargo test"));
    assert_eq!(read(&written).unwrap().agents.len(), Cli::products().len());
    let all = read(written.replace("# ro", "ro").replace("# [", "[").replace("# cli", "cli")).unwrap();
    assert_eq!(all.agents.len(), Cli::products().len() + 1);
    assert!(all.agents[1].settings.role.is_some());
}
