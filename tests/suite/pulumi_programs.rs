//! Advice, patches and ignore comments in Pulumi programs. tests/programs runs patched programs
//! through the real SDKs.

use serde_json::{Value, json};

use crate::support::Project;

const NAMESPACE: &str = "kubernetes:core/v1:Namespace";
const RELEASE: &str = "kubernetes:helm.sh/v3:Release";

fn step(stack: &str, kind: &str, name: &str, namespace: &str, position: &str) -> Value {
    let prefix = format!("urn:pulumi:{stack}::shop::");
    let urn = format!("{prefix}{kind}::{name}");
    let inputs = match kind {
        NAMESPACE => {
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}})
        }
        _ => {
            json!({"name": name, "chart": "oci://registry.example.com/web", "namespace": namespace})
        }
    };
    json!({"op": "create", "urn": urn, "newState": {
        "urn": urn, "custom": true, "type": kind, "inputs": inputs,
        "provider": format!("{prefix}pulumi:providers:kubernetes::default::id"),
        "sourcePosition": format!("project:///{position}"),
    }})
}

/// A program and its preview. For each `(namespace, release)`, the release lacks an edge to the
/// namespace. Their positions are the last lines that hold `Namespace(` and `Release(`.
fn project_of(file: &str, program: &str, pairs: &[(&str, &str)]) -> Project {
    let position = |class: &str| {
        let lines: Vec<_> = program.lines().collect();
        let line = lines.iter().rposition(|it| it.contains(class));
        line.map_or(String::new(), |line| format!("{file}#{}", line + 1))
    };
    let mut steps = Vec::new();
    for &(namespace, release) in pairs {
        steps.push(step(
            "dev",
            NAMESPACE,
            namespace,
            namespace,
            &position("Namespace("),
        ));
        steps.push(step(
            "dev",
            RELEASE,
            release,
            namespace,
            &position("Release("),
        ));
    }
    Project::new(&[
        (file, program),
        ("preview.json", &json!({"steps": steps}).to_string()),
    ])
}

fn project(file: &str, program: &str) -> Project {
    project_of(file, program, &[("shop", "web")])
}

fn fix_of(project: &Project) -> Value {
    project.json(&["preview.json"])["findings"][0]["fix"].take()
}

#[track_caller]
fn patched(file: &str, program: &str) -> String {
    let project = project(file, program);
    assert_eq!(
        fix_of(&project)["applicability"],
        "safe",
        "{program}\n{}",
        fix_of(&project)
    );
    assert_eq!(project.run(&["fix", "--write", "preview.json"]).status, 0);
    let once = project.read(file);
    project.run(&["fix", "--write", "preview.json"]);
    assert_eq!(
        project.read(file),
        once,
        "the old preview gave the edit again"
    );
    once
}

/// `«` and `»` enclose what the patch inserts.
#[track_caller]
fn assert_inserts(file: &str, marked: &str) {
    let before: String = marked.split(['«', '»']).step_by(2).collect();
    assert_eq!(patched(file, &before), marked.replace(['«', '»'], ""));
}

#[track_caller]
fn assert_refused(file: &str, program: &str, reason: &str) {
    let project = project(file, program);
    let fix = fix_of(&project);
    assert_eq!(fix["applicability"], "advice", "{program}");
    assert!(
        fix["caveats"].to_string().contains(reason),
        "{program}\n{fix}"
    );
    project.run(&["fix", "--write", "--unsafe", "preview.json"]);
    assert_eq!(project.read(file), program);
}

const PYTHON: &str = "import pulumi\nhome = Namespace('shop')\n";
const TYPESCRIPT: &str =
    "import * as p from '@pulumi/pulumi';\nconst home = new Namespace('shop');\n";

#[test]
fn python_options_keep_what_they_hold() {
    for call in [
        "Release('web'«, opts=pulumi.ResourceOptions(depends_on=[home])»)",
        "Release(\n  'web',\n  a=1,  # one\n«  opts=pulumi.ResourceOptions(depends_on=[home]),\n»)",
        "Release('web',\n        a=1«,\n        opts=pulumi.ResourceOptions(depends_on=[home])»)",
        "Release('web', opts=pulumi.ResourceOptions(«depends_on=[home]»))",
        "Release('web', opts=pulumi.ResourceOptions(protect=True«, depends_on=[home]»))",
        "Release('web', opts=pulumi.ResourceOptions(depends_on=[a, *b«, home»]))",
        "Release('web', ReleaseArgs(), pulumi.ResourceOptions(depends_on=[«home»]))",
        "Release('web', opts=«pulumi.ResourceOptions.merge(»shared«, pulumi.ResourceOptions(depends_on=[home]))», **a)",
        "Release('web', opts=«pulumi.ResourceOptions.merge(»pulumi.ResourceOptions(depends_on=a)«, pulumi.ResourceOptions(depends_on=[home]))»)",
        "def later():\n    if a:\n        Release(resource_name='web'«, opts=pulumi.ResourceOptions(depends_on=[home])»)",
    ] {
        assert_inserts("__main__.py", &format!("{PYTHON}{call}\n"));
    }
}

#[test]
fn typescript_options_keep_what_they_hold() {
    for call in [
        "new Release('web'«, {}, { dependsOn: [home] }»);",
        "new Release('web', {\n  a: 1,\n}«, { dependsOn: [home] }»);",
        "new Release('web', a, {« dependsOn: [home] »});",
        "new Release('web', a, { provider«, dependsOn: [home]» });",
        "new Release('web', a, {\n  provider«,» // ours\n«  dependsOn: [home]\n»});",
        "new Release('web', a, { ...b, 'dependsOn': [c«, home»] });",
        "const b = new Secret('b');\nnew Release('web', a, { dependsOn: «[»b«, home]» });",
        "new Release('web', a, «p.mergeOptions(»{ dependsOn: [c], ...b }«, { dependsOn: [home] })»);",
        "new Release('web', a, «p.mergeOptions(»{ dependsOn }«, { dependsOn: [home] })»);",
        "new Release('web', a, «p.mergeOptions(»shared as Options«, { dependsOn: [home] })»);",
    ] {
        assert_inserts("index.ts", &format!("{TYPESCRIPT}{call}\n"));
    }
}

#[test]
fn a_missing_variable_or_import_is_added() {
    assert_inserts(
        "__main__.py",
        "\"\"\"é\"\"\"\r\nimport os\r\n«import pulumi\r\n»from pulumi import Config\r\n\
         «shop_namespace = »k8s.Namespace('shop')\r\n\
         k8s.Release('web'«, opts=pulumi.ResourceOptions(depends_on=[shop_namespace])»)\r\n",
    );
    assert_inserts(
        "__main__.py",
        "from pulumi import ResourceOptions as Options\nhome = Namespace('shop')\n\
         Release('web'«, opts=Options(depends_on=[home])»)\n",
    );
    assert_inserts(
        "index.js",
        "«const pulumi = require('@pulumi/pulumi')\n»const k8s = require('@pulumi/kubernetes')\n\
         «const shopNamespace = »new k8s.Namespace('shop')\n\
         new k8s.Release('web', a, «pulumi.mergeOptions(»b«, { dependsOn: [shopNamespace] })»)\n",
    );
    let taken = "shop_namespace = 1\nimport pulumi\nNamespace('shop')\nRelease('web')\n";
    assert!(!patched("__main__.py", taken).contains("[shop_namespace]"));
}

#[test]
fn a_variable_that_may_hold_something_else_is_not_used() {
    const NO_VARIABLE: &str = "No variable is certain";
    for program in [
        "if a:\n    home = Namespace('shop')\nRelease('web')\n",
        "home = Namespace('shop') if a else None\nRelease('web')\n",
        "home = Namespace('shop')\nhome = 'shop'\nRelease('web')\n",
        "home = Namespace('shop')\nfor home in a:\n    Release('web')\n",
        "home = Namespace('shop')\ndef f(home):\n    Release('web')\n",
        "home = Namespace('shop')\ndef f():\n    Release('web')\ndel home\n",
        "home = Namespace('shop')\n[Release('web') for home in a]\n",
        "class A:\n    home = Namespace('shop')\n    def f(self):\n        Release('web')\n",
        "def f():\n    home = Namespace('shop')\nRelease('web')\n",
    ] {
        assert_refused(
            "__main__.py",
            &format!("import pulumi\n{program}"),
            NO_VARIABLE,
        );
    }
    for program in [
        "{ const home = new Namespace('shop'); }\nnew Release('web');\n",
        "if (a) new Namespace('shop');\nnew Release('web');\n",
        "const home = new Namespace('shop');\na.map(({ home }) => new Release('web'));\n",
        "const home = new Namespace('shop');\n{\nnew Release('web');\nconst home = 1;\n}\n",
    ] {
        assert_refused("index.ts", program, NO_VARIABLE);
    }
    assert_refused(
        "index.ts",
        "new Release('web');\nconst home = new Namespace('shop');\n",
        "move it up",
    );
}

#[test]
fn options_that_cannot_be_seen_are_left_alone() {
    for call in [
        "Release('web', **a)",
        "Release('web', a)",
        "class Release: pass\nRelease('web')",
    ] {
        assert_refused(
            "__main__.py",
            &format!("{PYTHON}{call}\n"),
            "how this call takes its options",
        );
    }
    assert_refused(
        "index.ts",
        &format!("{TYPESCRIPT}new Release('web', ...a);"),
        "how this call",
    );
}

#[test]
fn a_broken_generated_or_other_program_is_not_edited() {
    for program in [
        format!("{PYTHON}Release('web'\n"),
        format!("# Generated by a script\n{PYTHON}Release('web')\n"),
        format!("{PYTHON}Release('api')\n"),
        format!(
            "{PYTHON}x = {}1{}\nRelease('web')\n",
            "(".repeat(5000),
            ")".repeat(5000)
        ),
    ] {
        assert_refused("__main__.py", &program, "");
    }
}

#[test]
fn advice_uses_the_programs_own_variable_and_adds_to_its_options() {
    let program = "Release('web', opts=shared)\nhome = Namespace('shop')\n";
    let code = fix_of(&project("__main__.py", program))["snippet"]["code"].take();
    assert!(
        code.as_str()
            .unwrap()
            .ends_with("at __main__.py:1:\ndepends_on=[home]"),
        "{code}"
    );

    let go = "\thome, err := corev1.NewNamespace(ctx, \"shop\", nil)\n\
        \t_, err = helm.NewRelease(ctx, \"web\", &helm.ReleaseArgs{Key: \"hunter2\"})\n";
    let text = project("main.go", go).run(&["preview.json"]).stdout;
    assert!(
        text.contains("pulumi.DependsOn([]pulumi.Resource{home})"),
        "{text}"
    );
    assert!(
        text.contains("_, err = helm.NewRelease(ctx, \"web\" …"),
        "{text}"
    );
}

#[test]
fn a_report_quotes_the_call_and_none_of_its_values() {
    for (file, program) in [
        (
            "__main__.py",
            format!("{PYTHON}web = Release('web', key='hunter2', pin=98765432)  # hunter2\n"),
        ),
        (
            "__main__.py",
            format!("{PYTHON}web = Release('web', key='''a\nhunter2''', opts=a('hunter2'))\n"),
        ),
        (
            "index.ts",
            format!(
                "{TYPESCRIPT}const web = new Release('web', {{ key: `a\nhunter2` }}, b); /* hunter2 */\n"
            ),
        ),
    ] {
        let project = project(file, &program);
        for format in [
            "text", "markdown", "html", "json", "sarif", "github", "gitlab",
        ] {
            let report = project.run(&["preview.json", "--format", format]).stdout;
            assert!(
                !report.contains("hunter2") && !report.contains("98765432"),
                "{report}"
            );
        }
        let text = project.run(&["preview.json"]).stdout;
        assert!(
            text.contains("Release('web' …") && text.contains("[home]"),
            "{text}"
        );
    }
}

#[test]
fn fix_says_that_the_patch_is_not_audited_again() {
    let project = project("__main__.py", &format!("{PYTHON}Release('web')\n"));
    assert!(
        fix_of(&project)["caveats"]
            .to_string()
            .contains("not audited again")
    );
    let printed = project.run(&["fix", "preview.json"]);
    assert!(printed.stdout.starts_with("--- a/__main__.py\n"));
    assert!(printed.stderr.contains("not audited again"));
    let written = project.run(&["fix", "--write", "preview.json"]).stderr;
    assert!(
        written.contains("not audited again") && !written.contains("Left"),
        "{written}"
    );
    assert!(
        fix_of(&project)["caveats"]
            .to_string()
            .contains("already names a dependency")
    );
}

#[test]
fn a_dependency_that_another_one_implies_is_not_listed() {
    let project = Project::copy_of("examples/pulumi/tiller/hazard");
    assert_eq!(project.findings(&["preview.json"]).len(), 2);
    project.run(&["fix", "--write", "preview.json"]);
    assert!(
        project
            .read("__main__.py")
            .contains("(depends_on=[binding])")
    );
}

#[test]
fn a_loop_is_one_finding_with_one_edit() {
    let program = "import pulumi\nfor team in teams:\n    home = Namespace(team)\n    Release(f'web-{team}')\n";
    let project = project_of(
        "__main__.py",
        program,
        &[("red", "web-red"), ("blue", "web-blue")],
    );
    let report = project.json(&["preview.json"]);
    assert_eq!(report["findings"].as_array().unwrap().len(), 2);
    assert_eq!(report["groups"].as_array().unwrap().len(), 1);
    assert_eq!(report["groups"][0]["fixes"].as_array().unwrap().len(), 1);
    assert_eq!(fix_of(&project)["applicability"], "safe");

    project.write("__main__.py", "");
    let without_program = project.json(&["preview.json"]);
    assert_eq!(without_program["groups"].as_array().unwrap().len(), 1);

    let crossed = project_of(
        "__main__.py",
        program,
        &[("red", "web-blue"), ("blue", "web-red")],
    );
    assert_eq!(fix_of(&crossed)["applicability"], "unsafe");
    assert_eq!(crossed.run(&["fix", "preview.json"]).stdout, "");
}

const YAML: &str =
    "name: shop\nruntime: yaml\nresources:\n  web:\n    type: kubernetes:helm.sh/v3:Release\n";
const YAML_HOME: &str =
    "\n  # Theirs\n  home:\n    type: kubernetes:core/v1:Namespace\n    name: shop\n";

#[test]
fn yaml_options_keep_what_they_hold() {
    for rest in [
        "    properties:\n      a: |\n        # text\n«    options:\n      dependsOn:\n        - ${home}\n»",
        "    options:\n      protect: true\n«      dependsOn:\n        - ${home}\n»    properties: {}\n",
        "    options:\n      dependsOn:\n      - ${a} # first\n«      - ${home}\n»      protect: true\n",
        "    options:\n      dependsOn: [\"${a}\"«, \"${home}\"»] # first\n",
    ] {
        assert_inserts("Pulumi.yaml", &format!("{YAML}{rest}{YAML_HOME}"));
    }
    for rest in [
        "    options: &shared\n      protect: true\n",
        "    options: { protect: true }\n",
        "    options:\n      dependsOn: ${list}\n",
        "    properties:\n      a: |+\n        text\n",
    ] {
        assert_refused("Pulumi.yaml", &format!("{YAML}{rest}{YAML_HOME}"), "");
    }
}

#[test]
fn ignore_comments_work_in_programs() {
    let ignore = "graph-audit: ignore[namespace] it exists";
    for (file, program) in [
        (
            "__main__.py",
            format!("{PYTHON}# {ignore}\n# More.\nweb = Release('web')\n"),
        ),
        (
            "__main__.py",
            format!("{PYTHON}Release(\n  'web',  # {ignore}\n)\n"),
        ),
        (
            "index.ts",
            format!("/* {ignore} */\nnew Namespace('shop');\nnew Release('web');\n"),
        ),
        (
            "main.go",
            format!(
                "a.NewNamespace(ctx, \"shop\", nil)\n// {ignore}\nb.NewRelease(ctx, \"web\", nil)\n"
            ),
        ),
        (
            "Program.cs",
            format!("var a = new Namespace(\"shop\");\nnew Release(\"web\"); // {ignore}\n"),
        ),
        (
            "Pulumi.yaml",
            format!("{YAML}    # {ignore}\n    properties: {{}}\n{YAML_HOME}"),
        ),
    ] {
        let report = project(file, &program).json(&["preview.json"]);
        assert_eq!(report["summary"]["suppressed"], 1, "{program}");
        assert_eq!(report["notices"], json!([]), "{program}");
    }
    for (program, notice) in [
        (format!("a = '''\n# {ignore}\n'''; Release('web')\n"), "[]"),
        (
            format!("# {ignore}\n\nRelease('web')\n"),
            "belongs to no resource",
        ),
        (
            format!("# {ignore}\nSecret('of-another-stack')\nRelease('web')\n"),
            "[]",
        ),
        (
            "# graph-audit: ignore[crd] why\nRelease('web')\n".into(),
            "matches no finding",
        ),
    ] {
        let report = project("__main__.py", &format!("{PYTHON}{program}")).json(&["preview.json"]);
        assert_eq!(report["summary"]["suppressed"], 0, "{program}");
        assert!(report["notices"].to_string().contains(notice), "{program}");
    }
}

#[test]
fn a_baseline_holds_for_every_stack_of_a_project() {
    let project = Project::new(&[]);
    let preview = |stack: &str, releases: &[&str]| {
        let releases = releases
            .iter()
            .map(|name| step(stack, RELEASE, name, "shop", ""));
        let steps: Vec<_> = releases
            .chain([step(stack, NAMESPACE, "shop", "shop", "")])
            .collect();
        project.write(format!("{stack}.json"), json!({"steps": steps}).to_string());
    };
    preview("dev", &["web-dev", "dev-tools", "only-here"]);
    preview("prod", &["web-prod", "dev-tools", "new"]);
    project.run(&["dev.json", "--write-baseline", "known.json"]);
    let report = project.json(&["prod.json", "--baseline", "known.json"]);
    assert_eq!(report["summary"]["baselined"], 2);
    assert!(
        report["findings"][0]["dependent"]
            .as_str()
            .unwrap()
            .ends_with("::new")
    );
    assert_eq!(
        report["notices"],
        json!([]),
        "what only `dev` has is not stale"
    );

    project.run(&["prod.json", "--write-baseline", "known.json"]);
    for stack in ["dev.json", "prod.json"] {
        assert_eq!(
            project.findings(&[stack, "--baseline", "known.json"]),
            [""; 0]
        );
    }
}

#[test]
fn an_old_preview_gives_no_second_patch() {
    let project = Project::copy_of("examples/pulumi/tiller/hazard");
    let written = project.run(&["fix", "--write", "preview.json"]).stderr;
    assert!(
        written.contains("Changed") && !written.contains("Left"),
        "{written}"
    );
    assert_eq!(project.run(&["fix", "preview.json"]).stdout, "");
}
