//! The functions that Terragrunt adds to Terraform's. Nothing is run, decrypted or asked of a
//! cloud, and the environment is not looked at: all of that is unknown.

use std::path::{Path, PathBuf};

use super::file::File;
use super::site::{self, clean, relative};
use super::{UNIT_FILE, config, merge};
use crate::base::version;
use crate::engines::terraform::config::files;
use crate::engines::terraform::eval::Host;
use crate::engines::terraform::functions::Invalid;
use crate::model::{GapKind, Value};

const NEED_VARIABLES: &str = "apply console destroy import plan push refresh";
const NEED_LOCKING: &str = "apply destroy import plan refresh taint untaint";
const NEED_INPUT: &str = "apply import init plan refresh";
const NEED_PARALLELISM: &str = "apply plan destroy";

type Outcome = Result<Value, Invalid>;

impl Host for File<'_> {
    fn call(&self, name: &str, arguments: &[Value]) -> Option<Outcome> {
        let unit = &self.reader.site.directory;
        let words = |words: &str| Ok(Value::list(words.split(' ').map(Value::text).collect()));
        let unknown = || Ok(self.unknown(name, arguments));
        let way = |from: &Path, to: &Path| Value::text(relative(from, to));
        let here = &self.directory;
        let known: Option<Vec<_>> = arguments.iter().map(Value::as_str).collect();
        Some(match (name, known.as_deref()) {
            ("get_terragrunt_dir", _) => Ok(path_value(here)),
            ("get_original_terragrunt_dir", _) => Ok(path_value(unit)),
            ("get_parent_terragrunt_dir", Some(label)) => self.parent(label).map(path_value),
            ("path_relative_to_include", Some(label)) => self.parent(label).map(|it| way(it, here)),
            ("path_relative_from_include", Some(label)) => {
                self.parent(label).map(|it| way(here, it))
            }
            ("get_repo_root", _) => Ok(path_value(self.repository())),
            ("get_path_from_repo_root", _) => Ok(way(self.repository(), here)),
            ("get_path_to_repo_root", _) => Ok(way(here, self.repository())),
            ("find_in_parent_folders", Some(arguments)) => self.find_above(arguments),
            ("get_env", _) => self.environment_variable(arguments),
            ("read_terragrunt_config", _) => self.other_config(arguments),
            ("read_tfvars_file", Some([path])) => self.variable_file(path),
            ("read_tfvars_file", _) => Ok(self.unknown_file(name, arguments)),
            ("get_terraform_commands_that_need_vars", _) => words(NEED_VARIABLES),
            ("get_terraform_commands_that_need_locking", _) => words(NEED_LOCKING),
            ("get_terraform_commands_that_need_input", _) => words(NEED_INPUT),
            ("get_terraform_commands_that_need_parallelism", _) => words(NEED_PARALLELISM),
            ("get_terragrunt_source_cli_flag", _) => Ok(Value::text("")),
            ("mark_as_read", _) => arguments.first().cloned().ok_or(Invalid),
            ("constraint_check", Some([version, constraint])) => {
                let allowed = version::within(&format!("={version}"), constraint);
                allowed.map_or_else(unknown, |it| Ok(Value::Bool(it)))
            }
            ("deep_merge", _) => {
                let maps = arguments.iter().filter(|argument| !argument.is_null());
                let nothing = Value::map::<&str>([]);
                Ok(maps.fold(nothing, |all, it| merge::deep(self.reader, &all, it)))
            }
            ("file", Some([path])) => return self.note_text(path),
            (
                "constraint_check"
                | "find_in_parent_folders"
                | "get_aws_account_alias"
                | "get_aws_account_id"
                | "get_aws_caller_identity_arn"
                | "get_aws_caller_identity_user_id"
                | "get_default_retryable_errors"
                | "get_parent_terragrunt_dir"
                | "get_platform"
                | "get_terraform_cli_args"
                | "get_terraform_command"
                | "get_working_dir"
                | "mark_glob_as_read"
                | "path_relative_from_include"
                | "path_relative_to_include"
                | "run_cmd"
                | "sops_decrypt_file",
                _,
            ) => unknown(),
            _ => return None,
        })
    }

    fn locate(&self, path: &Path) -> Option<PathBuf> {
        let site = self.reader.site;
        (!site.copies.is_empty()).then(|| site.locate(path))
    }
}

impl File<'_> {
    /// It comes from outside, even if the arguments are known. They may be secret, so its name
    /// leaves them out.
    fn unknown(&self, name: &str, arguments: &[Value]) -> Value {
        let symbols = self.reader.symbols();
        let outside = symbols.input(&format!("{name}()"));
        if arguments.is_empty() {
            return outside;
        }
        symbols.derive(name, [&[outside], arguments].concat())
    }

    fn unknown_file(&self, name: &str, arguments: &[Value]) -> Value {
        let what = format!("the path for `{name}`");
        let remedy = "Give `get_env` a default there, or audit a plan.";
        let at = self.first_mention(name);
        self.reader.gap(GapKind::UnknownValue, at, &what, remedy);
        self.unknown(name, arguments)
    }

    fn environment_variable(&self, arguments: &[Value]) -> Outcome {
        match arguments {
            [name] => Ok(match name.as_str() {
                Some(name) => self.reader.symbols().input(&format!("get_env(\"{name}\")")),
                None => self.unknown("get_env", arguments),
            }),
            [_, default] => {
                let text = default.to_name().ok_or(Invalid)?;
                self.reader.notes.borrow_mut().defaults.insert(text.clone());
                Ok(Value::text(text))
            }
            _ => Err(Invalid),
        }
    }

    /// The directory of the included file with this label, or of the only one.
    fn parent(&self, label: &[&str]) -> Result<&Path, Invalid> {
        let (_, path) = match (self.includes.as_slice(), label) {
            ([], _) => return Ok(&self.directory),
            ([only], _) => only,
            (all, [label]) => all.iter().find(|(name, _)| name == label).ok_or(Invalid)?,
            _ => return Err(Invalid),
        };
        path.parent().ok_or(Invalid)
    }

    /// A copy without `.git` is most likely audited from its top.
    fn repository(&self) -> &Path {
        let base = self.reader.workspace.sources.base();
        self.reader.repository.unwrap_or(base)
    }

    fn find_above(&self, arguments: &[&str]) -> Outcome {
        let (name, fallback) = match *arguments {
            [] | [""] => (UNIT_FILE, None),
            [name] => (name, None),
            [name, fallback] => (name, Some(fallback)),
            _ => return Err(Invalid),
        };
        let top = self.reader.repository;
        let above = self.directory.ancestors().skip(1);
        let found = above
            .take_while(|above| top.is_none_or(|top| above.starts_with(top)))
            .map(|above| clean(&above.join(name)))
            .find(|path| self.reader.site.locate(path).exists());
        let found = found.as_deref().map(path_value);
        found.or(fallback.map(Value::text)).ok_or(Invalid)
    }

    fn other_config(&self, arguments: &[Value]) -> Outcome {
        let unknown = || self.unknown("read_terragrunt_config", arguments);
        let ([path] | [path, _]) = arguments else {
            return Err(Invalid);
        };
        let Some(path) = path.as_str() else {
            return Ok(self.unknown_file("read_terragrunt_config", arguments));
        };
        let mut path = clean(&self.directory.join(path));
        if self.reader.site.locate(&path).is_dir() {
            path.push(UNIT_FILE);
        }
        if !self.reader.site.locate(&path).exists() {
            return arguments.get(1).cloned().ok_or(Invalid);
        }
        Ok(config::as_value(self, &path).unwrap_or_else(unknown))
    }

    /// The file's variables, as JSON.
    fn variable_file(&self, path: &str) -> Outcome {
        let workspace = self.reader.workspace;
        let path = self.reader.site.locate(&self.directory.join(path));
        let source = workspace.sources.read(&path).or(Err(Invalid))?;
        let parsed = workspace.parser.variables(&source).or(Err(Invalid))?;
        let values = self
            .reader
            .within(&source.path, || self.attributes(&parsed.body));
        merge::call(self.reader, "jsonencode", &[values.ok_or(Invalid)?])
    }

    /// Remembers a Terraform file that is read as text, and leaves the reading to Terraform.
    fn note_text(&self, path: &str) -> Option<Outcome> {
        let path = self.reader.site.locate(&self.path.parent()?.join(path));
        files::stem(path.file_name()?.to_str()?)?;
        let source = self.reader.workspace.sources.read(&path).ok()?;
        self.reader.notes.borrow_mut().texts.push(source);
        None
    }
}

fn path_value(path: &Path) -> Value {
    Value::text(site::text(path))
}
