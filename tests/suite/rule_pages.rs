//! The pages in `docs/rules` say what the rules do.
//!
//! In an example, a line with a file's name and a colon names the fences that follow it. A `diff`
//! fence edits that file, and any other is its content. The first level that a failing example
//! mentions is the level of its findings.

use rayon::prelude::*;

use crate::blocks::NONE;
use crate::support::{LEVELS, Project, lines, rank};

const HEADINGS: [&str; 6] = [
    "Symptom",
    "Cause",
    "What is checked",
    "Failing example",
    "Repaired example",
    "When to ignore it",
];
/// Only a rule that can strand something has it.
const WAY_OUT: &str = "Getting out";
const REPORTS: &str = "Public reports";

struct Page {
    rule: String,
    /// The highest, as `rules` lists it.
    level: String,
    text: String,
}

struct Fence<'a> {
    file: &'a str,
    language: &'a str,
    body: &'a str,
}

fn pages() -> Vec<Page> {
    let project = Project::new(&[]);
    let page = |line: &str| {
        let mut words = line.split_whitespace().map(str::to_owned);
        let (rule, level) = (words.next().unwrap(), words.next().unwrap());
        Page {
            text: project
                .run(&["explain", &rule])
                .stdout
                .replace("\r\n", "\n"),
            rule,
            level,
        }
    };
    let pages: Vec<_> = project.run(&["rules"]).stdout.lines().map(page).collect();
    assert!(!pages.is_empty());
    pages
}

impl Page {
    fn section(&self, heading: &str) -> &str {
        self.text
            .split("\n## ")
            .find_map(|section| section.strip_prefix(heading))
            .unwrap()
    }

    fn fences(&self, heading: &str) -> Vec<Fence<'_>> {
        let (mut parts, mut fences, mut file) =
            (self.section(heading).split("```"), Vec::new(), "");
        while let Some((prose, fence)) = parts.next().zip(parts.next()) {
            file = prose
                .lines()
                .find_map(|line| line.strip_prefix('`')?.strip_suffix("`:"))
                .unwrap_or(file);
            let (language, body) = fence.split_once('\n').unwrap();
            fences.push(Fence {
                file,
                language,
                body,
            });
        }
        fences
    }

    fn failing(&self) -> Project {
        Project::new(
            &self
                .fences("Failing example")
                .iter()
                .map(|fence| (fence.file, fence.body))
                .collect::<Vec<_>>(),
        )
    }

    fn repaired(&self) -> Project {
        let project = self.failing();
        for Fence {
            file,
            language,
            body,
        } in self.fences("Repaired example")
        {
            assert_eq!(language, "diff", "{}", self.rule);
            let without = |mark: char| -> String {
                let kept = body.lines().filter(|line| !line.starts_with(mark));
                kept.map(|line| format!("{}\n", line.get(1..).unwrap_or_default()))
                    .collect()
            };
            let text = project.read(file);
            assert_eq!(
                text.matches(&without('+')).count(),
                1,
                "{}: this must fit in one place:\n{body}",
                self.rule
            );
            project.write(file, text.replace(&without('+'), &without('-')));
        }
        project
    }

    /// The plan or preview if the example has one, or else its directory.
    fn input(&self) -> &str {
        self.fences("Failing example")
            .iter()
            .find(|fence| fence.language == "json")
            .map_or(".", |fence| fence.file)
    }

    fn assert_clean(&self, project: &Project) {
        let report = project.json(&[self.input()]);
        let mut found = lines(&report["findings"]);
        found.retain(|line| {
            !line.starts_with("note") || line.starts_with(&format!("note {} ", self.rule))
        });
        found.extend(lines(&report["undetermined"]));
        assert_eq!(found, NONE, "{}", self.rule);
        assert_eq!(report["summary"]["complete"], true, "{}", self.rule);
    }
}

/// The rules that `explain` lists for an error.
fn causes(error: &str) -> Vec<String> {
    let answer = Project::new(&[]).run(&["explain", error]).stdout;
    let table = answer.split("\n\n").nth(1).unwrap_or_default();
    table
        .lines()
        .filter_map(|line| line.split(' ').next())
        .map(str::to_owned)
        .collect()
}

#[test]
fn every_rule_has_a_page_with_the_same_headings() {
    for page in pages() {
        let summary = page
            .text
            .strip_prefix(&format!("# {}\n\n", page.rule))
            .unwrap()
            .split("\n\n")
            .next()
            .unwrap();
        assert!(
            summary.contains(&page.level),
            "{}: the summary must give the level",
            page.rule
        );
        let headings: Vec<_> = page
            .text
            .lines()
            .filter_map(|line| line.strip_prefix("## "))
            .filter(|heading| *heading != WAY_OUT)
            .collect();
        assert_eq!(
            headings.strip_suffix(&[REPORTS]).unwrap_or(&headings),
            HEADINGS,
            "{}",
            page.rule
        );
    }
}

#[test]
fn the_index_lists_every_rule_with_its_level() {
    let row = |page: &Page| format!("| [`{0}`](rules/{0}.md) | {1} |", page.rule, page.level);
    let rows: Vec<_> = include_str!("../../docs/rules.md")
        .lines()
        .filter(|line| line.starts_with("| [`"))
        .collect();
    let pages = pages();
    assert_eq!(rows.len(), pages.len());
    for (listed, page) in rows.iter().zip(&pages) {
        assert!(listed.starts_with(&row(page)), "{listed}");
    }
}

#[test]
fn every_failing_example_gives_one_finding_of_its_rule_at_the_stated_level() {
    pages().par_iter().for_each(|page| {
        let claim = page
            .section("Failing example")
            .trim_start()
            .split("\n\n")
            .next()
            .unwrap();
        let level = claim
            .split([' ', ':'])
            .find(|word| LEVELS.contains(word))
            .unwrap();
        assert!(rank(level) <= rank(&page.level), "{}", page.rule);
        let report = page.failing().json(&[page.input()]);
        let found = lines(&report["findings"]);
        assert!(
            matches!(&found[..], [only] if only.starts_with(&format!("{level} {} ", page.rule))),
            "{found:?}: {claim}"
        );
        let dependent = report["findings"][0]["dependent"]
            .as_str()
            .unwrap()
            .rsplit("::")
            .next()
            .unwrap();
        assert!(
            claim.contains(&format!("`{dependent}`")),
            "{dependent}: {claim}"
        );
    });
}

#[test]
fn every_repaired_example_is_clean_under_all_rules() {
    pages()
        .par_iter()
        .for_each(|page| page.assert_clean(&page.repaired()));
}

#[test]
fn fix_repairs_every_failing_example_that_an_edit_can() {
    let is_repaired = |page: &Page| {
        let project = page.failing();
        let is_safe =
            project.json(&[page.input()])["findings"][0]["fix"]["applicability"] == "safe";
        if is_safe {
            assert_eq!(project.run(&["fix", "--write"]).status, 0, "{}", page.rule);
            page.assert_clean(&project);
        }
        is_safe
    };
    let advised: Vec<_> = pages()
        .into_par_iter()
        .filter(|page| !is_repaired(page))
        .map(|page| page.rule)
        .collect();
    let no_edit_helps = "mixed-apply cascade cycle crd-plan-time provider-config irsa-token chart-capabilities kubectl-custom-kinds deferred-read token-expiry redundant-depends-on";
    assert_eq!(advised.join(" "), no_edit_helps);
}

#[test]
fn every_rule_that_fails_on_a_destroy_has_a_way_out() {
    pages().par_iter().for_each(|page| {
        let report = page.failing().json(&[page.input()]);
        let finding = &report["findings"][0];
        let can_strand = finding["phases"].to_string().contains("destroy")
            && finding["verdict"] == "unordered"
            && page.rule != "required-order";
        let has_way_out = page.text.contains(&format!("\n## {WAY_OUT}\n"));
        assert!(has_way_out || !can_strand, "{}", page.rule);
    });
}

#[test]
fn explain_names_the_rule_of_every_symptom() {
    for page in pages() {
        let symptoms = page.fences("Symptom");
        assert_eq!(
            symptoms.is_empty(),
            matches!(&*page.rule, "required-order" | "redundant-depends-on"),
            "{}",
            page.rule
        );
        for symptom in symptoms {
            assert!(
                causes(symptom.body).contains(&page.rule),
                "{}: {}",
                page.rule,
                symptom.body
            );
        }
    }
}

#[test]
fn explain_knows_a_fragment_of_an_error() {
    assert_eq!(causes("configmaps is forbidden"), ["tiller-rbac"]);
    assert_eq!(
        causes("doc is missing path: \"/spec/volumes/0\""),
        ["irsa-token"]
    );
}
