//! A scratch directory to run the command in.

use std::fs;
use std::path::Path;

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;

pub const LEVELS: [&str; 3] = ["note", "warning", "error"];

pub struct Project(TempDir);

pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Asserts a refusal: status 2, no report, and each of `words` in the message.
    #[track_caller]
    pub fn assert_refused(&self, words: &[&str]) {
        assert_eq!(
            (self.status, self.stdout.as_str()),
            (2, ""),
            "{}",
            self.stderr
        );
        assert!(
            words.iter().all(|word| self.stderr.contains(word)),
            "{}",
            self.stderr
        );
    }
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(TempDir::new().unwrap());
        for (name, text) in files {
            project.write(name, text);
        }
        project
    }

    /// A copy of a directory of this repository.
    pub fn copy_of(directory: &str) -> Self {
        let project = Self::new(&[]);
        project.copy(directory, "");
        project
    }

    /// Lays a directory of this repository over `into`.
    pub fn copy(&self, directory: impl AsRef<Path>, into: &str) {
        let from = Path::new(env!("CARGO_MANIFEST_DIR")).join(directory);
        for entry in ignore::WalkBuilder::new(&from)
            .standard_filters(false)
            .build()
            .map(Result::unwrap)
        {
            if entry.path().is_file() {
                let name = entry.path().strip_prefix(&from).unwrap();
                self.write(Path::new(into).join(name), fs::read(entry.path()).unwrap());
            }
        }
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    /// Commits all files, in a repository that is made if need be.
    pub fn commit(&self) {
        let commit = "-c user.name=test -c user.email=test@example.com commit -qm step";
        for arguments in ["init -q", "add -A", commit] {
            let mut git = std::process::Command::new("git");
            git.args(arguments.split(' ')).current_dir(self.path());
            assert!(git.status().unwrap().success());
        }
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        self.pipe(b"", arguments)
    }

    pub fn pipe(&self, input: &[u8], arguments: &[&str]) -> Outcome {
        self.run_in(".", input, arguments)
    }

    pub fn run_in(&self, directory: &str, input: &[u8], arguments: &[&str]) -> Outcome {
        let mut command = Command::new(env!("CARGO_BIN_EXE_graph-audit"));
        let output = command
            .current_dir(self.path().join(directory))
            .args(arguments)
            .write_stdin(input)
            .output()
            .unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Outcome {
            status: output.status.code().unwrap(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    pub fn json(&self, arguments: &[&str]) -> Value {
        let outcome = self.run(&[arguments, &["--format", "json"]].concat());
        serde_json::from_str(&outcome.stdout)
            .unwrap_or_else(|_| panic!("no JSON: {}", outcome.stderr))
    }

    /// Sorted lines of `LEVEL RULE DEPENDENT -> PREREQUISITE`, without notes.
    pub fn findings(&self, arguments: &[&str]) -> Vec<String> {
        lines(&self.json(arguments)["findings"])
            .into_iter()
            .filter(|line| !line.starts_with("note"))
            .collect()
    }
}

/// A list of findings as sorted lines of `LEVEL RULE DEPENDENT -> PREREQUISITE`.
pub fn lines(findings: &Value) -> Vec<String> {
    let describe = |finding: &Value| {
        let field = |name: &str| finding[name].as_str().unwrap_or("-").to_owned();
        format!(
            "{} {} {} -> {}",
            field("severity"),
            field("rule"),
            field("dependent"),
            field("prerequisite")
        )
    };
    let mut lines: Vec<_> = findings.as_array().unwrap().iter().map(describe).collect();
    lines.sort();
    lines
}

/// Orders levels by their weight.
pub fn rank(level: &str) -> usize {
    LEVELS.iter().position(|known| *known == level).unwrap()
}
