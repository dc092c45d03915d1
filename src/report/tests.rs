//! Every format, on runs that no reader would let through: hostile names, and sizes past each
//! limit.

use std::sync::Arc;

use serde_json::Value;

use super::*;
use crate::base::source::{Place, Span};
use crate::engines::pulumi::PULUMI;
use crate::engines::terraform::TERRAFORM;
use crate::finding::{
    Alternative, Applicability, Audited, Compared, Explanation, FindingKey, Fix, Hazard, Judgement,
    Race, Remedy, Snippet, Verdict,
};
use crate::model::{NodeId, NodeKind, Phases, Reason, Stack, Target};

const HOSTILE: &str = "<script>alert(1)</script> `x` ``` | @name ::warning:: \"q\" 'r'\n::error::x\r\u{1b}[31m ##[y] %0A";
const FORMATS: [Format; 8] = [
    Format::Text,
    Format::Concise,
    Format::Json,
    Format::Markdown,
    Format::Html,
    Format::Sarif,
    Format::Github,
    Format::Gitlab,
];

struct Scene {
    sources: Sources,
    outcome: Outcome,
}

impl Scene {
    fn new() -> Self {
        let stack = Stack::new(TERRAFORM, ".".into());
        let (target, judgement) = (Target::Root(".".into()), Judgement::default());
        let audited = Audited {
            target,
            environment: Default::default(),
            found_under: Default::default(),
            stack,
            judgement,
            unread: Vec::new(),
            notices: Vec::new(),
            files: 1,
            causes: Default::default(),
            fixes: Default::default(),
        };
        let since = Some(Compared {
            reference: ".".into(),
            known: 1,
        });
        Self {
            sources: Sources::new(".".as_ref()).unwrap(),
            outcome: Outcome {
                audited: vec![audited],
                since,
                ..Outcome::default()
            },
        }
    }

    fn block(&mut self, name: &str) -> NodeId {
        let file = self.sources.add(
            &format!("{name}.tf"),
            format!("{name} {{ token = \"hunter2\" }}\n").into(),
        );
        let place = Place::Span(Span::new(file.id, 0..name.len()));
        self.outcome.audited[0].stack.graph.add_node(Node::new(
            name,
            NodeKind::Resource,
            Some(place),
        ))
    }

    /// `words` stand in every sentence of the hazard and its fix.
    fn hazard(&mut self, dependent: NodeId, prerequisite: NodeId, words: &str) -> &mut Hazard {
        let text = || words.to_owned();
        let snippet = || Snippet {
            language: "hcl",
            code: text(),
        };
        let fix = Arc::new(Fix {
            applicability: Applicability::Advice,
            summary: text(),
            edits: Vec::new(),
            snippet: Some(snippet()),
            alternative: Some(Alternative {
                summary: text(),
                snippet: snippet(),
            }),
            caveats: vec![text()],
            edges: Vec::new(),
        });
        let explanation = Explanation {
            subject: text(),
            why: text(),
            consequence: text(),
            error_text: Some(text()),
            remarks: vec![text()],
            only_a_race_fails: false,
        };
        let audited = &mut self.outcome.audited[0];
        let hazard = audited.judgement.hazards.push_mut(Hazard {
            need: None,
            rule: crate::rules::find("namespace").unwrap(),
            severity: Severity::Error,
            dependent,
            argument: None,
            prerequisite: Some(prerequisite),
            alternatives: Vec::new(),
            phases: Phases::Both,
            verdict: Verdict::Unordered,
            explanation: Arc::new(explanation),
            race: None,
            trail: Vec::new(),
            remedy: Remedy::MountToken,
        });
        audited
            .fixes
            .insert(FindingKey::of(&audited.stack, hazard), fix);
        hazard
    }

    fn pairs(count: usize) -> Self {
        let mut scene = Self::new();
        for number in 0..count {
            let (app, namespace) = (
                scene.block(&format!("app.n{number}")),
                scene.block(&format!("ns.n{number}")),
            );
            scene.hazard(app, namespace, &format!("namespace {number}"));
        }
        scene
    }

    fn hostile() -> Self {
        let mut scene = Self::new();
        let [first, second, third] =
            ["a", "b", "c"].map(|start| scene.block(&format!("{start}{HOSTILE}")));
        scene.outcome.audited[0].stack.graph.add_edge(
            first,
            third,
            Edge::new(Reason::Reference, None),
        );
        scene.hazard(first, second, HOSTILE);
        scene.hazard(third, second, HOSTILE).verdict = Verdict::Undetermined(None);
        let problem = Problem {
            path: HOSTILE.into(),
            line: Some(1),
            message: HOSTILE.into(),
            help: Some(HOSTILE.into()),
        };
        scene.outcome.audited[0].unread = vec![problem.clone()];
        scene.outcome.audited[0].notices = vec![problem];
        scene.outcome.since = Some(Compared {
            reference: HOSTILE.into(),
            known: 1,
        });
        scene.outcome.audited[0].stack.root = HOSTILE.into();
        scene
    }

    fn report(&self) -> Report {
        Report::build(Run {
            sources: &self.sources,
            outcome: &self.outcome,
            show_notes: false,
            templates: None,
            rerun: Default::default(),
        })
    }

    fn render(&self, format: Format) -> String {
        self.report().render(format).unwrap()
    }

    fn draw(&self, format: Option<GraphFormat>, order: Option<Phases>) -> Result<String, Problem> {
        let view = View {
            format,
            order,
            focus: None,
        };
        graph(&self.sources, &self.outcome.audited[0].stack, view)
    }
}

fn assert_inert_in_a_log(text: &str) {
    assert!(
        !text.contains(['\u{1b}', '\r']) && !text.contains("##["),
        "{text}"
    );
    let is_command =
        |line: &&str| line.trim_start().starts_with("::") && !line.trim_start().starts_with("::: ");
    assert_eq!(text.lines().find(is_command), None);
}

#[test]
fn hostile_names_steer_no_terminal_or_runner() {
    let scene = Scene::hostile();
    for format in [
        Format::Text,
        Format::Concise,
        Format::Markdown,
        Format::Html,
    ] {
        assert_inert_in_a_log(&scene.render(format));
    }
    for format in [
        None,
        Some(GraphFormat::Dot),
        Some(GraphFormat::Mermaid),
        Some(GraphFormat::Svg),
    ] {
        assert_inert_in_a_log(&scene.draw(format, Some(Phases::Create)).unwrap());
    }
    assert_inert_in_a_log(
        &why(
            &scene.sources,
            &scene.outcome.audited[0].stack,
            NodeId::new(0),
            NodeId::new(2),
        )
        .0,
    );
}

#[test]
fn hostile_names_add_no_workflow_command() {
    let log = Scene::hostile().render(Format::Github);
    let commands: Vec<_> = log
        .lines()
        .filter_map(|line| line.strip_prefix("::")?.split_once("::"))
        .collect();
    assert_eq!((commands.len(), log.lines().count()), (4, 5), "{log}");
    assert!(
        commands
            .iter()
            .all(|(head, _)| head.split(',').count() == 3 && head.contains(",title=")),
        "{log}"
    );
}

#[test]
fn hostile_names_add_no_element() {
    let scene = Scene::hostile();
    assert_eq!(scene.render(Format::Html).matches("<script>").count(), 1);
    for format in [GraphFormat::Svg, GraphFormat::Mermaid] {
        assert!(!scene.draw(Some(format), None).unwrap().contains("<script"));
    }
}

#[test]
fn hostile_names_stay_text_in_markdown() {
    let markdown = Scene::hostile().render(Format::Markdown);
    let outside_fences: String = markdown.split("\n````").step_by(2).collect();
    let outside_code: String = outside_fences.split('`').step_by(2).collect();
    assert!(
        !outside_code.contains("<script") && !outside_code.contains("@name"),
        "{outside_code}"
    );
    let rows: Vec<_> = markdown
        .lines()
        .filter(|line| line.starts_with('|'))
        .map(|row| row.matches('|').count())
        .collect();
    assert_eq!(rows, [5, 5, 5]);
}

#[test]
fn json_keeps_names_exactly() {
    let json: Value = serde_json::from_str(&Scene::hostile().render(Format::Json)).unwrap();
    assert_eq!(json["findings"][0]["dependent"], format!("a{HOSTILE}"));
    assert_eq!(json["undetermined"][0]["gap"]["kind"], "unknown-value");
}

#[test]
fn a_quote_stops_at_the_header() {
    let scene = Scene::pairs(1);
    assert!(scene.render(Format::Text).contains("1 | app.n0 …\n"));
    assert!(
        FORMATS
            .iter()
            .all(|&format| !scene.render(format).contains("hunter2"))
    );
}

#[test]
fn a_comment_drops_whole_findings_and_counts_them() {
    let markdown = Scene::pairs(300).render(Format::Markdown);
    let kept = markdown.matches("</details>").count();
    assert!(
        (64_000..=65_536).contains(&markdown.encode_utf16().count()),
        "{}",
        markdown.len()
    );
    assert!(markdown.contains(&format!("**{} more findings did not fit", 300 - kept)));
}

#[test]
fn every_finding_is_annotated_before_any_is_twice() {
    let mut scene = Scene::pairs(4);
    for number in 0..20 {
        let dependent = scene.block(&format!("aaa.n{number}"));
        scene.hazard(dependent, NodeId::new(1), "its namespace");
    }
    let log = scene.render(Format::Github);
    assert_eq!(log.matches("::error ").count(), 10);
    assert!(
        log.contains("file=app.n3.tf") && log.contains("14 annotations left out"),
        "{log}"
    );
}

#[test]
fn the_fix_turns_the_destroy_order_round() {
    let orders = |race| {
        let mut scene = Scene::pairs(1);
        scene.outcome.audited[0].judgement.hazards[0].race = race;
        let orders = nearby::Nearby::new(&scene.report().contents.evidence[0])
            .orders()
            .unwrap();
        [orders.before, orders.after].map(|steps| {
            let steps = steps.iter().map(|step| {
                let items = step.iter().map(|it| format!("{} {}", it.name, it.outcome));
                items.collect::<Vec<_>>().join(" + ")
            });
            steps.collect::<Vec<_>>().join(", ")
        })
    };
    assert_eq!(
        orders(None),
        ["ns.n0 ok, app.n0 fails", "app.n0 ok, ns.n0 ok"]
    );
    assert_eq!(orders(Some(Race::Races))[0], "app.n0 races + ns.n0 ok");
    assert_eq!(orders(Some(Race::SafeByLuck))[0], "app.n0 ok, ns.n0 ok");
}

#[test]
fn an_engine_that_deletes_in_waves_starts_with_the_deepest() {
    let mut scene = Scene::new();
    let [deep, base, _] = ["deep", "base", "loose"].map(|name| scene.block(name));
    scene.outcome.audited[0]
        .stack
        .graph
        .add_edge(deep, base, Edge::new(Reason::DependsOn, None));
    let waves = |scene: &Scene| {
        let json = scene
            .draw(Some(GraphFormat::Json), Some(Phases::Destroy))
            .unwrap();
        serde_json::from_str::<Value>(&json).unwrap()["waves"].to_string()
    };
    assert_eq!(waves(&scene), r#"[["deep","loose"],["base"]]"#);
    scene.outcome.audited[0].stack.engine = PULUMI;
    assert_eq!(waves(&scene), r#"[["deep"],["base","loose"]]"#);
}
