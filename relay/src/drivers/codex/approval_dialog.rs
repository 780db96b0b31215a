//! Reading Codex's approval dialog off the screen, to tell which request it is about.

use std::{
    collections::BTreeSet,
    path::{Component, Path, PathBuf},
};

use crate::{
    permissions::{Call, Effect},
    terminal::Screen,
};

/// The first option, without its white space, of a dialog in which `y` approves once.
const APPROVE_OPTION: &str = "1.Yes,proceed(y)";
/// This starts the row that stands for the rows which do not fit in the pane.
const FOLD_MARK: &str = "[…";
const DESTINATION: &str = "Destination:";

/// The texts here are without their white space, because wrapping moves it about.
pub struct ApprovalDialog {
    /// What is between the dialog's title and its options, or the fold if there is one.
    text: String,
    is_folded: bool,
    /// The text from each row that starts with `$`. One of them is the command, and the others are a part of it or
    /// of the model's reason.
    commands: Vec<String>,
}

impl ApprovalDialog {
    pub fn read(screen: &Screen) -> Option<Self> {
        let first_option = screen.rows.iter().rposition(|row| is_first_option(row))?;
        let (above, options) = screen.rows.split_at(first_option);
        if !squeezed(&options.concat()).contains(APPROVE_OPTION) {
            return None;
        }
        let mut rows: Vec<&str> = above.iter().map(|row| row.trim()).filter(|row| !row.is_empty()).collect();
        let is_folded = rows.pop_if(|row| row.starts_with(FOLD_MARK)).is_some();
        let title = rows.iter().rposition(|row| is_title(row));
        let rows = &rows[title.map_or(0, |title| title + 1)..];

        let mut commands = Vec::new();
        for (index, row) in rows.iter().enumerate() {
            if row.starts_with("$ ") {
                commands.push(squeezed(&rows[index..].concat()[1..]));
            }
        }
        Some(Self { text: squeezed(&rows.concat()), is_folded, commands })
    }

    /// Whether the pane is so small that the dialog shows nothing of its command or its files.
    pub fn shows_no_subject(&self) -> bool {
        self.commands.is_empty() && !self.text.contains(DESTINATION)
    }

    /// Whether what can be seen of the dialog is what Codex would show for `call`.
    pub fn fits(&self, call: &Call) -> bool {
        match &call.effect {
            Effect::Command { command, .. } => self.fits_command(&squeezed(command)),
            Effect::Edit(edits) => {
                let paths = edits.iter().flat_map(|edit| edit.move_to.iter().chain([&edit.path]));
                self.fits_destinations(&paths.map(|path| squeezed(&without_dots(path))).collect())
            }
            // Such a call is a patch that we could not read, and no other tool has this dialog.
            Effect::Tool { .. } => self.commands.is_empty() && self.text.contains(DESTINATION),
            Effect::Unknown => false,
        }
    }

    fn fits_command(&self, command: &str) -> bool {
        self.commands.iter().any(|shown| shown == command || (self.is_folded && command.starts_with(shown)))
    }

    fn fits_destinations(&self, paths: &BTreeSet<String>) -> bool {
        let shown: Vec<&str> = self.text.split(DESTINATION).skip(1).collect();
        let Some((last, others)) = shown.split_last() else { return false };
        let has_last = paths.contains(*last) || (self.is_folded && paths.iter().any(|path| path.starts_with(last)));
        has_last && others.iter().all(|path| paths.contains(*path)) && (self.is_folded || shown.len() == paths.len())
    }
}

fn is_first_option(row: &str) -> bool {
    squeezed(row).trim_start_matches('›').starts_with("1.Yes")
}

fn is_title(row: &str) -> bool {
    row.starts_with("Would you like to run") || row.starts_with("Would you like to make")
}

/// Codex shows a path with its `.` and `..` worked out, and its links left as they are.
fn without_dots(path: &Path) -> String {
    let mut plain = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(component);
        }
    }
    plain.to_string_lossy().into()
}

/// Codex draws no control characters, so they are left out along with the white space.
pub fn squeezed(text: &str) -> String {
    text.chars().filter(|c| !c.is_whitespace() && !c.is_control()).collect()
}
