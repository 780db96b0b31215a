//! How the user describes the screen of an agent that we have no driver for.

use serde::{Deserialize, Serialize};

/// Regular expressions from the team file. Each matches a row of the screen in that state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Patterns {
    pub ready: Option<String>,
    pub busy: Option<String>,
    pub dialog: Option<String>,
}
