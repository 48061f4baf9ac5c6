//! A team member's own git worktree and branch. `git` makes them, and nothing here deletes work.

use crate::error::{Error, Result};
use crate::sys::lock::Lock;
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Inside the checkout, so that a host that trusts the checkout trusts the worktree.
const FOLDER: &str = ".worktrees";
/// Branches are named `scratchpad/NAME`, which gives their files a folder that holds no other branch.
const BRANCHES: &str = "scratchpad";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Worktree {
    pub root: PathBuf,
    pub branch: String,
    /// The repository's `.git`.
    common_dir: PathBuf,
    /// The folder in that which holds this worktree's index and `HEAD`.
    git_dir: PathBuf,
}

/// Where a member runs.
pub struct Place {
    pub worktree: Worktree,
    /// The worktree's counterpart of the member's folder.
    pub folder: PathBuf,
    pub is_new: bool,
}

/// What a sandbox must allow for `git commit`.
pub struct CommitAccess {
    pub writable: Vec<PathBuf>,
    /// Inside those. They tell git where to find configuration, hooks or objects.
    pub read_only: Vec<PathBuf>,
}

struct Repository {
    root: PathBuf,
    common_dir: PathBuf,
}

fn git(folder: &Path, arguments: &[&str]) -> Result<String> {
    let mut git = Command::new("git");
    // As in a git hook, these would point it at another repository than the folder's.
    git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    let output = git.arg("-C").arg(folder).args(arguments).output().map_err(|it| Error::io("cannot run git", it))?;
    if !output.status.success() {
        return Err(Error::plain(format!(
            "git: {}",
            String::from_utf8_lossy(&output.stderr).trim().replace('\n', " ")
        )));
    }
    let text = String::from_utf8(output.stdout).map_err(|_| Error::plain("git named a path that is not UTF-8"))?;
    Ok(text.trim_end_matches('\n').into())
}

/// Whether a worktree would have this folder in it. `None` outside a repository.
pub fn is_committed(folder: &Path) -> Option<bool> {
    Repository::around(folder).ok().map(|_| git(folder, &["rev-parse", "--quiet", "--verify", "HEAD:./"]).is_ok())
}

fn failed_at(path: &Path) -> impl Fn(std::io::Error) -> Error {
    move |cause| Error::io(path.display(), cause)
}

impl Repository {
    fn around(folder: &Path) -> Result<Self> {
        let path = |option| {
            let path = folder.join(git(folder, &["rev-parse", option])?);
            path.canonicalize().map_err(failed_at(&path))
        };
        Ok(Self { root: path("--show-toplevel")?, common_dir: path("--git-common-dir")? })
    }

    fn has(&self, revision: &str) -> bool {
        git(&self.root, &["rev-parse", "--quiet", "--verify", revision]).is_ok()
    }

    /// By the repository's own record. The worktree's `.git` file is not asked, since an agent may be able to edit it.
    fn git_dir_of(&self, root: &Path) -> Option<PathBuf> {
        let leads_to_root = |git_dir: &PathBuf| {
            let named =
                fs::read_to_string(git_dir.join("gitdir")).map(|text| git_dir.join(text.trim_end_matches('\n')));
            // The worktree itself may be gone, and git may have written a relative path.
            named.is_ok_and(|named| {
                let folder = named.parent().unwrap_or(&named);
                folder.file_name() == root.file_name()
                    && folder.parent().and_then(|above| above.canonicalize().ok()).as_deref() == root.parent()
            })
        };
        self.common_dir.join("worktrees").read_dir().ok()?.flatten().map(|entry| entry.path()).find(leads_to_root)
    }

    fn add_worktree(&self, name: &str, branch: &str) -> Result<()> {
        let path = format!("{FOLDER}/{name}");
        if let Some(git_dir) = self.git_dir_of(&self.root.join(&path)) {
            // Its folder was removed by hand. A detached `HEAD` is all that would keep commits made there.
            let head = fs::read_to_string(git_dir.join("HEAD")).unwrap_or_default();
            if !head.starts_with("ref:") {
                return Err(Error::plain(format!(
                    "{path} was removed while on no branch; keep its commits with `git branch NAME {}`, then run \
                     `git worktree prune`",
                    head.trim()
                )));
            }
            git(&self.root, &["worktree", "remove", &path])?;
        }
        match self.has(&format!("refs/heads/{branch}")) {
            true => git(&self.root, &["worktree", "add", "--quiet", &path, branch]).map(drop),
            false => git(&self.root, &["worktree", "add", "--quiet", "-b", branch, &path, "HEAD"]).map(drop),
        }
    }

    /// Keeps the worktrees out of `git status`, with no change to a tracked file.
    fn exclude_worktrees(&self) -> std::io::Result<()> {
        use std::io::Write;
        let (file, line) = (self.common_dir.join("info/exclude"), format!("/{FOLDER}/"));
        if String::from_utf8_lossy(&fs::read(&file).unwrap_or_default()).lines().any(|present| present == line) {
            return Ok(());
        }
        fs::create_dir_all(self.common_dir.join("info"))?;
        write!(File::options().create(true).append(true).open(file)?, "\n{line}\n")
    }
}

impl Worktree {
    /// Finds or makes the worktree of the member `name`, for the repository that `folder` is in.
    pub fn provide(folder: &Path, name: &str) -> Result<Place> {
        let refuse = |why: &str| Error::plain(format!("`worktree = true` needs {why}"));
        let repository = Repository::around(folder)
            .map_err(|error| refuse(&format!("a git repository; run `git init`, or take that line out ({error})")))?;
        let Repository { root: checkout, common_dir } = &repository;
        if !repository.has("HEAD") {
            return Err(refuse("a commit to branch from; make the first one, and run `up` again"));
        }
        let (root, branch) = (checkout.join(FOLDER).join(name), format!("{BRANCHES}/{name}"));
        let inside = root.join(folder.strip_prefix(checkout).map_err(|_| refuse("a folder inside the checkout"))?);
        refuse_links(&inside, checkout)?;

        // Git fails if two of its commands add worktrees at once.
        let lock = File::open(common_dir).and_then(|it| Lock::Exclusive.take(&it, None).map(|()| it));
        let _lock = lock.map_err(failed_at(common_dir))?;
        repository.exclude_worktrees().map_err(failed_at(common_dir))?;
        let is_new = !root.join(".git").exists();
        if is_new {
            fs::create_dir_all(checkout.join(FOLDER)).map_err(failed_at(&root))?;
            // Git takes an empty folder for a damaged worktree. One that holds anything stays, and git refuses it.
            let _ = fs::remove_dir(&root);
            repository.add_worktree(name, &branch)?;
        }
        let git_dir = repository.git_dir_of(&root).ok_or_else(|| {
            let root = root.display();
            Error::plain(format!(
                "{root} is no worktree of this repository; move it away, or if the repository has moved, run \
                 `git worktree repair {root}`"
            ))
        })?;
        refuse_links(&inside, checkout)?;
        // Git does not check out a folder with no tracked file.
        fs::create_dir_all(&inside).map_err(failed_at(&inside))?;
        let worktree = Worktree { root, branch, common_dir: common_dir.clone(), git_dir };
        Ok(Place { worktree, folder: inside.components().collect(), is_new })
    }

    /// The checkout that the repository's `.git` is in.
    pub fn main_checkout(&self) -> Option<&Path> {
        self.common_dir.parent()
    }

    /// Makes the folders that are missing, since a sandbox can open only what exists.
    pub fn prepare_commits(&self) -> std::io::Result<CommitAccess> {
        let Self { common_dir, git_dir, .. } = self;
        if common_dir.join("reftable").exists() {
            return Err(std::io::Error::other("the repository keeps all its branches in one reftable"));
        }
        let [branches, logs] = ["refs/heads", "logs/refs/heads"].map(|path| common_dir.join(path).join(BRANCHES));
        let objects = common_dir.join("objects");
        [&branches, &logs, &objects.join("info")].into_iter().try_for_each(fs::create_dir_all)?;
        // `git gc` removes an empty folder of branches, and git takes no file with this ending for a branch.
        for file in [git_dir.join("config.worktree"), branches.join("keep-this-folder.lock")] {
            match File::create_new(file) {
                Err(cause) if cause.kind() != std::io::ErrorKind::AlreadyExists => return Err(cause),
                _ => {}
            }
        }
        // `modules` is not made, or `git worktree remove` would take the worktree for one with submodules.
        let pointers = ["commondir", "gitdir", "config.worktree", "modules"].map(|name| git_dir.join(name));
        // Where the agent runs below the root, Codex would not guard the worktree's own `.git` by itself.
        let read_only = pointers.into_iter().chain([objects.join("info"), self.root.join(".git")]).collect();
        Ok(CommitAccess { writable: vec![objects, branches, logs, git_dir.clone()], read_only })
    }
}

/// A sandbox lets an agent write the folder that it runs in, so a link there would open any folder to it.
fn refuse_links(folder: &Path, checkout: &Path) -> Result<()> {
    let folder: PathBuf = folder.components().collect();
    let link = folder.ancestors().take_while(|above| *above != checkout).find(|above| above.is_symlink());
    link.map_or(Ok(()), |link| Err(Error::plain(format!("{} is a symlink; remove it", link.display()))))
}
