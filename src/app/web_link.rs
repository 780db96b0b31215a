//! `web` and `/web`: letting a browser in, and signing all of them out.

use std::process::{Command, Stdio};

use agent_room_protocol::{Name, api::Invitation, text};
use anyhow::{Context, Result};
use qrcode::{EcLevel, QrCode, render::unicode::Dense1x2};

use crate::{
    app::render::Style,
    cli::Invite,
    config::environment,
    discovery::{locate::Address, registry},
    server::auth::credentials::{BrowserSession, LINK_LIFE},
};

const WHITE_ON_BLACK: &str = "97;40";

/// Gives what to print. Its first line is the link.
pub async fn invite(
    address: &Address,
    name: Name,
    Invite { no_open, public_url, .. }: &Invite,
    style: Style,
) -> Result<String> {
    let own = match address {
        Address::Local { key, .. } => registry::get(key).context("the room has been closed")?.entry.url,
        Address::Remote { url, .. } => crate::discovery::locate::parse_url(url)?.origin().ascii_serialization(),
    };
    let (client, invitation) = (address.client()?, Invitation { name, public: public_url.clone() });
    let link =
        async || anyhow::Ok(format!("{}{}", public_url.as_ref().unwrap_or(&own), client.invite(&invitation).await?));
    let mut lines = vec![link().await?];
    match public_url {
        Some(_) => {
            let code =
                QrCode::with_error_correction_level(&lines[0], EcLevel::L).context("that address is too long")?;
            let blocks = code.render().dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build();
            lines.extend(blocks.lines().map(|line| style.paint(WHITE_ON_BLACK, line)));
            lines.push(format!("Your tunnel must lead to {own}."));
        }
        // The browser gets a link of its own, so that the printed one still works.
        None if !no_open => lines.extend(browse(&link().await?).err().map(|error| format!("{error:#}"))),
        None => {}
    }
    lines.extend(style.width.map(|_| format!("The link works once, within {} minutes.", LINK_LIFE.as_secs() / 60)));
    Ok(lines.join("\n"))
}

fn browse(link: &str) -> Result<()> {
    let usual = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
    let argv = shell_words::split(&environment::variable("BROWSER").unwrap_or(usual.into()))?;
    let (program, args) = argv.split_first().context("BROWSER names no program")?;
    let child = Command::new(program)
        .args(args)
        .arg(link)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn();
    let mut child = child.with_context(|| format!("Open it yourself, because `{program}` cannot be run"))?;
    std::thread::spawn(move || child.wait());
    Ok(())
}

pub async fn revoke() -> Result<String> {
    let count = BrowserSession::revoke_all()?;
    for open in registry::all().into_iter().filter(|found| found.alive && found.entry.is_own()) {
        // A page whose server does not hear this gets nothing more all the same.
        let _ = Address::of(&open.entry).client()?.recheck_browsers().await;
    }
    Ok(format!("signed out {}; no earlier link or public address works now", text::count(count, "browser")))
}
