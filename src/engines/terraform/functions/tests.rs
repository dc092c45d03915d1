use super::*;
use crate::base::source::Span;
use crate::engines::terraform::syntax::{self, Expr, ExprKind, TemplatePart};

/// Evaluates calls over literals. A bare name is an unknown, and one that starts with `empty_` has
/// an empty default.
struct Bench {
    symbols: Symbols,
    sources: Sources,
}

impl Bench {
    fn new() -> Self {
        let sources =
            Sources::new(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/functions"))
                .unwrap();
        sources.allow(Path::new("."));
        Self {
            symbols: Symbols::default(),
            sources,
        }
    }

    fn run(&self, text: &str) -> Result<Value, Invalid> {
        let at = Span::new(self.sources.add("call", Vec::new()).id, 0..0);
        self.evaluate(&syntax::expression(text, at).unwrap())
    }

    fn call(&self, name: &str, arguments: &[Value]) -> Result<Value, Invalid> {
        let symbols = &self.symbols;
        let sources = &self.sources;
        let items_of = &|unknown: &Value| vec![any_item(symbols, unknown)];
        call(
            name,
            arguments,
            &Context {
                symbols,
                sources,
                yaml: &Default::default(),
                directory: sources.base(),
                items_of,
            },
        )
    }

    fn evaluate(&self, expr: &Expr) -> Result<Value, Invalid> {
        let all = |items: &[Expr]| {
            items
                .iter()
                .map(|item| self.evaluate(item))
                .collect::<Result<Vec<_>, _>>()
        };
        let name = |expr| self.evaluate(expr).unwrap().to_name().unwrap();
        Ok(match &expr.kind {
            ExprKind::Null => Value::Null,
            ExprKind::Bool(flag) => Value::Bool(*flag),
            ExprKind::Number(number) => Value::Number(*number),
            ExprKind::Text(text) => Value::text(text.clone()),
            ExprKind::List(items) => Value::list(all(items)?),
            ExprKind::Object(entries) => Value::map(
                entries
                    .iter()
                    .map(|it| (name(&it.0), self.evaluate(&it.1).unwrap())),
            ),
            ExprKind::Call {
                name, arguments, ..
            } => self.call(name, &all(arguments)?)?,
            ExprKind::Path(root, _) => self.unknown(root),
            ExprKind::Template(parts) => {
                Value::text(String::from_iter(parts.iter().map(|part| match part {
                    TemplatePart::Text(text) => text.to_string(),
                    TemplatePart::Value(value) => name(value).raw().to_owned(),
                    _ => panic!("{part:?}"),
                })))
            }
            other => panic!("{other:?}"),
        })
    }

    fn unknown(&self, name: &str) -> Value {
        let value = self.symbols.input(name);
        let Value::Unknown(symbol) = value else {
            panic!()
        };
        match name {
            "handle" => return Value::Handle(1),
            "empty_map" => self.symbols.set_default(symbol, Value::map::<&str>([])),
            "empty_list" => self.symbols.set_default(symbol, Value::list(Vec::new())),
            "empty_text" => self.symbols.set_default(symbol, Value::text("")),
            _ => {}
        }
        value
    }

    /// A derived unknown reads `${…}`, and an open collection ends in `..`.
    fn show(&self, value: &Value) -> String {
        let joined = |items: Vec<String>, open| items.join(", ") + if open { " .." } else { "" };
        match value {
            Value::List(list) => {
                format!(
                    "[{}]",
                    joined(
                        list.items.iter().map(|it| self.show(it)).collect(),
                        list.open
                    )
                )
            }
            Value::Map(map) => {
                let entries = map
                    .entries
                    .iter()
                    .map(|it| format!("{}: {}", self.symbols.show(&it.0), self.show(&it.1)));
                format!("{{{}}}", joined(entries.collect(), map.open))
            }
            _ => value
                .to_name()
                .map_or_else(|| format!("{value:?}"), |name| self.symbols.show(&name)),
        }
    }

    fn check(&self, table: &[(&str, &str)]) {
        for (text, expected) in table {
            assert_eq!(self.show(&self.run(text).expect(text)), *expected, "{text}");
        }
    }
}

#[test]
fn known_arguments_give_what_terraform_gives() {
    let bench = Bench::new();
    let table = include_str!("../../../../tests/fixtures/functions/results.txt");
    let differs = |line: &str| {
        let (text, expected) = line.split_once(" => ").unwrap();
        let found = bench
            .run(&format!("jsonencode({text})"))
            .map_or("error".to_owned(), |json| bench.show(&json));
        (found != expected).then(|| format!("{line}, not {found}\n"))
    };
    let differences: String = table.lines().skip(1).filter_map(differs).collect();
    assert!(differences.is_empty(), "{differences}");
}

#[test]
fn the_constructors_of_terraform_0_11_work() {
    Bench::new().check(&[(
        r#"map("a", list(1, x), "b", list())"#,
        "{a: [1, ${x}], b: []}",
    )]);
}

#[test]
fn text_carries_its_unknown_parts() {
    Bench::new().check(&[
        (r#"format("%s-%d-%03d", x, y, y)"#, "${x}-${y}-${…}"),
        (r#"format("${x}-%s", "a")"#, "${x}-a"),
        (r#"join("/", ["a", x])"#, "a/${x}"),
        (r#"lower("A-${x}")"#, "a-${…}"),
        (r#"trimspace(" a ${x} b ${y}\n")"#, "a ${x} b ${…}"),
        (r#"trimprefix("https://${x}", "https://")"#, "${x}"),
        (r#"trimsuffix("${x}/", "a/")"#, "${…}"),
        (r#"startswith("ab${x}", "b")"#, "false"),
        (r#"startswith("ab${x}", "abc")"#, "${…}"),
        (r#"strcontains("a${x}", "b")"#, "${…}"),
        (r#"substr("abc${x}", 0, 2)"#, "ab"),
        (r#"substr("abc${x}", 0, 4)"#, "${…}"),
        (r#"replace("ns: NS", "NS", x)"#, "ns: ${x}"),
        (r#"replace("a_${x}", "_", "-")"#, "a-${…}"),
        (r#"replace("a${x}", "ab", "-")"#, "${…}"),
        (r#"indent(1, "a\n${x}")"#, "a\n ${x}"),
        (r#"split(",", "a,b${x}")"#, "[a, ${…} ..]"),
        (r#"basename("${x}/a")"#, "a"),
        (
            r#"yamldecode("a: ${x}\n${y}: b-${x}")"#,
            "{a: ${x}, ${y}: b-${x}}",
        ),
        (r#"jsondecode("{\"a\": ${x}}")"#, "{a: ${x}}"),
        (
            r#"provider::kubernetes::manifest_decode_multi("a: 1\n---\n${x}")"#,
            "[{a: 1}, ${…} ..]",
        ),
    ]);
}

#[test]
fn collections_keep_what_is_certain() {
    Bench::new().check(&[
        (r#"concat(["a"], x, [handle])"#, "[a, ${…}, Handle(1) ..]"),
        (
            r#"flatten([["a"], [handle], x])"#,
            "[a, Handle(1), ${…} ..]",
        ),
        (r#"compact(["", x, "a${y}"])"#, "[${x}, a${y} ..]"),
        (r#"distinct(["a", x, x])"#, "[a, ${x} ..]"),
        (r#"toset(["b${x}", "a${x}"])"#, "[a${x}, b${x}]"),
        (r#"toset([x, "a"])"#, "[a, ${x} ..]"),
        ("toset(x)", "${x}"),
        (
            "merge({ a = 1 }, x, { b = 2 })",
            "{a: ${…}, b: 2, ${…}: ${…} ..}",
        ),
        (
            r#"merge({ a = 1, b = 1 }, { "a${x}" = 2 })"#,
            "{a: ${…}, a${x}: 2, b: 1}",
        ),
        (r#"length(concat(["a"], x))"#, "${…}"),
        ("length([x, y])", "2"),
        (r#"contains(concat(["a"], x), "a")"#, "${…}"),
        (r#"contains([x, "a"], "a")"#, "true"),
        (r#"contains([x], "a")"#, "${…}"),
        (r#"lookup({ a = x }, "b", 1)"#, "1"),
        (r#"lookup(merge(x, { a = 1 }), "b", 1)"#, "${…}"),
        (r#"coalesce(x, "a")"#, "${…}"),
        (r#"coalesce("", x)"#, "${x}"),
        ("alltrue([x, false])", "false"),
        ("anytrue([x, false])", "${…}"),
        (r#"setsubtract(["a"], [x])"#, "${…}"),
        (r#"setproduct(["a"], x)"#, "[[a, ${…}] ..]"),
        (
            "jsondecode(jsonencode({ a = concat([y], x), b = merge(x) }))",
            "{a: [${y}, ${…} ..], b: {${…}: ${…} ..}}",
        ),
        (
            "yamldecode(yamlencode({ a = concat([y], x), b = handle }))",
            "{a: [${y}, ${…} ..], b: ${…}}",
        ),
    ]);
}

#[test]
fn an_empty_default_decides_but_stays_open() {
    Bench::new().check(&[
        ("length(empty_list)", "0"),
        (r#"contains(empty_list, "a")"#, "false"),
        (r#"lookup(empty_map, "a", 1)"#, "1"),
        (r#"coalesce(empty_text, "a")"#, "a"),
        ("coalesce(empty_text, null)", "${…}"),
        (r#"coalescelist(empty_list, ["a"])"#, "[a]"),
        (r#"compact([empty_text, "a"])"#, "[a]"),
        (r#"concat(["a"], empty_list)"#, "[a, ${…} ..]"),
        (
            "merge({ a = 1 }, merge({ b = 2 }, empty_map))",
            "{a: 1, b: 2, ${…}: ${…} ..}",
        ),
    ]);
}

#[test]
fn an_unknown_result_remembers_its_call() {
    let bench = Bench::new();
    let result = bench
        .run(r#"cidrsubnet(lookup(merge({ a = x }, y), "a"), 8, 1)"#)
        .unwrap();
    let ingredients = bench.symbols.ingredients(&result);
    assert!(ingredients.contains(&bench.unknown("x")) && ingredients.contains(&bench.unknown("y")));
    assert_eq!(bench.run("md5(x)"), bench.run("md5(x)"));
    assert_ne!(bench.run("md5(x)"), bench.run("md5(y)"));
    assert_ne!(bench.run("uuid()"), bench.run("uuid()"));
}

#[test]
fn files_out_of_bounds_are_unknown() {
    let calls = [
        "file(\"none\")",
        "file(\"../../../Cargo.toml\")",
        "fileexists(\"../none\")",
        "fileset(\".\", \"../*\")",
    ];
    Bench::new().check(&calls.map(|text| (text, "${…}")));
}

#[test]
fn results_that_are_too_large_are_unknown() {
    let calls = [
        "setproduct(range(1000), range(1000), range(1000))",
        r#"format("%99999999999999999999999s", "a")"#,
        r#"indent(1e18, "a\nb")"#,
        r#"replace(format("%9999s", ""), " ", format("%9999s", ""))"#,
        r#"replace(format("%9999s", ""), "/ /", format("%9999s", ""))"#,
        r#"formatlist("%9999s", range(1000))"#,
        r#"join(format("%9999s", ""), range(1000))"#,
    ];
    Bench::new().check(&calls.map(|text| (text, "${…}")));
}

#[test]
fn no_mix_of_arguments_panics() {
    let bench = Bench::new();
    let samples = r#"[null, -1, 1e300, "", "é/%", "/(a)/", "é${x}",
        x, handle, [], ["a", x], concat(x), merge(x)]"#;
    let samples = bench.run(samples).unwrap();
    let mut argument_lists = vec![Vec::new()];
    for length in 0..3 {
        let shorter: Vec<Vec<Value>> = argument_lists
            .iter()
            .filter(|list| list.len() == length)
            .cloned()
            .collect();
        for sample in samples.items() {
            argument_lists.extend(
                shorter
                    .iter()
                    .map(|list| [list, std::slice::from_ref(sample)].concat()),
            );
        }
    }
    let table = include_str!("../../../../tests/fixtures/functions/results.txt");
    let names: std::collections::BTreeSet<_> = table
        .lines()
        .skip(1)
        .filter_map(|line| line.split('(').next())
        .collect();
    for name in names {
        assert!(
            argument_lists
                .iter()
                .filter(|arguments| bench.call(name, arguments).is_ok())
                .count()
                > 0,
            "{name}"
        );
    }
}
