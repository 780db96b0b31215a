//! The tools that a model is offered. None of them changes a file or runs a command.

mod file_tools;
mod folder;
mod secret_files;
mod toolbox;

pub use folder::Folder;
pub use toolbox::Toolbox;
