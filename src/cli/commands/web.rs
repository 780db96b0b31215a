//! `web`: letting a browser in.

use std::io::{self, Write};

use agent_room_protocol::client::Url;
use anyhow::Result;
use clap::{Args, Parser};

use crate::{
    app::{
        output,
        render::Style,
        web_link::{self, LinkRequest},
    },
    cli::args::{DataDirArgs, NameArgs, RoomArgs},
};

#[derive(Args)]
pub struct WebArgs {
    #[command(flatten)]
    link: LinkArgs,
    /// Sign in to every project: a list of all your rooms, with what needs you in each
    #[arg(short, long, conflicts_with_all = ["room", "server", "data_dir", "revoke"])]
    all: bool,
    /// With --all, the port to listen on [default: the last one, or 43100]
    #[arg(short, long, requires = "all")]
    port: Option<u16>,
    #[command(flatten)]
    room: RoomArgs,
    #[command(flatten)]
    user: NameArgs,
    #[command(flatten)]
    storage: DataDirArgs,
}

// `/web` takes these too.
#[derive(Parser)]
pub struct LinkArgs {
    /// Only print the link
    #[arg(long)]
    no_open: bool,
    /// The address of your own tunnel to the server; the link is for that, and comes as a QR code too
    #[arg(long, value_name = "URL", value_parser = parse_origin)]
    public_url: Option<String>,
    /// Sign every browser out, of every room
    #[arg(long, conflicts_with_all = ["no_open", "public_url"])]
    pub revoke: bool,
}

impl LinkArgs {
    pub fn request(self) -> LinkRequest {
        match self.public_url {
            Some(origin) => LinkRequest::Tunnel(origin),
            None if self.no_open => LinkRequest::Print,
            None => LinkRequest::Open,
        }
    }
}

fn parse_origin(text: &str) -> Result<String, &'static str> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or("give it with its scheme, such as https://box.example.net")?;
    if url.path() != "/" || url.query().is_some() || !url.username().is_empty() {
        return Err("give only the scheme, the host and the port");
    }
    Ok(url.origin().ascii_serialization())
}

pub async fn run(WebArgs { link, all, port, room, user, storage }: WebArgs) -> Result<()> {
    if link.revoke {
        return Ok(output::say(&web_link::sign_out_browsers().await?)?);
    }
    let invitation = if all {
        web_link::invite_to_all(port, user.name(), &link.request(), Style::of_stdout()).await?
    } else {
        let address = room.choice().open(storage.data_dir.as_deref()).await?;
        web_link::invite(&address, user.name(), &link.request(), Style::of_stdout()).await?
    };
    // The QR code has colours, which `output::say` would take out.
    Ok(writeln!(io::stdout(), "{invitation}")?)
}
