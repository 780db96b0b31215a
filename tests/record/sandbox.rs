//! Putting a script in front of a CLI, and saving a recording with no trace of the sandbox that it was made in.

use std::{fs, path::Path};

use crate::harness::Sandbox;

/// This replaces the sandbox's random folder. It has the same length, so that the columns of a screen stay aligned.
const ROOT_IN_RECORDINGS: &str = "/test/sandbox";

/// Replaces `cli` on the sandbox's PATH with `script`, in which `$real` is the CLI itself.
pub fn wrap(sandbox: &Sandbox, cli: &str, script: &str) {
    let real = fs::read_link(sandbox.bin.join(cli)).unwrap();
    let real = shell_words::quote(real.to_str().unwrap());
    sandbox.install(cli, &format!("real={real}\n{script}"));
}

/// Writes a file into the `recordings` folder of the CLI's driver.
pub fn save(sandbox: &Sandbox, cli: &str, name: &str, recording: &str) {
    let root = sandbox.home.ancestors().nth(2).unwrap();
    let random_name = root.file_name().unwrap().to_str().unwrap();
    // The CLIs also use the folder's name inside other names, such as that of a project's transcripts.
    let recording = recording.replace(root.to_str().unwrap(), ROOT_IN_RECORDINGS).replace(random_name, "scrubbed");

    let checkout = env!("CARGO_MANIFEST_DIR");
    assert!(!recording.contains(checkout), "{name} of {cli} has a path of this checkout in it");
    let folder = Path::new(checkout).join("relay/src/drivers").join(cli).join("recordings");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join(name), &recording).unwrap();
    println!("{cli}: {name}, {} bytes", recording.len());
}
