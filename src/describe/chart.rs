//! Writes a `[[chart]]` entry.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::conditions::{When, as_one, can_be_stated, shortest};
use super::{comment, list, quoted};
use crate::Error;
use crate::engines::Workspace;
use crate::lift::survey::{Condition, Doubt, Fact, Lifetime, Survey};
use crate::lift::{Lifter, TypesInUse};
use crate::model::Symbols;
use crate::model::object::KindPattern;

const CONTROLLER: &str = "A chart's files do not show what its pods do: add `finalizes`, \
    `manages-cloud`, and any CRDs or webhooks that they register.";
const PODS_ARE_OFF: &str = "It runs pods only with other values than its defaults. If your \
    releases set those, leave `pods` out.";

pub fn describe(workspace: &Workspace, path: &Path, shown: &str) -> Result<String, Error> {
    let lifter = Lifter {
        symbols: &Symbols::default(),
        sources: &workspace.sources,
        coverage: &workspace.coverage,
        catalogue: &workspace.catalogue,
        directory: path,
        types_in_use: TypesInUse::NONE,
    };
    let survey = lifter.survey_chart(path).unwrap_or_default();
    let account = workspace.coverage.take();
    if !account.unread.is_empty() {
        return Err(Error::several(account.unread.into_iter().collect()));
    }
    let Some(name) = survey.about.get("name").as_str() else {
        let help = account
            .gaps
            .first()
            .map_or("give it a `name`", |gap| &gap.remedy);
        return Err(Error::at(shown, None, "it has no Chart.yaml that names the chart").help(help));
    };

    let mut text = String::new();
    for gap in &account.gaps {
        text += &comment(&format!("Not read: {}. {}", gap.subject, gap.remedy));
    }
    for remark in remarks(&survey) {
        text += &comment(&remark);
    }
    text += &format!("[[chart]]\nname = {}\n", quoted(name));
    if let Some(version) = survey.about.get("version").to_name() {
        text += &format!(
            "source = {}\n",
            quoted(&format!("{name} {}", version.raw()))
        );
    }
    let is_whole = account.gaps.is_empty()
        && !survey
            .doubts
            .iter()
            .any(|it| matches!(it, Doubt::NotRendered { .. }));
    text += &workloads(&survey, is_whole);
    text += &array("installs", installs(&survey));
    text += &array("renders", renders(&survey));
    text += &array("webhooks", webhooks(&survey));
    Ok(text)
}

fn remarks(survey: &Survey) -> Vec<String> {
    let mut remarks = Vec::new();
    for doubt in &survey.doubts {
        remarks.push(match doubt {
            Doubt::NotRendered { file } => {
                format!("Only Helm can render {file}. Check what `helm template` prints for it.")
            }
            Doubt::NoCondition { file, kind } => {
                format!(
                    "Left out: the kind {kind} in {file}. No switch was found that turns it on."
                )
            }
        });
    }
    for (fact, conditions) in &survey.facts {
        if let Fact::Crd { kind, .. } | Fact::CustomResource { kind } | Fact::Webhook { kind } =
            fact
            && !conditions.iter().any(can_be_stated)
        {
            remarks.push(format!(
                "Left out: {kind}. It needs several values to be switched off."
            ));
        }
    }
    let has_pods = survey.facts.contains_key(&Fact::ScheduledPods)
        || survey.facts.contains_key(&Fact::Daemons);
    if has_pods {
        remarks.push(CONTROLLER.to_owned());
    } else if survey.may_run_pods {
        remarks.push(PODS_ARE_OFF.to_owned());
    }
    remarks
}

/// The keys that tell what it runs, by default.
fn workloads(survey: &Survey, is_whole: bool) -> String {
    let by_default = survey
        .facts
        .iter()
        .filter(|(_, it)| it.iter().any(Condition::holds_by_default));
    let by_default: Vec<_> = by_default.map(|(fact, _)| fact).collect();
    let mut accounts = Vec::new();
    let mut drivers = Vec::new();
    for fact in &by_default {
        match fact {
            Fact::Account(name) => accounts.push(name),
            Fact::CsiDriver(name) => drivers.push(name),
            _ => {}
        }
    }
    let mut text = String::new();
    if !by_default.contains(&&Fact::ScheduledPods) {
        if by_default.contains(&&Fact::Daemons) {
            text += "pods = \"daemons\"\n";
        } else if is_whole {
            text += "pods = \"none\"\n";
        }
    }
    if let Some(when) = survey.facts.get(&Fact::Service).and_then(as_one) {
        text += &format!("service = {}\n", when.as_table());
    }
    if let [Some(account)] = accounts.as_slice() {
        text += &format!("service-account = {}\n", quoted(account));
    }
    if !drivers.is_empty() {
        text += &format!("provisioners = {}\n", list(drivers));
    }
    text
}

fn installs(survey: &Survey) -> Vec<String> {
    let mut alike: BTreeMap<(Lifetime, When), Vec<&String>> = BTreeMap::new();
    for (fact, conditions) in &survey.facts {
        if let Fact::Crd { kind, lifetime } = fact {
            for when in shortest(conditions) {
                alike.entry((*lifetime, when)).or_default().push(kind);
            }
        }
    }
    let mut items = Vec::new();
    for ((lifetime, when), kinds) in alike {
        let lifetime = match lifetime {
            Lifetime::InCrdsDirectory => ", in-crds-directory = true",
            Lifetime::Kept => ", kept = true",
            Lifetime::Removed => "",
        };
        items.push(format!(
            "groups = {}{lifetime}{}",
            list(kinds),
            when.as_last_key()
        ));
    }
    items
}

/// The conditions of a fact about a kind, narrowed to where the chart does not bring that kind's
/// CRD itself. Where it does, the rule `crd` already asks for the edge.
fn without_own_crd(
    survey: &Survey,
    kind: &str,
    conditions: &BTreeSet<Condition>,
) -> BTreeSet<Condition> {
    let is_own = |fact: &Fact| matches!(fact, Fact::Crd { kind: own, .. } if covers(kind, own));
    let of_crd = survey.facts.iter().filter(|(fact, _)| is_own(fact));
    let of_crd: Vec<_> = of_crd.flat_map(|(_, conditions)| conditions).collect();
    let Some(by_default) = of_crd.iter().find(|it| it.holds_by_default()) else {
        return conditions.clone();
    };
    let mut narrowed = BTreeSet::new();
    for switch in &by_default.left_on {
        if of_crd.iter().any(|it| it.switched_off.contains(switch)) {
            continue;
        }
        for condition in conditions.iter().filter(|it| !it.left_on.contains(switch)) {
            let mut condition = condition.clone();
            condition.switched_off.insert(switch.clone());
            narrowed.insert(condition);
        }
    }
    narrowed
}

/// Whether `GROUP` or `GROUP/plural` takes in `GROUP/Kind`.
fn covers(pattern: &str, kind: &str) -> bool {
    let (group, kind) = kind.split_once('/').unwrap_or((kind, ""));
    KindPattern::parse(pattern).covers(group, kind)
}

fn renders(survey: &Survey) -> Vec<String> {
    let mut items = Vec::new();
    for (fact, conditions) in &survey.facts {
        let Fact::CustomResource { kind } = fact else {
            continue;
        };
        for when in shortest(&without_own_crd(survey, kind, conditions)) {
            let if_served = if when.condition.if_served {
                ", if-served = true"
            } else {
                ""
            };
            items.push(format!(
                "kind = {}{if_served}{}",
                quoted(kind),
                when.as_last_key()
            ));
        }
    }
    items
}

fn webhooks(survey: &Survey) -> Vec<String> {
    let mut alike: BTreeMap<When, BTreeSet<&String>> = BTreeMap::new();
    for (fact, conditions) in &survey.facts {
        if let Fact::Webhook { kind } = fact {
            for when in shortest(&without_own_crd(survey, kind, conditions)) {
                alike.entry(when).or_default().insert(kind);
            }
        }
    }
    alike
        .into_iter()
        .map(|(when, kinds)| format!("kinds = {}{}", list(kinds), when.as_last_key()))
        .collect()
}

fn array(key: &str, items: Vec<String>) -> String {
    match items.as_slice() {
        [] => String::new(),
        [only] => format!("{key} = [{{ {only} }}]\n"),
        _ => format!("{key} = [\n  {{ {} }},\n]\n", items.join(" },\n  { ")),
    }
}
