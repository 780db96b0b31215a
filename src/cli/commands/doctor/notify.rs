//! Checking `config.toml`, and trying its notify command.

use std::env;

use agent_room_protocol::calls::Notification;
use anyhow::{Context, Result, ensure};

use crate::{
    config::user::UserConfig,
    discovery::{DEFAULT_HOST, DEFAULT_PORT},
    launch::notify,
};

/// What the file says, if there is one.
pub fn check_config() -> Result<Option<String>> {
    let path = UserConfig::path()?;
    let subject = format!("settings {}", path.display());
    let Some(command) = UserConfig::read()?.notify else {
        return Ok(path.exists().then(|| format!("{subject}: no notify command")));
    };
    let program = command.program.display();
    let found = which::which_in(&command.program, env::var_os("PATH"), env::home_dir().unwrap_or_default());
    ensure!(found.is_ok(), "{subject}: the notify command `{program}` is not installed, or cannot be run");
    Ok(Some(format!("{subject}: `{program}` notifies you")))
}

pub async fn send_test() -> Result<String> {
    let config = UserConfig::read()?;
    let path = UserConfig::path()?;
    let command = config.notify.with_context(|| format!("{} has no notify command to try", path.display()))?;
    let notification =
        Notification { title: "Test from agent-room".into(), body: "This is a test of your notify command.".into() };
    notify::run(&command, &notification, &format!("http://{DEFAULT_HOST}:{DEFAULT_PORT}/"), config.notify_timeout)
        .await?;
    Ok(format!("`{}` took a test notification", command.program.display()))
}
