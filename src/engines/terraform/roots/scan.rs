//! Walks a directory for Terraform files, and accounts for everything that it passes over.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use ignore::{IncrementalIgnore, WalkBuilder};

use crate::base::git;
use crate::base::source::{is_tagged_cache, repository_root};
use crate::engines::terraform::config::files;
use crate::engines::{Workspace, terragrunt};
use crate::model::{Gap, GapKind};

/// They hold copies of other people's code, which is read where a root calls it.
const CACHES: [&str; 5] = [
    ".git",
    ".terraform",
    ".terragrunt-cache",
    ".terragrunt-stack",
    "node_modules",
];

const UNREADABLE: &str = "Make it readable, or list it under `exclude` in graph-audit.toml.";
const LEADS_OUT: &str = "The link leads out of the repository. Name the directory to \
    audit it, or list the link under \
                         `exclude` in graph-audit.toml.";
const TAGGED: &str = "`CACHEDIR.TAG` marks it as a cache. List it in .gitignore, or name it.";
const SUBMODULE: &str = "Run `git submodule update --init --recursive`.";

/// Infrastructure that another tool has to turn into something that can be audited.
pub struct Project {
    /// How the name of the file that marks it ends.
    marker: &'static str,
    kind: GapKind,
    pub noun: &'static str,
    pub remedy: &'static str,
}

const TERRAGRUNT_JSON: Project = Project {
    marker: "terragrunt.hcl.json",
    kind: GapKind::TerragruntUnit,
    noun: "a Terragrunt unit in JSON",
    remedy: "A unit in JSON is not read. Run `terragrunt plan -out=tfplan && terragrunt show \
        -json tfplan > plan.json` there, and name that plan.",
};
const PULUMI: Project = Project {
    marker: "Pulumi.yaml",
    kind: GapKind::PulumiProject,
    noun: "a Pulumi project",
    remedy: "In each Pulumi project, run `pulumi preview --json --show-sames > \
        preview.json`, and name those previews.",
};
const HELMFILE: Project = Project {
    marker: "helmfile.yaml",
    kind: GapKind::UnreadFile,
    noun: "a Helmfile",
    remedy: "The order of a Helmfile's releases is not read. Check their `needs` yourself.",
};
const PROJECTS: [Project; 7] = [
    TERRAGRUNT_JSON,
    HELMFILE,
    Project {
        marker: "helmfile.yaml.gotmpl",
        ..HELMFILE
    },
    PULUMI,
    Project {
        marker: "Pulumi.yml",
        ..PULUMI
    },
    Project {
        marker: "cdktf.json",
        kind: GapKind::CdktfProject,
        noun: "a CDKTF project",
        remedy: "In each CDKTF project, run `cdktf synth`, and name its output directory.",
    },
    Project {
        marker: ".tfcomponent.hcl",
        kind: GapKind::UnreadFile,
        noun: "a Terraform Stack",
        remedy: "The order between the components of a Terraform Stack is not read. Name \
            each component's module.",
    },
];

#[derive(Default)]
pub struct Scan {
    /// The real paths of the directories with Terraform files.
    pub directories: BTreeSet<PathBuf>,
    /// Those whose Terraform files git ignores and does not track, each with the outermost ignored
    /// directory.
    pub ignored: BTreeMap<PathBuf, PathBuf>,
    /// The files of Terragrunt's units and stacks.
    pub terragrunt: BTreeSet<PathBuf>,
    pub first_project: Option<&'static Project>,
}

impl Scan {
    pub fn of(workspace: &Workspace, top: &Path) -> Self {
        let mut walk = Walk {
            workspace,
            top,
            gitignore: Gitignore::around(top),
            todo: vec![top.to_owned()],
            visited: BTreeSet::new(),
            scan: Self::default(),
        };
        while let Some(directory) = walk.todo.pop() {
            walk.directory(&directory);
        }
        walk.admit_tracked();
        walk.missing_submodules();
        walk.scan
    }
}

struct Walk<'a> {
    workspace: &'a Workspace,
    top: &'a Path,
    gitignore: Gitignore,
    /// Real paths.
    todo: Vec<PathBuf>,
    visited: BTreeSet<PathBuf>,
    scan: Scan,
}

impl Walk<'_> {
    fn directory(&mut self, directory: &Path) {
        if !self.visited.insert(directory.to_owned()) {
            return;
        }
        let Ok(entries) = fs::read_dir(directory).and_then(Iterator::collect::<Result<Vec<_>, _>>)
        else {
            return self.pass_over(directory, UNREADABLE);
        };
        for entry in entries {
            let (path, name) = (entry.path(), entry.file_name());
            if CACHES.iter().any(|cache| name == *cache) || self.workspace.excluded.is_match(&path)
            {
                continue;
            }
            match entry.file_type() {
                Ok(kind) if kind.is_dir() && is_tagged_cache(&path) => {
                    self.pass_over(&path, TAGGED)
                }
                Ok(kind) if kind.is_dir() => self.todo.push(path),
                Ok(kind) if kind.is_symlink() && path.is_dir() => self.link(&path),
                _ => self.file(directory, &path, &name.to_string_lossy()),
            }
        }
    }

    fn link(&mut self, link: &Path) {
        match self.workspace.sources.resolve(link) {
            // A link to a directory above would widen the audit to what was not asked for.
            Ok(real) if self.top.starts_with(&real) || self.workspace.excluded.is_match(&real) => {}
            Ok(real) if real.iter().any(|part| part == ".terraform") => {}
            Ok(real) => self.todo.push(real),
            Err(_) => self.pass_over(link, LEADS_OUT),
        }
    }

    fn file(&mut self, directory: &Path, file: &Path, name: &str) {
        if files::stem(name).is_some() && !self.scan.directories.contains(directory) {
            if directory == self.top || !self.gitignore.ignores(file) {
                self.scan.ignored.remove(directory);
                self.scan.directories.insert(directory.to_owned());
            } else {
                self.scan.ignored.insert(
                    directory.to_owned(),
                    self.gitignore.outermost(directory, self.top),
                );
            }
        }
        if terragrunt::is_file_name(name)
            && (directory == self.top || !self.gitignore.ignores(file))
        {
            self.scan.terragrunt.insert(file.to_owned());
        }
        if let Some(project) = PROJECTS
            .iter()
            .find(|project| name.ends_with(project.marker))
            && !self.gitignore.ignores(file)
        {
            self.scan.first_project.get_or_insert(project);
            let subject = if project.kind == GapKind::UnreadFile {
                file
            } else {
                directory
            };
            let gap = Gap::new(
                project.kind,
                self.workspace.sources.display(subject),
                project.remedy,
            );
            self.workspace.coverage.gap(gap);
        }
    }

    /// What git ignores and what cannot be looked into, such as a build's output, is no part of the
    /// repository.
    fn pass_over(&mut self, directory: &Path, remedy: &str) {
        if !self.gitignore.ignores(directory) {
            let name = self.workspace.sources.display(directory);
            self.workspace
                .coverage
                .gap(Gap::new(GapKind::DirectoryNotRead, name, remedy));
        }
    }

    /// `git add -f` overrules `.gitignore`. If git cannot tell, the directories stay gaps.
    fn admit_tracked(&mut self) {
        let Some(repository) = repository_root(self.top) else {
            return;
        };
        if self.scan.ignored.is_empty() {
            return;
        }
        for file in git::tracked_files(repository).unwrap_or_default() {
            let is_terraform = file
                .file_name()
                .is_some_and(|name| files::stem(&name.to_string_lossy()).is_some());
            if let Some(directory) = file.parent()
                && is_terraform
                && self.scan.ignored.remove(directory).is_some()
            {
                self.scan.directories.insert(directory.to_owned());
            }
        }
    }

    fn missing_submodules(&mut self) {
        let Some(repository) = repository_root(self.top) else {
            return;
        };
        let Ok(submodules) = git::submodules(repository) else {
            let name = self
                .workspace
                .sources
                .display(&repository.join(".gitmodules"));
            let gap = Gap::new(GapKind::UnreadFile, name, "Make it readable.");
            return self.workspace.coverage.gap(gap);
        };
        for path in submodules {
            let is_empty = fs::read_dir(&path).is_ok_and(|mut entries| entries.next().is_none());
            if is_empty && self.visited.contains(&path) {
                self.pass_over(&path, SUBMODULE);
            }
        }
    }
}

/// Only the repository's own `.gitignore` files count, so that every machine finds the same roots.
struct Gitignore(Option<IncrementalIgnore>);

impl Gitignore {
    /// To name an ignored directory is to ask for it, so matching starts there.
    fn around(top: &Path) -> Self {
        let mut builder = WalkBuilder::new(top);
        builder
            .standard_filters(false)
            .git_ignore(true)
            .parents(true)
            .require_git(repository_root(top).is_some());
        Self(builder.build_matchers().pop())
    }

    fn ignores(&mut self, path: &Path) -> bool {
        let Some(matcher) = &mut self.0 else {
            return false;
        };
        matcher
            .normalize(path)
            .is_some_and(|relative| matcher.matched(relative, path.is_dir()).is_ignore())
    }

    /// The outermost ignored directory between `top` and `directory`, or else `directory` itself.
    fn outermost(&mut self, directory: &Path, top: &Path) -> PathBuf {
        let below_top = directory.ancestors().take_while(|above| *above != top);
        below_top
            .filter(|above| self.ignores(above))
            .last()
            .unwrap_or(directory)
            .to_owned()
    }
}
