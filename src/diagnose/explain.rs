//! The answer to a pasted error.

use super::log::{without_colour, without_prefixes};
use super::symptoms::{Causes, normalized};
use super::way_out::section;
use crate::catalogue::need::NeedSpec;
use crate::finding::Rule;
use crate::model::Phases;

const SIGNS_OF_A_DESTROY: [&str; 5] = [
    "destroy",
    "deleting",
    "uninstall",
    "to be deleted",
    "terminating",
];
const SIGNS_OF_A_CREATE: [&str; 3] = ["creating", "installation failed", "was created but"];

/// The rules behind an error, and what the likeliest has to say. `table` lists rules. `None` if no
/// rule is known to cause it.
pub fn explain(error: &str, table: impl Fn(&[&Rule]) -> String) -> Option<String> {
    let lines = error.lines().map(without_colour);
    let lines: Vec<_> = lines
        .map(|line| without_prefixes(&line).1.to_owned())
        .collect();
    let error = lines.join("\n");
    let causes = Causes::of(&error, phase_shown(&error));
    let telling: Vec<_> = causes.telling().collect();
    let needs = |is_telling| -> String {
        let needs = causes.needs.iter();
        let needs = needs.filter(|(_, weight)| weight.is_telling == is_telling);
        needs.map(|(need, _)| describe(need)).collect()
    };
    let Some(likeliest) = telling.first() else {
        let rules: Vec<_> = causes.rules.iter().map(|&(rule, _)| rule).collect();
        return (!rules.is_empty()).then(|| {
            format!(
                "That error has many causes, and is no evidence for one rule. These hazards are \
                 among them:\n\n{}{}\n`graph-audit diagnose LOG` reads the whole log, and holds it \
                 against the configuration.\n",
                table(&rules),
                needs(false)
            )
        });
    };
    let sections: String = ["Cause", "Getting out"]
        .into_iter()
        .filter_map(|heading| {
            let text = section(likeliest.page, "##", heading)?;
            Some(format!("## {heading}\n\n{text}\n\n"))
        })
        .collect();
    Some(format!(
        "These hazards cause that error, likeliest first:\n\n{}{}\n# {id}\n\n{sections}\
         `graph-audit explain {id}` prints the whole page, and `graph-audit diagnose LOG` names \
         the pair.\n",
        table(&telling),
        needs(true),
        id = likeliest.id
    ))
}

fn phase_shown(error: &str) -> Phases {
    let text = normalized(error);
    let has_any = |signs: &[&str]| signs.iter().any(|sign| text.contains(sign));
    Phases::of(has_any(&SIGNS_OF_A_CREATE), has_any(&SIGNS_OF_A_DESTROY)).unwrap_or(Phases::Both)
}

fn describe(need: &NeedSpec) -> String {
    let (by, on) = (need.by.0.join(", "), need.on.0.join(", "));
    let source = need.source.as_deref().unwrap_or_default();
    format!(
        "\n{}: {by} must wait for {on}.\n{}\nSource: {source}\n",
        need.id, need.why
    )
}
