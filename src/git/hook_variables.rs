//! The variables that git sets for its hooks and aliases. A process that outlives the hook must not keep them: with
//! another commit's `GIT_INDEX_FILE`, an agent's commit deletes every tracked file.

use std::ffi::OsString;

/// These say which repository, index and objects one git command works on.
const OF_ONE_COMMAND: [&str; 14] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG_PARAMETERS",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REFLOG_ACTION",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];
/// `git commit` sets these for its hooks, beside `GIT_INDEX_FILE`. Anywhere else they are the user's own choice.
const OF_ONE_COMMIT: [&str; 4] = ["GIT_AUTHOR_DATE", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_NAME", "GIT_EDITOR"];

pub fn remove_from(mut variables: Vec<(OsString, OsString)>) -> Vec<(OsString, OsString)> {
    if variables.iter().any(|(name, _)| name == "GIT_INDEX_FILE") {
        variables.retain(|(name, _)| !OF_ONE_COMMIT.iter().any(|listed| name == listed));
    }
    variables.retain(|(name, _)| !OF_ONE_COMMAND.iter().any(|listed| name == listed));
    variables
}
