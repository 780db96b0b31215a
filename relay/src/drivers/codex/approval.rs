//! Codex's requests for approval.
//!
//! Codex hides its dialog while a hook runs. So our hook only reports the request, and the room's answer is a key
//! press. That key must never reach any other request. Codex shows one dialog at a time, in an order of its own, so
//! the room is offered only the request that is on the screen.

use std::{
    collections::HashMap,
    path::Path,
    time::{Duration, Instant},
};

use serde_json::Value;

use super::approval_dialog::{ApprovalDialog, squeezed};
use crate::{
    drivers::{driver::ESCAPE, json::text_at, patch::read_patch},
    machine::{Dialog, Keys},
    permissions::{Call, Effect, PendingPermission},
    terminal::Screen,
};

const APPROVE_KEY: &[u8] = b"y";
const PATCH_TOOL: &str = "apply_patch";
/// For this long after our key, a dialog that looks like the answered one may be the answered one.
const REDRAW_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Approvals {
    /// How many requests there have been, which gives the next one its number.
    requests_made: u64,
    /// The requests whose dialog has not come and gone yet, oldest first.
    pending: Vec<Request>,
    /// The folder of each patch of this turn, by the patch's text.
    patch_folders: HashMap<String, String>,
    /// This is `None` while no dialog is open.
    open_dialog: Option<OpenDialog>,
}

struct Request {
    permission: PendingPermission,
    /// The command or the patch, without its white space.
    subject: String,
    folder: String,
    has_shown: bool,
}

struct OpenDialog {
    /// How many keys the human had typed when the dialog opened.
    keys_when_opened: u64,
    last_seen: Instant,
    /// The request that we last pressed a key for, and when.
    answered: Option<(PendingPermission, Instant)>,
    has_shown_a_request: bool,
}

impl Approvals {
    /// Takes the event of a PreToolUse hook. For `cd sub && apply_patch`, only this event has the patch's folder.
    pub fn on_tool_use(&mut self, event: &Value) {
        if event["tool_name"] == PATCH_TOOL {
            self.patch_folders.insert(text_at(event, "/tool_input/command").into(), text_at(event, "/cwd").into());
        }
    }

    /// Takes the event of a PermissionRequest hook.
    pub fn add_request(&mut self, event: &Value) {
        let subject = text_at(event, "/tool_input/command");
        let folder = self.patch_folders.remove(subject).unwrap_or_else(|| text_at(event, "/cwd").into());
        let permission = self.numbered(read_call(event, &folder));
        self.pending.push(Request { permission, subject: squeezed(subject), folder, has_shown: false });
        self.merge_folders_of(&squeezed(subject));
    }

    pub fn clear(&mut self) {
        *self = Self { requests_made: self.requests_made, ..Self::default() };
    }

    /// A request whose dialog has not opened yet stays pending, because the hook comes before the dialog.
    pub fn on_no_dialog(&mut self) {
        match self.open_dialog.take() {
            Some(dialog) if dialog.has_shown_a_request => self.pending.retain(|request| !request.has_shown),
            Some(_) => self.pending.clear(),
            None => {}
        }
    }

    /// Describes the open dialog. The room can answer it only if we know which request it shows. The result is
    /// `None` for a dialog that we have answered, and that has yet to close.
    pub fn on_dialog(&mut self, screen: &Screen, keys: Keys, now: Instant) -> Option<Dialog> {
        let opened =
            OpenDialog { keys_when_opened: keys.typed, last_seen: now, answered: None, has_shown_a_request: false };
        self.open_dialog.get_or_insert(opened).last_seen = now;
        if self.may_show_answered_request(screen) {
            return None;
        }
        let (Some(index), Some(dialog)) = (self.request_on_screen(screen, keys), &mut self.open_dialog) else {
            return Some(Dialog::Question(screen.question()));
        };
        dialog.has_shown_a_request = true;
        self.pending[index].has_shown = true;
        Some(Dialog::Permissions(vec![self.pending[index].permission.clone()]))
    }

    /// Presses the key for that answer if the dialog shows that request. Returns whether the key was pressed.
    pub fn answer(
        &mut self,
        number: u64,
        allow: bool,
        screen: &Screen,
        keys: Keys,
        press: &dyn Fn(&[u8]) -> bool,
    ) -> bool {
        let Some(index) = self.request_on_screen(screen, keys) else { return false };
        // A recent key of the human's may have answered the dialog already, before the screen shows it.
        if self.pending[index].permission.number != number || keys.recent || self.may_show_answered_request(screen) {
            return false;
        }
        let is_pressed = press(if allow { APPROVE_KEY } else { ESCAPE });
        if is_pressed && let Some(dialog) = &mut self.open_dialog {
            dialog.answered = Some((self.pending.remove(index).permission, dialog.last_seen));
        }
        is_pressed
    }

    fn numbered(&mut self, call: Call) -> PendingPermission {
        self.requests_made += 1;
        PendingPermission::new(self.requests_made, call)
    }

    /// The dialog does not show a command's folder. So where one command waits to run in several folders, each of
    /// its requests names them all.
    fn merge_folders_of(&mut self, subject: &str) {
        let twins: Vec<usize> = (0..self.pending.len()).filter(|&at| self.pending[at].subject == subject).collect();
        let mut folders: Vec<&str> = twins.iter().map(|&at| self.pending[at].folder.as_str()).collect();
        folders.sort_unstable();
        folders.dedup();
        if folders.len() < 2 {
            return;
        }
        let note = format!("It runs in one of these folders, and Codex does not say which: {}.", folders.join(", "));
        for index in twins {
            if let Effect::Command { command, .. } = &self.pending[index].permission.call.effect {
                let call = Call { notes: vec![note.clone()], has_unknown_folder: true, ..Call::command(command, None) };
                self.pending[index].permission = self.numbered(call);
            }
        }
    }

    fn may_show_answered_request(&self, screen: &Screen) -> bool {
        let Some(OpenDialog { answered: Some((answered, at)), last_seen, .. }) = &self.open_dialog else {
            return false;
        };
        *last_seen - *at < REDRAW_TIMEOUT
            && ApprovalDialog::read(screen)
                .is_none_or(|dialog| dialog.shows_no_subject() || dialog.fits(&answered.call))
    }

    /// The place in `pending` of the request that the dialog shows.
    fn request_on_screen(&self, screen: &Screen, keys: Keys) -> Option<usize> {
        let dialog = ApprovalDialog::read(screen)?;
        if dialog.shows_no_subject() {
            // The request is known only if there is no other, and the human has not touched the dialog.
            let is_untouched = self.open_dialog.as_ref()?.keys_when_opened == keys.typed;
            return (self.pending.len() == 1 && is_untouched).then_some(0);
        }
        let mut fitting = self.pending.iter().enumerate().filter(|(_, request)| dialog.fits(&request.permission.call));
        let (index, first) = fitting.next()?;
        // Requests that the human is shown in the same words need not be told apart.
        fitting.all(|(_, other)| other.permission.shown == first.permission.shown).then_some(index)
    }
}

fn read_call(event: &Value, folder: &str) -> Call {
    let tool = text_at(event, "/tool_name");
    let input = &event["tool_input"];
    let subject = text_at(input, "/command");
    let call = if tool == "Bash" {
        Call::command(subject, Some(folder))
    } else if tool == PATCH_TOOL
        && let Some(edits) = read_patch(subject, Path::new(folder))
    {
        Call::new(Effect::Edit(edits))
    } else {
        return Call::tool(tool, input);
    };
    // The description is only the model's own reason for its call.
    call.with_other_fields(input, &["command", "description"])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const FOLD: &str = "  [… 9 lines] ^a view all";

    fn screen(shown: &str) -> Screen {
        Screen::drawn(&format!("  Would you like to run this?\n{shown}\n\n› 1. Yes, proceed (y)\n  2. No (esc)"))
    }

    fn request(tool: &str, command: &str, folder: &str) -> Value {
        json!({"tool_name": tool, "tool_input": {"command": command}, "cwd": folder})
    }

    fn asking_for(commands: &[&str]) -> Approvals {
        let mut approvals = Approvals::default();
        for command in commands {
            approvals.add_request(&request("Bash", command, "/p"));
        }
        approvals
    }

    /// Whether an answer to the first of `commands` is pressed on a dialog that shows `shown`.
    fn presses(commands: &[&str], shown: &str, keys_since_opened: u64) -> bool {
        let mut approvals = asking_for(commands);
        approvals.on_dialog(&screen(shown), Keys::default(), Instant::now());
        approvals.answer(1, true, &screen(shown), Keys { typed: keys_since_opened, recent: false }, &|_| true)
    }

    fn offered(approvals: &mut Approvals, shown: &str, now: Instant) -> Option<PendingPermission> {
        approvals.on_dialog(&screen(shown), Keys::default(), now)?.permissions().first().cloned()
    }

    #[test]
    fn a_key_goes_only_to_the_request_that_it_is_for() {
        assert!(presses(&["cargo test --all"], "  $ cargo test\n  --all", 3));
        assert!(presses(&["cargo test"], FOLD, 0));
        assert!(presses(&["cargo test", "rm x"], &format!("  $ cargo\n{FOLD}"), 3));
        assert!(!presses(&["cargo test", "cargo publish"], &format!("  $ cargo\n{FOLD}"), 0));
        assert!(!presses(&["cargo test"], &format!("  $ rm\n{FOLD}"), 0));
        assert!(!presses(&["cargo test"], "  $ cargo test; rm x", 0));
        assert!(!presses(&["cargo test", "rm x"], "  $ rm x", 0));
        assert!(!presses(&["ls", "rm x #\n$ ls"], "  $ rm x #\n  $ ls", 0));
        assert!(!presses(&["cargo test", "rm x"], FOLD, 0));
        assert!(!presses(&["cargo test"], FOLD, 1));
        assert!(!presses(&["cargo test"], "  Destination: /p/a.txt", 0));
    }

    #[test]
    fn a_dialog_that_we_have_answered_is_not_taken_for_the_next() {
        let now = Instant::now();
        let mut approvals = asking_for(&["ls", "ls", "pwd"]);
        offered(&mut approvals, "  $ ls", now);
        assert!(approvals.answer(1, true, &screen("  $ ls"), Keys::default(), &|_| true));
        assert_eq!(offered(&mut approvals, "  $ ls", now), None);
        assert!(!approvals.answer(2, true, &screen("  $ ls"), Keys::default(), &|_| true));
        assert_eq!(offered(&mut approvals, "  $ pwd", now).unwrap().number, 3);
        assert_eq!(offered(&mut approvals, "  $ ls", now + REDRAW_TIMEOUT).unwrap().number, 2);
    }

    #[test]
    fn a_request_outlasts_the_gap_between_two_dialogs() {
        let mut approvals = asking_for(&["ls", "pwd"]);
        offered(&mut approvals, "  $ ls", Instant::now());
        approvals.on_no_dialog();
        assert_eq!(offered(&mut approvals, "  $ pwd", Instant::now()).unwrap().number, 2);
    }

    #[test]
    fn one_command_in_two_folders_names_both() {
        let mut approvals = Approvals::default();
        approvals.add_request(&request("Bash", "make clean", "/p/a"));
        approvals.add_request(&request("Bash", "make clean", "/p/b"));
        let permission = offered(&mut approvals, "  $ make clean", Instant::now()).unwrap();
        assert!(permission.shown.notes[0].ends_with("/p/a, /p/b."), "{permission:?}");
    }

    #[test]
    fn a_patch_is_known_by_its_files() {
        let patch = "*** Begin Patch\n*** Add File: ../q.txt\n+q\n*** End Patch";
        let mut approvals = asking_for(&["ls"]);
        approvals.on_tool_use(&request(PATCH_TOOL, patch, "/p/a/b"));
        approvals.add_request(&request(PATCH_TOOL, patch, "/p"));
        assert_eq!(offered(&mut approvals, "  Destination: /p/q.txt", Instant::now()), None);
        assert_eq!(offered(&mut approvals, "  Destination: /p/a/q.txt", Instant::now()).unwrap().number, 2);
    }
}
