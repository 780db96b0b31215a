//! What an edit would do to one file.

use agent_room_protocol::{
    permissions::{FileChange, FileEdit},
    text,
};

use super::{
    call::{Change, Edit, Rewrite},
    diff::Diff,
    files::{Content, File, Files},
    visible::Visible,
};

/// If a file that is replaced or deleted gives a larger diff than this, only its new text is shown.
const MAX_DIFF_BYTES: usize = 512 * 1024;

pub fn describe_edit(edit: &Edit, files: &Files, visible: &mut Visible) -> FileEdit {
    let file = files.get(&edit.path);
    let destination = edit.move_to.as_ref().map(|path| files.get(path));
    let mut notes = Vec::new();
    let diff = match &edit.change {
        Change::Delete if file.is_link => {
            notes.push(format!("This is a symbolic link to {}.", file.real_path.display()));
            Diff::default()
        }
        Change::Delete => diff_of_whole(file, "", &mut notes),
        Change::Write(content) => diff_of_whole(file, content, &mut notes),
        Change::Rewrite(rewrite) => diff_of_part(file, &**rewrite, &mut notes),
    };
    if let Some(destination) = destination {
        notes.extend(real_path_note(destination));
        if !matches!(destination.content, Content::Missing) && destination.real_path != file.real_path {
            notes.push(format!("{} exists, and all that it holds is lost.", destination.path.display()));
        }
    }

    let change = match (&edit.change, &file.content) {
        (Change::Delete, _) => FileChange::Delete,
        _ if destination.is_some() => FileChange::Rename,
        (_, Content::Missing) if diff.removed == 0 => FileChange::Create,
        _ => FileChange::Modify,
    };
    if !(change == FileChange::Delete && file.is_link) {
        notes.extend(real_path_note(file));
    }
    FileEdit {
        path: visible.path(&file.path),
        change,
        new_path: destination.map(|destination| visible.path(&destination.path)),
        diff: visible.text(&diff.text),
        added: diff.added,
        removed: diff.removed,
        notes: notes.iter().map(|note| visible.line(note)).collect(),
    }
}

fn diff_of_whole(file: &File, new: &str, notes: &mut Vec<String>) -> Diff {
    let what = match &file.content {
        Content::Missing => return Diff::of_file("", new),
        Content::Text(old) => {
            let diff = Diff::of_file(old, new);
            if diff.text.len() <= MAX_DIFF_BYTES {
                return diff;
            }
            format!("{}, {}", text::size(old.len() as u64), text::count(old.lines().count(), "line"))
        }
        Content::NotShown { what, .. } => what.clone(),
    };
    notes.push(format!("All that the file holds now is lost, and is not shown ({what})."));
    Diff::of_file("", new)
}

fn diff_of_part(file: &File, rewrite: &dyn Rewrite, notes: &mut Vec<String>) -> Diff {
    let (content, problem) = match &file.content {
        Content::Missing => (Some(""), "The file does not exist".into()),
        Content::Text(content) => (Some(content.as_str()), "The edit does not fit the file exactly".into()),
        Content::NotShown { what, .. } => (None, format!("The file was not compared ({what})")),
    };
    if let Some((old, new)) = content.and_then(|content| rewrite.apply(content)) {
        return Diff::of_file(&old, &new);
    }
    notes.push(format!("{problem}, so these lines are as the agent gave them."));
    let fragments = rewrite.fragments();
    if fragments.iter().any(|fragment| fragment.everywhere) {
        notes.push("It changes every such place.".into());
    }
    let mut diff = Diff::default();
    for fragment in fragments {
        diff.push_fragment(&fragment.old, &fragment.new);
    }
    diff
}

fn real_path_note(file: &File) -> Option<String> {
    (file.real_path != file.path).then(|| format!("{} leads to {}.", file.path.display(), file.real_path.display()))
}
