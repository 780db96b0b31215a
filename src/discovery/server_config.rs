//! All that it takes to start a room's server, or to start it again.

use std::path::PathBuf;

use agent_room_protocol::RoomName;
use serde::{Deserialize, Serialize};

pub const DEFAULT_HOST: &str = "127.0.0.1";
pub const DEFAULT_PORT: u16 = 43110;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ServerConfig {
    /// The room that the server is started for. Closing that room ends the server.
    pub room: RoomName,
    pub data_dir: PathBuf,
    pub project: PathBuf,
    pub host: String,
    pub port: u16,
    /// Whether a free port will do if `port` is taken.
    pub any_port: bool,
    pub no_auth: bool,
    /// The server runs in the background for a prompt, an agent or a task. It ends when they have gone, and they
    /// start it again if it dies.
    pub on_demand: bool,
}
