//! Text that is piped to a command, which takes it only with `--stdin`.

use std::io::{self, IsTerminal, Read};

use agent_room_protocol::{api::MAX_ATTACHMENT_BYTES, text};
use anyhow::{Context, Result, ensure};

use crate::app::output;

pub fn read() -> Result<String> {
    let mut bytes = Vec::new();
    io::stdin().take(MAX_ATTACHMENT_BYTES as u64 + 1).read_to_end(&mut bytes).context("cannot read stdin")?;
    ensure!(
        bytes.len() <= MAX_ATTACHMENT_BYTES,
        "--stdin takes at most {}; save the text in a file and send its path",
        text::size(MAX_ATTACHMENT_BYTES as u64)
    );
    let piped =
        String::from_utf8(bytes).context("nothing was sent, because stdin is not UTF-8 text; iconv can convert it")?;
    let piped = piped.trim_start_matches('\u{feff}');
    ensure!(!piped.trim().is_empty(), "nothing was sent, because --stdin got no text");
    Ok(piped.into())
}

/// The text is left unread, because it may be meant for a loop around the command. Call this last, so that the
/// pipe's writer has had time to begin.
pub fn warn_if_unread() {
    if !io::stdin().is_terminal() && rustix::io::ioctl_fionread(io::stdin()).is_ok_and(|bytes| bytes > 0) {
        output::warn("warning: the text on stdin was not sent; --stdin sends it");
    }
}
