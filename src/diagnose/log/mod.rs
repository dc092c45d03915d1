//! What the log of a run says: the steps that it took, and the errors that it printed.

mod margin;
mod pulumi;
mod terraform;

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use self::margin::Margin;
pub use self::margin::{without_colour, without_prefixes};

/// What follows is a stack trace or a dump of an object, and says no more about the cause.
const MAX_ERROR_BYTES: usize = 4096;
/// A step is held against no more of the errors that name no resource.
const MAX_SHARED_ERRORS: usize = 64;

#[derive(Default)]
pub struct Log {
    pub tool: Tool,
    /// In the order in which they first show.
    pub steps: Vec<Step>,
    pub errors: Vec<LoggedError>,
    pub failures: Vec<Failure>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tool {
    #[default]
    Terraform,
    OpenTofu,
    Terragrunt,
    Pulumi,
}

/// A resource instance, as the log names it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Subject {
    /// The directory of its Terragrunt unit, or empty.
    pub unit: String,
    /// An address with its instance keys. For Pulumi, what `pulumi_address` gives.
    pub address: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Create,
    Update,
    Destroy,
    /// A data source is read.
    Read,
    /// A resource in state is looked at, so it was there.
    Refresh,
}

/// Its numbers are lines of the log, from 1, which also order the steps.
pub struct Step {
    pub subject: Subject,
    pub action: Action,
    pub began: usize,
    pub finished: Option<usize>,
    /// It shows only in a table, whose rows are not in the order of time.
    pub is_untimed: bool,
    /// The provider's id, by which an error may name it.
    id: String,
    has_failed: bool,
}

pub struct LoggedError {
    pub line: usize,
    pub text: String,
    unit: String,
    address: Option<String>,
}

/// A step that did not finish, or an error outside any step.
pub struct Failure {
    /// `None` for an error that names no resource.
    pub subject: Option<Subject>,
    /// An index into `steps`.
    pub step: Option<usize>,
    /// Indices into `errors`. None if the run was stopped while the step hung.
    pub errors: Vec<usize>,
    /// Where its first error stands, or else where its run ends.
    pub line: usize,
}

impl Log {
    pub fn read(text: &str) -> Self {
        let mut reader = Reader::default();
        for (index, line) in text.lines().enumerate() {
            reader.line = index + 1;
            // A terminal's progress display returns to the start of the line.
            for part in line.split('\r') {
                reader.read(&margin::without_colour(part));
            }
        }
        reader.finish()
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty() && self.errors.is_empty()
    }

    pub fn action_of(&self, failure: &Failure) -> Option<Action> {
        failure.step.map(|step| self.steps[step].action)
    }
}

/// A resource by what both a URN and a row of Pulumi's display show: rows shorten the type's
/// module, and leave out the parents.
pub fn pulumi_address(type_token: &str, name: &str) -> String {
    let package = type_token.split(':').next().unwrap_or_default();
    let kind = type_token.rsplit(':').next().unwrap_or_default();
    format!("{package}:{kind}::{name}")
}

/// One run of one unit. Terragrunt mixes the lines of several.
#[derive(Default)]
struct Run {
    steps: Vec<usize>,
    errors: Vec<usize>,
    /// The error whose lines are being read.
    open_error: Option<usize>,
    /// The resource whose diagnostics Pulumi is listing.
    heading: Option<String>,
}

#[derive(Default)]
struct Reader {
    log: Log,
    line: usize,
    unit: String,
    margin: Margin,
    runs: FxHashMap<String, Run>,
    latest_steps: FxHashMap<(Subject, Action), usize>,
}

impl Reader {
    fn read(&mut self, line: &str) {
        // GitHub's wrapper repeats the output in these.
        if line.contains("::debug::") || line.contains("##[debug]") {
            return;
        }
        let (unit, rest) = margin::without_prefixes(line);
        let prefix = &line[..line.len() - rest.len()];
        if prefix.contains("STDOUT") || prefix.contains("STDERR") {
            self.saw(Tool::Terragrunt);
        }
        unit.clone_into(&mut self.unit);
        let rest = self.margin.strip(rest);
        match rest.find("{\"").map(|at| serde_json::from_str(&rest[at..])) {
            Some(Ok(event)) if terraform::event(self, &event) || pulumi::event(self, &event) => {}
            _ if pulumi::line(self, rest) => {}
            _ => terraform::line(self, rest),
        }
    }

    fn saw(&mut self, tool: Tool) {
        self.log.tool = self.log.tool.max(tool);
    }

    fn run(&mut self) -> &mut Run {
        self.runs.entry(self.unit.clone()).or_default()
    }

    /// The step that is under way. A log may start after it began.
    fn step(&mut self, address: &str, action: Action) -> &mut Step {
        let subject = Subject {
            unit: self.unit.clone(),
            address: address.to_owned(),
        };
        let latest = self.latest_steps.get(&(subject.clone(), action)).copied();
        let is_open = |&index: &usize| {
            let step = &self.log.steps[index];
            step.finished.is_none() && !step.has_failed
        };
        let index = latest.filter(is_open).unwrap_or(self.log.steps.len());
        if index == self.log.steps.len() {
            self.latest_steps.insert((subject.clone(), action), index);
            self.run().steps.push(index);
            self.log.steps.push(Step {
                subject,
                action,
                began: self.line,
                finished: None,
                is_untimed: true,
                id: String::new(),
                has_failed: false,
            });
        }
        &mut self.log.steps[index]
    }

    fn begin(&mut self, address: &str, action: Action, id: &str) {
        let step = self.step(address, action);
        step.is_untimed = false;
        if step.id.is_empty() {
            id.clone_into(&mut step.id);
        }
    }

    fn complete(&mut self, address: &str, action: Action) {
        let line = self.line;
        self.step(address, action).finished = Some(line);
    }

    fn open_error(&mut self, address: Option<String>, text: &str) {
        let index = self.log.errors.len();
        self.log.errors.push(LoggedError {
            line: self.line,
            text: String::new(),
            unit: self.unit.clone(),
            address,
        });
        let run = self.run();
        run.errors.push(index);
        run.open_error = Some(index);
        self.continue_error(text);
    }

    fn current_error(&mut self) -> Option<&mut LoggedError> {
        let index = self.runs.get(&self.unit)?.open_error?;
        self.log.errors.get_mut(index)
    }

    fn continue_error(&mut self, text: &str) {
        if let Some(error) = self.current_error() {
            let room = MAX_ERROR_BYTES.saturating_sub(error.text.len());
            if room > 0 {
                error
                    .text
                    .extend([&text[..text.floor_char_boundary(room)], "\n"]);
            }
        }
    }

    /// A run prints its errors last, so a step that begins after one belongs to the next run.
    fn end_run_if_failed(&mut self) {
        if !self.run().errors.is_empty() {
            let run = std::mem::take(self.run());
            self.end_run(&run);
        }
    }

    fn finish(mut self) -> Log {
        // Terragrunt ends with the errors of all units once more, and names no unit on those lines.
        let has_unit = |error: &LoggedError| !error.unit.is_empty();
        if self.log.tool == Tool::Terragrunt && self.log.errors.iter().any(has_unit) {
            self.runs.remove("");
        }
        for run in std::mem::take(&mut self.runs).values() {
            self.end_run(run);
        }
        let order = |failure: &Failure| (failure.line, failure.step);
        self.log.failures.sort_by_key(order);
        self.log
    }

    /// Gives each error to the steps that it may be about. An error of a deletion has no address.
    fn end_run(&mut self, run: &Run) {
        let Log {
            steps,
            errors,
            failures,
            ..
        } = &mut self.log;
        let mut seen = FxHashSet::default();
        let mut by_address: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        let mut nameless = Vec::new();
        for &index in &run.errors {
            let error = &errors[index];
            match &error.address {
                // Terragrunt and CI systems print an error again at the end.
                _ if !seen.insert((&error.address, error.text.trim())) => {}
                Some(address) => by_address.entry(address).or_default().push(index),
                None => nameless.push(index),
            }
        }
        nameless.truncate(MAX_SHARED_ERRORS);

        let first = failures.len();
        for &index in &run.steps {
            let step = &mut steps[index];
            if step.finished.is_none() {
                step.has_failed = true;
                failures.push(Failure {
                    subject: Some(step.subject.clone()),
                    step: Some(index),
                    errors: by_address
                        .remove(&*step.subject.address)
                        .unwrap_or_default(),
                    line: self.line,
                });
            }
        }
        let unfinished = first..failures.len();
        let left = share_out(&nameless, errors, steps, failures, unfinished);
        let alone = by_address
            .into_values()
            .chain(left.into_iter().map(|it| vec![it]));
        failures.extend(alone.map(|own| Failure {
            subject: errors[own[0]].address.clone().map(|address| Subject {
                unit: errors[own[0]].unit.clone(),
                address,
            }),
            step: None,
            errors: own,
            line: self.line,
        }));
        for failure in &mut failures[first..] {
            failure.line = failure
                .errors
                .first()
                .map_or(failure.line, |&it| errors[it].line);
        }
    }
}

/// An error goes to the steps whose id it holds, or else to all that have no error yet. Returns the
/// errors that no step takes.
fn share_out(
    nameless: &[usize],
    errors: &[LoggedError],
    steps: &[Step],
    failures: &mut [Failure],
    unfinished: Range<usize>,
) -> Vec<usize> {
    let mut unexplained: Vec<_> = failures[unfinished]
        .iter_mut()
        .filter(|failure| failure.errors.is_empty())
        .collect();
    let mut left = Vec::new();
    for &index in nameless {
        let words: FxHashSet<_> = errors[index].text.split(is_outside_ids).collect();
        let mut is_taken = false;
        for failure in &mut unexplained {
            let id = failure.step.map_or("", |step| &steps[step].id);
            let name = id.rsplit(is_outside_ids).next().unwrap_or_default();
            if !name.is_empty() && words.contains(name) {
                failure.errors.push(index);
                is_taken = true;
            }
        }
        if !is_taken {
            left.push(index);
        }
    }
    unexplained.retain(|failure| failure.errors.is_empty());
    if unexplained.is_empty() {
        return left;
    }
    for failure in unexplained {
        failure.errors.clone_from(&left);
    }
    Vec::new()
}

fn is_outside_ids(character: char) -> bool {
    !character.is_alphanumeric() && !matches!(character, '-' | '_')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Log;

    const PIECES: &str = "(a\\.b|: Destroying\\.\\.\\.|: Destruction complete|Error: |with |a:b:c| deleting|\
        09:00:00 |\\[0m|[-\n\r\x1b│é,\" ()*{:\\[\\]\\\\]){0,60}";

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_unfinished_step_of_any_text_is_one_failure(text in PIECES) {
            let log = Log::read(&text);
            let unfinished = log.steps.iter().filter(|step| step.finished.is_none());
            let failures = log.failures.iter().filter(|failure| failure.step.is_some());
            prop_assert_eq!(unfinished.count(), failures.count());
        }
    }
}
