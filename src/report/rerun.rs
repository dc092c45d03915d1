//! The commands that a report suggests.

/// What repeats a run.
#[derive(Clone, Debug, Default)]
pub struct Rerun {
    /// Its paths and flags, quoted for a shell.
    pub arguments: String,
    /// Whether `…` stands for the value of a `--var`.
    pub hides_values: bool,
    pub reads_stdin: bool,
}

impl Rerun {
    /// `graph-audit WORDS`, with the run's paths and flags.
    pub fn command(&self, words: &str) -> String {
        let command = format!("graph-audit {words} {}", self.arguments);
        command.trim_end().to_owned()
    }

    /// What such a command needs beyond its text, as sentences.
    pub fn conditions(&self) -> Vec<&'static str> {
        let mut sentences = Vec::new();
        if self.hides_values {
            sentences.push("Fill in each `--var`: reports leave out what may be a secret.");
        }
        if self.reads_stdin {
            sentences.push("Pipe the same input into it.");
        }
        sentences
    }
}
