//! A root as another tool runs it: with files laid over the module's, and with values for its
//! variables.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::eval::{Host, Loss};
use super::functions::{Invalid, clean_path};
use super::syntax::ParsedFile;
use crate::base::problem::Problem;
use crate::model::{Gap, Module, Name, SymbolId, Symbols, Unit, Value};

#[derive(Debug)]
pub struct Launch {
    /// What reports call the root. It need not exist.
    pub home: PathBuf,
    /// The root module. Relative paths start at `directory`.
    pub module: Module,
    pub directory: PathBuf,
    /// Its files take the place of those in `directory`.
    pub laid_over: Option<PathBuf>,
    /// Where `init` has left its downloads.
    pub working_copy: PathBuf,
    /// What makes those downloads.
    pub download_remedy: &'static str,
    /// The texts that the tool writes into the directory, by relative path.
    pub generated: BTreeMap<String, Name>,
    /// Those of them that Terraform loads as variable files.
    pub generated_variables: BTreeMap<String, ParsedFile>,
    /// Terraform gets these through its environment, so every file overrides them.
    pub inputs: Value,
    pub arguments: Vec<Argument>,
    /// The texts that were taken for environment variables, which a pipeline may well set.
    pub defaults_of_environment: BTreeSet<Name>,
    /// Those of all the values above. Each stack continues a copy.
    pub symbols: Mutex<Symbols>,
    /// What some of these symbols stand in for.
    pub losses: Vec<(SymbolId, Loss)>,
    pub unit: Unit,
    /// Another root follows this one.
    pub gives_outputs: bool,
    /// The module is not at hand, and a call of it stands in.
    pub is_stand_in: bool,
    pub unread: Vec<Problem>,
    pub notices: Vec<Problem>,
    pub gaps: Vec<Gap>,
}

/// What the tool adds to Terraform's command line.
#[derive(Clone, Debug)]
pub enum Argument {
    Variable(Name, Value),
    File(PathBuf),
    /// It may set any variable.
    Unknown,
}

impl Launch {
    pub fn symbols(&self) -> Symbols {
        let symbols = self.symbols.lock();
        symbols.unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Whether an input is only the default of an environment variable.
    pub fn has_default_for(&self, input: &str) -> bool {
        matches!(self.inputs.get(input), Value::Text(text) if self.defaults_of_environment.contains(text))
    }

    /// Whether it is a plain root in all but name, whose variable files a pipeline may pass.
    pub fn may_get_variable_files(&self) -> bool {
        let is_value = |argument: &Argument| matches!(argument, Argument::Variable(..));
        self.directory == self.home && !self.is_stand_in && self.arguments.iter().all(is_value)
    }

    /// The laid-over file or directory that takes the place of a path in the module.
    pub fn replacement(&self, path: &Path) -> Option<PathBuf> {
        let upper = self.laid_over.as_ref()?;
        let inside = self.inside(path).filter(|inside| !inside.is_empty())?;
        Some(upper.join(inside)).filter(|path| path.exists())
    }

    fn inside(&self, path: &Path) -> Option<String> {
        let full = clean_path(&self.directory.join(path).to_string_lossy());
        let inside = Path::new(&full).strip_prefix(&self.directory).ok()?;
        Some(inside.to_string_lossy().into_owned())
    }
}

impl Host for Launch {
    fn call(&self, name: &str, arguments: &[Value]) -> Option<Result<Value, Invalid>> {
        let ("file", [path]) = (name, arguments) else {
            return None;
        };
        let text = self
            .generated
            .get(&self.inside(Path::new(path.as_str()?))?)?;
        Some(Ok(Value::text(text.clone())))
    }

    fn locate(&self, path: &Path) -> Option<PathBuf> {
        self.replacement(path)
    }
}
