//! What the user has configured: the team file, flows, trust in those files, paths and the environment.

pub mod environment;
pub mod flows;
pub mod model_keys;
pub mod paths;
pub mod saved_environment;
pub mod shell_command;
pub mod slug;
pub mod team;
mod text_file;
mod toml_file;
pub mod trust;
pub mod user;
