//! Making a sandbox's policy from the disk as it is now.
//!
//! An earlier sandboxed program may have planted links wherever it could write. So a path in such a place is only ever
//! used to take access away, never to give it.

use std::{
    env,
    ffi::OsStr,
    fs,
    os::unix::fs::{FileTypeExt, PermissionsExt},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use rustix::process::getuid;

use super::{
    defaults,
    policy::{Access, Policy},
    repository::Repository,
    spec::{CliState, Sandbox},
};

/// What a CLI's settings may run or read, although the CLI itself knows no file of that name.
const SCRIPT_EXTENSIONS: [&str; 8] = ["sh", "py", "js", "mjs", "ts", "toml", "md", "env"];
const SCRIPT_FOLDERS: [&str; 5] = ["bin", "scripts", "hooks", "local", "packages"];

struct Planner<'a> {
    sandbox: &'a Sandbox,
    home: PathBuf,
    folder: PathBuf,
    policy: Policy,
}

/// The policy for running `program`. This also creates the folders and files that the policy needs.
pub fn make_policy(sandbox: &Sandbox, program: &OsStr) -> Result<Policy> {
    let home = sandbox.path_in("HOME").or_else(env::home_dir).and_then(|home| home.canonicalize().ok());
    let home = home.context("a sandbox needs a home directory; set HOME")?;
    let folder = sandbox.folder.canonicalize().context("its folder has gone")?;
    ensure!(
        !home.starts_with(&folder),
        "a sandbox in {} could write all of your home directory; work in a project's folder",
        folder.display()
    );
    let repository = Repository::around(&folder);
    let mut planner = Planner { sandbox, home, folder, policy: Policy::default() };

    planner.replace_temporary_folders();
    planner.keep_needed_paths(program, &repository);
    planner.allow_caches();
    planner.policy.set(planner.folder.clone(), Access::Write);
    planner.hide_credentials();
    planner.show_rest_of_worktree();
    planner.allow_own_state()?;
    for path in repository.folders.iter().chain(&repository.submodule_paths) {
        planner.protect(path);
    }
    planner.protect(&planner.folder.join(defaults::TEAM_FILE));
    planner.apply_grants()?;
    planner.protect_hooks(&repository);
    for path in &repository.command_paths {
        planner.protect(path);
    }
    planner.hide_sockets();
    Ok(planner.policy)
}

impl Planner<'_> {
    /// A path that does not exist gets no rule.
    fn set(&mut self, path: &Path, access: Access) {
        if let Ok(real) = path.canonicalize() {
            self.policy.set(real, access);
        }
    }

    /// Makes a path read-only, if it could be written.
    fn protect(&mut self, path: &Path) {
        let Ok(real) = path.canonicalize() else { return };
        if *self.policy.access_to(&real) != Access::Write || real == self.folder {
            return;
        }
        // Otherwise a folder above the path could be moved away, and made again. A folder that has a rule cannot be moved.
        for above in real.ancestors().skip(1) {
            if self.policy.has_rule_for(above) {
                break;
            }
            self.policy.set(above.into(), Access::Write);
        }
        self.policy.set(real, Access::Read);
    }

    /// Git would run the hooks of a folder that the program has made itself, so a missing one is created first.
    fn protect_hooks(&mut self, repository: &Repository) {
        let Some(hooks) = &repository.hooks else { return };
        if hooks.starts_with(&self.folder) {
            let _ = fs::create_dir_all(hooks);
        }
        self.protect(hooks);
    }

    /// Hides a path, unless it is the home directory or the program's folder.
    fn hide(&mut self, path: &Path) {
        if path.canonicalize().is_ok_and(|real| !self.home.starts_with(&real) && real != self.folder) {
            self.set(path, Access::Hidden);
        }
    }

    fn paths_by_variable(&self, table: &[(&str, &str)]) -> Vec<PathBuf> {
        table.iter().filter_map(|(name, rest)| Some(self.sandbox.path_in(name)?.join(rest))).collect()
    }

    fn cache_folder(&self) -> PathBuf {
        self.sandbox.path_in("XDG_CACHE_HOME").unwrap_or_else(|| self.home.join(".cache"))
    }

    fn replace_temporary_folders(&mut self) {
        let mut folders: Vec<PathBuf> = defaults::TEMPORARY_FOLDERS.iter().map(PathBuf::from).collect();
        folders.push(format!("/run/user/{}", getuid().as_raw()).into());
        folders.extend(defaults::TEMPORARY_VARIABLES.iter().filter_map(|name| self.sandbox.path_in(name)));
        for folder in folders.iter().filter_map(|folder| folder.canonicalize().ok()) {
            if folder != self.home && folder.parent().is_some() && !folder.starts_with(&self.folder) {
                self.policy.set(folder, Access::Temporary);
            }
        }
    }

    /// A project, a home directory or a program may itself lie in a temporary folder.
    fn keep_needed_paths(&mut self, program: &OsStr, repository: &Repository) {
        let search_path = self.sandbox.variable("PATH");
        let mut needed = vec![self.home.clone(), self.folder.clone(), self.sandbox.exe.clone()];
        needed.extend(repository.folders.iter().cloned());
        needed.extend(which::which_in(program, search_path, &self.folder));
        needed.extend(search_path.into_iter().flat_map(env::split_paths).filter(|path| path.is_absolute()));
        for path in &needed {
            self.keep(path);
            if let Ok(real) = path.canonicalize() {
                self.keep(&real);
            }
        }
        for path in defaults::SYSTEM_PATHS.iter().filter_map(|path| Path::new(path).canonicalize().ok()) {
            if !self.policy.shows(&path) {
                self.policy.set(path.clone(), Access::Read);
                self.policy.open_sockets.push(path);
            }
        }
    }

    /// Shows the entry of a temporary folder that `path` lies in.
    fn keep(&mut self, path: &Path) {
        if let Some((temporary, Access::Temporary)) = self.policy.rule_for(path)
            && let Some(entry) = path.ancestors().find(|ancestor| ancestor.parent() == Some(temporary))
            && entry.exists()
        {
            self.policy.set(entry.into(), Access::Read);
        }
    }

    fn allow_caches(&mut self) {
        let cache_folder = self.cache_folder();
        // A tool that we do not know can still start a cache, for as long as the sandbox lasts.
        let _ = fs::create_dir(&cache_folder);
        if let Ok(real) = cache_folder.canonicalize()
            && !real.starts_with(&self.folder)
            && !self.home.starts_with(&real)
        {
            for entry in entries_of(&real) {
                self.policy.set(entry, Access::Read);
            }
            self.policy.set(real, Access::Temporary);
        }
        for name in defaults::CACHES_IN_CACHE {
            self.set(&cache_folder.join(name), Access::Write);
        }

        let mut caches: Vec<PathBuf> = defaults::CACHES.iter().map(|name| self.home.join(name)).collect();
        caches.extend(self.paths_by_variable(defaults::CACHES_BY_VARIABLE));
        caches.retain(|cache| !cache.starts_with(&self.folder) && !self.home.starts_with(cache));
        for cache in caches {
            // The tool could not create its cache from inside. This fails if the tool has no folder, and so is not used.
            if !cache.file_name().is_some_and(|name| name.to_string_lossy().starts_with(".package-cache")) {
                let _ = fs::create_dir(&cache);
            }
            self.set(&cache, Access::Write);
        }
    }

    fn hide_credentials(&mut self) {
        let mut paths: Vec<PathBuf> = defaults::CREDENTIALS.iter().map(|name| self.home.join(name)).collect();
        for config in [Some(self.home.join(".config")), self.sandbox.path_in("XDG_CONFIG_HOME")].iter().flatten() {
            paths.extend(defaults::CREDENTIALS_IN_CONFIG.iter().map(|name| config.join(name)));
        }
        paths.extend(defaults::CREDENTIALS_IN_CACHE.iter().map(|name| self.cache_folder().join(name)));
        paths.extend(self.paths_by_variable(defaults::CREDENTIALS_BY_VARIABLE));
        for cli in &self.sandbox.other_clis {
            paths.push(cli.folder.clone());
            paths.extend(cli.other_folders.iter().cloned());
            paths.extend(cli.copied_file.clone());
        }
        for path in paths {
            self.hide(&path);
        }
    }

    /// The room's worktrees are hidden. A program that works in a part of one can still read the rest of that one.
    fn show_rest_of_worktree(&mut self) {
        let top = self.folder.ancestors().skip(1).find(|above| above.join(".git").is_file());
        if let Some(top) = top.filter(|top| !self.policy.has_rule_for(top) && !self.policy.shows(top)) {
            self.policy.set(top.into(), Access::Read);
        }
    }

    fn allow_own_state(&mut self) -> Result<()> {
        let Some(relay_folder) = &self.sandbox.relay_folder else { return Ok(()) };
        // The relay writes here from outside, so the agent must not be able to leave a link in its way.
        self.set(relay_folder, Access::Read);
        if Sandbox::events_path(relay_folder).exists() {
            self.set(&Sandbox::events_path(relay_folder), Access::Write);
        }
        self.policy.open_sockets.push(relay_folder.canonicalize()?);
        let Some(cli) = &self.sandbox.own_cli else { return Ok(()) };
        self.allow_cli_state(cli, relay_folder).with_context(|| format!("cannot prepare {}", cli.folder.display()))
    }

    fn allow_cli_state(&mut self, cli: &CliState, relay_folder: &Path) -> Result<()> {
        for folder in [&cli.folder].into_iter().chain(&cli.other_folders) {
            fs::create_dir_all(folder)?;
            self.set(folder, Access::Write);
        }
        for (name, empty_text) in cli.settings_files {
            create_if_missing(&cli.folder.join(name), empty_text)?;
            self.protect(&cli.folder.join(name));
        }
        for name in cli.settings_folders {
            fs::create_dir_all(cli.folder.join(name))?;
            self.protect(&cli.folder.join(name));
        }
        for script in entries_of(&cli.folder).filter(|entry| is_script(entry)) {
            self.protect(&script);
        }

        let private = Sandbox::private_path(relay_folder, "");
        if private.exists() {
            fs::remove_dir_all(&private)?;
        }
        fs::create_dir(&private)?;
        for name in cli.private_folders {
            fs::create_dir_all(cli.folder.join(name))?;
            fs::create_dir_all(private.join(name))?;
            fs::set_permissions(private.join(name), fs::Permissions::from_mode(0o700))?;
            self.set(&cli.folder.join(name), Access::Replaced(private.join(name)));
        }
        if let Some(file) = &cli.copied_file {
            create_if_missing(file, "{}\n")?;
            fs::copy(file, private.join("copy"))?;
            self.set(file, Access::Replaced(private.join("copy")));
        }
        Ok(())
    }

    fn apply_grants(&mut self) -> Result<()> {
        let grants = &self.sandbox.grants;
        for (paths, access) in [(&grants.read, Access::Read), (&grants.write, Access::Write)] {
            for path in paths {
                // A grant of something that is not there yet takes effect at a later start.
                let Ok(real) = path.canonicalize() else { continue };
                let is_planted = self.is_in_writable_folder(path) && *self.policy.access_to(&real) != Access::Write;
                ensure!(
                    !is_planted || real == *path,
                    "the granted path {} is a link that the agent could have made; grant {} itself if you mean that",
                    path.display(),
                    real.display()
                );
                self.policy.open_sockets.push(real.clone());
                if access == Access::Write || !self.policy.shows(&real) {
                    self.policy.set(real, access.clone());
                }
            }
        }
        Ok(())
    }

    fn is_in_writable_folder(&self, path: &Path) -> bool {
        let is_writable = |link: &Path| {
            let parent = link.parent().and_then(|parent| parent.canonicalize().ok());
            parent.is_some_and(|parent| *self.policy.access_to(&parent) == Access::Write)
        };
        path.ancestors().any(|ancestor| ancestor.is_symlink() && is_writable(ancestor))
    }

    /// A socket can be used even on a read-only disk, and the program behind it runs outside the sandbox.
    fn hide_sockets(&mut self) {
        for socket in listening_sockets().iter().filter_map(|socket| socket.canonicalize().ok()) {
            let is_open = self.policy.open_sockets.iter().any(|open| socket.starts_with(open));
            if !is_open && !socket.starts_with(&self.folder) && self.policy.shows(&socket) {
                self.policy.set(socket, Access::Hidden);
            }
        }
        // No grant opens tmux, where a key can be typed into the human's own shell.
        let tmux_folders = [Some("/tmp".into()), self.sandbox.path_in("TMUX_TMPDIR")];
        for folder in tmux_folders.iter().flatten() {
            self.hide(&folder.join(format!("tmux-{}", getuid().as_raw())));
        }
        if let Some(tmux) = self.sandbox.variable("TMUX")
            && let Some(socket) = tmux.to_string_lossy().rsplitn(3, ',').last()
        {
            self.hide(Path::new(socket));
        }
    }
}

fn entries_of(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn create_if_missing(path: &Path, text: &str) -> Result<()> {
    if path.symlink_metadata().is_err() {
        fs::write(path, text)?;
        fs::set_permissions(path, fs::Permissions::from_mode(0o600))?;
    }
    Ok(())
}

fn is_script(path: &Path) -> bool {
    let Ok(metadata) = path.metadata() else { return false };
    if metadata.is_dir() {
        return SCRIPT_FOLDERS.iter().any(|name| path.ends_with(name));
    }
    let has_extension = path.extension().is_some_and(|found| SCRIPT_EXTENSIONS.iter().any(|known| found == *known));
    has_extension || metadata.permissions().mode() & 0o111 != 0
}

/// The sockets that have a path, as Linux lists them. On macOS the profile refuses all sockets but the open ones.
fn listening_sockets() -> Vec<PathBuf> {
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let table = String::from_utf8_lossy(&table);
    let paths = table.lines().filter_map(|row| Some(PathBuf::from(&row[row.find(" /")? + 1..])));
    paths.filter(|path| path.metadata().is_ok_and(|file| file.file_type().is_socket())).collect()
}
