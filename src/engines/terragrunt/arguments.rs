//! The variables that `extra_arguments` blocks pass to `terraform apply`.

use std::path::{Path, PathBuf};

use super::config::Config;
use super::file::Setting;
use super::reader::Reader;
use crate::base::source::Span;
use crate::engines::terraform::launch::Argument;
use crate::model::{Gap, GapKind, Name, Value};

#[derive(Default)]
pub struct Passed {
    pub arguments: Vec<Argument>,
    /// What the `TF_VAR_` entries of `env_vars` set.
    pub inputs: Vec<(Name, Value)>,
}

/// Relative paths start at `module`, or at the unit's own files that are laid over it.
pub fn passed(reader: &Reader<'_>, config: &Config, module: &Path) -> Passed {
    let mut passed = Passed::default();
    for Setting { value, at } in config.extra_arguments.values() {
        let commands = value.get("commands");
        let is_run = |command: &Value| matches!(command.as_str(), Some("apply" | "plan"));
        if commands.is_known() && !commands.items().iter().any(is_run) {
            continue;
        }
        let file =
            |path: &Value, is_required| variable_file(reader, module, path, is_required, *at);
        let list = |name| match value.get(name) {
            unknown @ Value::Unknown(_) => std::slice::from_ref(unknown),
            list => list.items(),
        };
        let mut words = list("arguments").iter().filter_map(Value::to_name);
        while let Some(word) = words.next() {
            let (flag, attached) = split(&word).map_or((word, None), |(a, b)| (a, Some(b)));
            let operand = || attached.or_else(|| words.next());
            let argument = match flag.raw().trim_start_matches('-') {
                "var" => operand()
                    .and_then(|it| split(&it))
                    .map(|(name, text)| Argument::Variable(name, Value::text(text))),
                "var-file" => operand().and_then(|path| file(&Value::text(path), true)),
                _ => None,
            };
            passed.arguments.extend(argument);
        }
        let required = list("required_var_files").iter().map(|it| file(it, true));
        let optional = list("optional_var_files").iter().map(|it| file(it, false));
        passed.arguments.extend(required.chain(optional).flatten());
        for (name, value) in value.get("env_vars").entries() {
            let name = name.raw().strip_prefix("TF_VAR_");
            passed
                .inputs
                .extend(name.map(|name| (name.into(), value.clone())));
        }
    }
    passed
}

fn split(word: &Name) -> Option<(Name, Name)> {
    let (name, value) = word.raw().split_once('=')?;
    Some((name.into(), value.into()))
}

/// A required file that is missing is most likely private, so it leaves a gap.
fn variable_file(
    reader: &Reader<'_>,
    module: &Path,
    path: &Value,
    is_required: bool,
    at: Span,
) -> Option<Argument> {
    let Some(path) = path.as_str() else {
        let remedy = "Give `get_env` a default in the path, or audit a plan.";
        reader.gap(
            GapKind::UnknownValue,
            at,
            "the path of a variable file",
            remedy,
        );
        return Some(Argument::Unknown);
    };
    let site = reader.site;
    let places = [&site.directory, module].map(|start| site.locate(&start.join(path)));
    let is_readable = |it: &&PathBuf| reader.workspace.sources.read(it).is_ok();
    if let Some(found) = places.iter().find(is_readable) {
        return Some(Argument::File(found.clone()));
    }
    if !is_required && !places.iter().any(|it| it.exists()) {
        return None;
    }
    let remedy = "Add the variable file inside the repository, or audit a plan.";
    let gap = Gap::new(GapKind::UnreadFile, reader.show(&places[0]), remedy);
    reader.notes.borrow_mut().gaps.push(gap);
    Some(Argument::Unknown)
}
