//! `web` and `/web`: letting a browser in, and signing all browsers out.

use std::{
    process::{Command, Stdio},
    thread,
};

use agent_room_protocol::{Name, api::Invitation, text};
use anyhow::{Context, Result};
use qrcode::{EcLevel, QrCode, render::unicode::Dense1x2};

use super::render::Style;
use crate::{
    config::environment,
    discovery::{Address, hub, registry},
    server::auth::credentials::{BrowserSession, LINK_LIFE, all_rooms},
};

const WHITE_ON_BLACK: &str = "97;40";

#[derive(Debug, PartialEq)]
pub enum LinkRequest {
    /// A link for this machine, which is also opened in the user's browser.
    Open,
    /// A link for this machine, which is only printed.
    Print,
    /// A link through the user's own tunnel, which has this origin.
    Tunnel(String),
}

impl LinkRequest {
    fn tunnel(&self) -> Option<String> {
        if let Self::Tunnel(origin) = self { Some(origin.clone()) } else { None }
    }
}

/// Makes a link to one room, and returns what to print. The first line is the link.
pub async fn invite(address: &Address, name: Name, request: &LinkRequest, style: Style) -> Result<String> {
    let client = address.client()?;
    let invitation = Invitation { name, public: request.tunnel() };
    let new_link = async || Ok(client.invite(&invitation).await?);
    hand_out_link(&address.origin()?, new_link, request, style).await
}

/// The same for the list of all rooms, whose server this starts.
pub async fn invite_to_all(port: Option<u16>, name: Name, request: &LinkRequest, style: Style) -> Result<String> {
    let hub = hub::start(port)?;
    let new_link = async || {
        let code = BrowserSession::issue_link(all_rooms(), name.clone(), request.tunnel(), hub.port)?;
        Ok(format!("/in/{code}"))
    };
    hand_out_link(&hub.url(), new_link, request, style).await
}

/// `new_link` gives the path of a link that works once.
async fn hand_out_link(
    server_origin: &str,
    new_link: impl AsyncFn() -> Result<String>,
    request: &LinkRequest,
    style: Style,
) -> Result<String> {
    let origin = request.tunnel().unwrap_or(server_origin.into());
    let mut lines = vec![format!("{origin}{}", new_link().await?)];
    match request {
        LinkRequest::Open => {
            // The browser gets a link of its own, so that the printed one still works.
            if let Err(error) = open_in_browser(&format!("{origin}{}", new_link().await?)) {
                lines.push(format!("{error:#}"));
            }
        }
        LinkRequest::Print => {}
        LinkRequest::Tunnel(_) => {
            lines.extend(qr_code(&lines[0], style)?);
            lines.push(format!("Your tunnel must forward to {server_origin}."));
        }
    }
    let is_terminal = style.width.is_some();
    if is_terminal {
        lines.push(format!("The link works once, within {} minutes.", LINK_LIFE.as_secs() / 60));
    }
    Ok(lines.join("\n"))
}

fn qr_code(link: &str, style: Style) -> Result<Vec<String>> {
    let code = QrCode::with_error_correction_level(link, EcLevel::L).context("that address is too long")?;
    let blocks = code.render().dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build();
    Ok(blocks.lines().map(|line| style.paint(WHITE_ON_BLACK, line)).collect())
}

fn open_in_browser(link: &str) -> Result<()> {
    let system_opener = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
    let argv = shell_words::split(&environment::variable("BROWSER").unwrap_or(system_opener.into()))?;
    let (program, args) = argv.split_first().context("BROWSER names no program")?;
    let mut browser = Command::new(program)
        .args(args)
        .arg(link)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .with_context(|| format!("Open it yourself, because `{program}` cannot be run"))?;
    thread::spawn(move || browser.wait());
    Ok(())
}

pub async fn sign_out_browsers() -> Result<String> {
    let count = BrowserSession::revoke_all()?;
    hub::stop()?;
    for found in registry::all() {
        if found.is_alive && found.entry.is_own() {
            // This ends the browsers' streams at once. If a server does not hear it, they still get nothing more.
            let _ = Address::of(&found.entry).client()?.recheck_browsers().await;
        }
    }
    Ok(format!("signed out {}; no earlier link or public address works now", text::count(count, "browser")))
}
