//! The "Getting out" steps of a rule's page, with a case's addresses and in its tool's words.

use super::cases::{Case, Situation};
use super::log::Tool;

const DEPENDENT: &str = "DEPENDENT";
const PREREQUISITE: &str = "PREREQUISITE";

/// For a rule that strands nothing but the run.
const AFTER_A_RACE: &str = "\
1. Create the prerequisite by itself, and then run what failed again. This leaks
   nothing.

   ```sh
   terraform apply -target=PREREQUISITE
   ```";

const AFTER_AN_EARLY_DELETION: &str = "\
1. Put the prerequisite back, and destroy what needs it first. This leaks nothing.

   ```sh
   terraform apply -target=PREREQUISITE
   terraform destroy -target=DEPENDENT
   terraform destroy
   ```";

/// The text under a heading of this `level`, such as `##`.
pub fn section<'a>(page: &'a str, level: &str, heading: &str) -> Option<&'a str> {
    let mark = format!("{level} ");
    let starts = page.match_indices(&mark).map(|(at, _)| at);
    let mut starts = starts.filter(|&at| at == 0 || page[..at].ends_with('\n'));
    let start = starts.find(|&at| page[at + mark.len()..].lines().next() == Some(heading))?;
    let end = starts.next().unwrap_or(page.len());
    Some(page[start + mark.len() + heading.len()..end].trim())
}

/// Lines for a terminal. None if the steps need a prerequisite and the case has none.
pub fn steps(case: &Case, tool: Tool) -> Vec<String> {
    let dependents = distinct(case.pairs.iter().map(|pair| &pair.dependent.target));
    let prerequisites = case.pairs.iter().flat_map(|pair| &pair.prerequisite);
    let prerequisites = distinct(prerequisites.map(|end| &end.target));
    let text = written_steps(case);
    if prerequisites.is_empty() && text.contains(PREREQUISITE) {
        return Vec::new();
    }
    let mut lines = Vec::new();
    let mut in_fence = false;
    for line in text.lines() {
        if line.trim().starts_with("```") {
            in_fence = !in_fence;
        } else if in_fence {
            let targets = if line.contains(PREREQUISITE) {
                &prerequisites
            } else {
                &dependents
            };
            let commands = commands(line.trim(), targets, tool);
            lines.extend(commands.iter().map(|command| format!("   $ {command}")));
        } else if !line.is_empty() {
            lines.push(line.to_owned());
        }
    }
    lines
}

fn written_steps(case: &Case) -> &'static str {
    let (headings, default): (&[_], _) = match case.situation {
        Situation::FailedApply => (&["After a failed apply"], AFTER_A_RACE),
        Situation::FailedDestroy => (&["After a failed destroy"], AFTER_AN_EARLY_DELETION),
        Situation::SilentDestroy => (
            &[
                "After a deletion that reported success",
                "After a failed destroy",
            ],
            AFTER_AN_EARLY_DELETION,
        ),
    };
    match section(case.rule.page, "##", "Getting out") {
        Some(all) if !all.contains("### ") => all,
        Some(all) => {
            let mut own = headings.iter().filter_map(|it| section(all, "###", it));
            own.next().unwrap_or(default)
        }
        None => default,
    }
}

fn distinct<'a>(targets: impl Iterator<Item = &'a String>) -> Vec<String> {
    let targets: indexmap::IndexSet<_> = targets.collect();
    let quoted = |target: &String| Some(shlex::try_quote(target).ok()?.into_owned());
    targets.into_iter().filter_map(quoted).collect()
}

/// Pages give Terraform's commands. Those of other programs, such as kubectl, stay as they are.
fn commands(written: &str, targets: &[String], tool: Tool) -> Vec<String> {
    let Some(arguments) = written.strip_prefix("terraform ") else {
        return vec![written.to_owned()];
    };
    let arguments = arguments.replace(PREREQUISITE, DEPENDENT);
    let command = match (tool, arguments.as_str()) {
        (Tool::Terraform, _) => format!("terraform {arguments}"),
        (Tool::OpenTofu, _) => format!("tofu {arguments}"),
        (Tool::Terragrunt, _) => format!("terragrunt {arguments}"),
        (Tool::Pulumi, "apply") => "pulumi up".to_owned(),
        (Tool::Pulumi, "apply -target=DEPENDENT") => "pulumi up --target=DEPENDENT".to_owned(),
        (Tool::Pulumi, "destroy -target=DEPENDENT") => {
            "pulumi destroy --target-dependents --target=DEPENDENT".to_owned()
        }
        (Tool::Pulumi, "state rm DEPENDENT") => "pulumi state delete DEPENDENT".to_owned(),
        (Tool::Pulumi, "import DEPENDENT ID") => {
            return vec!["pulumi import TYPE NAME ID".to_owned()];
        }
        (Tool::Pulumi, _) => format!("pulumi {arguments}"),
    };
    let for_each = |text: &str| -> Vec<_> {
        targets
            .iter()
            .map(|it| text.replace(DEPENDENT, it))
            .collect()
    };
    match command.rsplit_once(' ') {
        Some((start, flag)) if flag.ends_with("target=DEPENDENT") => {
            vec![format!("{start} {}", for_each(flag).join(" "))]
        }
        _ if command.contains(DEPENDENT) => for_each(&command),
        _ => vec![command],
    }
}
