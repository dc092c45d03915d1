//! Runs the parser crate on the text that `scan` prepared, and lowers its tree to ours.

use std::ops::Range;

use hcl::edit::expr::{self as syntax, BinaryOperator, Expression, TraversalOperator, UnaryOperator};
use hcl::edit::structure::{self, Structure};
use hcl::edit::template::{Directive, Element, Strip, Template};
use hcl::edit::{Decorated, Ident, Span as Located, parser};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::scan::{Piece, Scanner};
use super::text::{self, Builder, Mark, Style};
use super::{Attribute, Block, Body, Expr, ExprKind, Failure, For, Loop, Operator, Parsed, Step, TemplatePart};
use super::{chain, normalize};
use crate::source::{FileId, Span};

/// How offsets in the parsed text become spans.
#[derive(Clone, Copy)]
pub enum Spans {
    /// The text starts at this offset of a file.
    From(FileId, usize),
    /// The text is not in a file as it stands.
    All(Span),
}

impl Spans {
    pub fn of(self, range: Range<usize>) -> Span {
        match self {
            Self::From(file, start) => Span::new(file, start + range.start..start + range.end),
            Self::All(span) => span,
        }
    }
}

pub struct Lowering<'a> {
    source: &'a str,
    copy: &'a [u8],
    legacy: bool,
    spans: Spans,
    /// Where the text that the crate last parsed starts.
    base: usize,
    /// By the offset of their placeholders.
    pieces: FxHashMap<usize, Expr>,
}

impl<'a> Lowering<'a> {
    pub fn new(scanner: &'a mut Scanner<'_>, spans: Spans) -> Parsed<Self> {
        let pieces = std::mem::take(&mut scanner.pieces);
        let Scanner { source, ref copy, legacy, .. } = *scanner;
        let mut lowering = Self { source, copy, legacy, spans, base: 0, pieces: FxHashMap::default() };
        for piece in pieces {
            let whole = lowering.piece(&piece)?;
            lowering.pieces.insert(piece.start, whole);
        }
        Ok(lowering)
    }

    pub fn file(mut self, batches: &[Range<usize>]) -> Parsed<Body> {
        let (mut attributes, mut blocks) = (Vec::new(), Vec::new());
        for batch in batches {
            let parsed = self.parse(&self.copy[batch.clone()], batch.start, parser::parse_body)?;
            let body = self.body(&parsed);
            attributes.extend(body.attributes);
            blocks.extend(body.blocks);
        }
        Ok(normalize::body(attributes, blocks))
    }

    pub fn expression(mut self, range: Range<usize>) -> Parsed<Expr> {
        self.operand(&self.copy[range.clone()], range.start)
    }

    pub fn template(mut self) -> Parsed<Box<[TemplatePart]>> {
        let parsed = self.parse(self.copy, 0, parser::parse_template)?;
        Ok(self.builder(parsed.iter(), false).into_parts())
    }

    fn parse<T>(&mut self, copy: &[u8], start: usize, parse: fn(&str) -> Result<T, parser::Error>) -> Parsed<T> {
        self.base = start;
        let text = str::from_utf8(copy).map_err(|error| Failure::at(start, error.to_string()))?;
        parse(text).map_err(|error| Failure::at(start + error.location().offset(), plain(error.message())))
    }

    fn operand(&mut self, copy: &[u8], start: usize) -> Parsed<Expr> {
        let indent = copy.len() - copy.trim_ascii_start().len();
        let parsed = self.parse(copy.trim_ascii(), start + indent, parser::parse_expr)?;
        Ok(self.expr(&parsed))
    }

    fn piece(&mut self, piece: &Piece) -> Parsed<Expr> {
        let mut ends = piece.signs.iter().map(|(_, sign)| sign.start - piece.start);
        let mut operand = |start: usize| {
            self.operand(&piece.copy[start - piece.start..ends.next().unwrap_or(piece.copy.len())], start)
        };
        let first = operand(piece.start)?;
        let rest = piece.signs.iter().map(|(sign, range)| Ok((*sign, operand(range.end)?)));
        Ok(chain::join(first, rest.collect::<Parsed<_>>()?))
    }

    fn range(&self, node: &impl Located) -> Range<usize> {
        let range = node.span().unwrap_or_default();
        self.base + range.start..self.base + range.end
    }

    fn original(&self, range: Range<usize>) -> &'a str {
        self.source.get(range).unwrap_or_default()
    }

    fn body(&mut self, body: &structure::Body) -> Body {
        let count = body.iter().filter(|item| item.is_attribute()).count();
        let (mut attributes, mut blocks) = (Vec::with_capacity(count), Vec::with_capacity(body.len() - count));
        for item in body {
            match item {
                Structure::Attribute(attribute) => attributes.push(Attribute {
                    name: name(&attribute.key),
                    name_span: self.spans.of(self.range(&attribute.key)),
                    value: self.expr(&attribute.value),
                }),
                Structure::Block(block) => blocks.push(self.block(block)),
            }
        }
        Body { attributes: attributes.into(), blocks: blocks.into() }
    }

    fn block(&mut self, block: &structure::Block) -> Block {
        let kind = self.range(&block.ident);
        let header_end = block.labels.last().map_or(kind.end, |label| self.range(label).end);
        let open = header_end + memchr::memchr(b'{', &self.copy[header_end..]).unwrap_or_default();
        Block {
            kind: name(&block.ident),
            labels: block.labels.iter().map(|label| label.as_str().into()).collect(),
            header: self.spans.of(kind.start..header_end),
            braces: self.spans.of(open..self.range(block).end),
            body: self.body(&block.body),
        }
    }

    fn expr(&mut self, expression: &Expression) -> Expr {
        let range = self.range(expression);
        let original = self.original(range.clone());
        let kind = match expression {
            Expression::Null(_) => ExprKind::Null,
            Expression::Bool(flag) => ExprKind::Bool(*flag.value()),
            Expression::Number(_) => ExprKind::Number(number(original)),
            Expression::String(_) => {
                // An empty heredoc has no quotes.
                let raw = original.strip_prefix('"').and_then(|raw| raw.strip_suffix('"')).unwrap_or_default();
                ExprKind::Text(text::decode(raw, Style { quoted: true, legacy: self.legacy }).into())
            }
            Expression::StringTemplate(template) => text::into_kind(self.builder(template.iter(), true).into_parts()),
            Expression::HeredocTemplate(heredoc) => self.heredoc(&heredoc.template, original.starts_with("<<-")),
            Expression::Array(items) if original.starts_with('{') => self.object(items),
            Expression::Array(items) => ExprKind::List(items.iter().map(|item| self.expr(item)).collect()),
            // The scan writes every object as a list.
            Expression::Object(_) => ExprKind::Object(Box::default()),
            Expression::Parenthesis(inner) => self.expr(inner.inner()).kind,
            Expression::Variable(variable) => match self.pieces.remove(&range.start) {
                Some(piece) => return piece,
                None => ExprKind::Path(name(variable), Box::default()),
            },
            Expression::Traversal(traversal) => self.traversal(traversal),
            Expression::FuncCall(call) => self.call(call),
            Expression::UnaryOp(unary) => match unary.operator.value() {
                UnaryOperator::Not => ExprKind::Not(Box::new(self.expr(&unary.expr))),
                UnaryOperator::Neg => ExprKind::Negate(Box::new(self.expr(&unary.expr))),
            },
            Expression::BinaryOp(binary) => {
                ExprKind::Binary(operator(*binary.operator.value()), self.all([&binary.lhs_expr, &binary.rhs_expr]))
            }
            Expression::Conditional(choice) => {
                ExprKind::Conditional(self.all([&choice.cond_expr, &choice.true_expr, &choice.false_expr]))
            }
            Expression::ForExpr(comprehension) => self.comprehension(comprehension),
        };
        Expr { kind, span: self.spans.of(range) }
    }

    fn all<const N: usize>(&mut self, expressions: [&Expression; N]) -> Box<[Expr; N]> {
        Box::new(expressions.map(|expression| self.expr(expression)))
    }

    fn object(&mut self, items: &syntax::Array) -> ExprKind {
        let pairs = items.iter().step_by(2).zip(items.iter().skip(1).step_by(2));
        ExprKind::Object(pairs.map(|(key, value)| (self.key(key), self.expr(value))).collect())
    }

    fn key(&mut self, key: &Expression) -> Expr {
        let range = self.range(key);
        match key {
            Expression::Variable(_) | Expression::Null(_) | Expression::Bool(_)
                if !self.pieces.contains_key(&range.start) =>
            {
                Expr { kind: ExprKind::Text(self.original(range.clone()).into()), span: self.spans.of(range) }
            }
            _ => self.expr(key),
        }
    }

    fn traversal(&mut self, traversal: &syntax::Traversal) -> ExprKind {
        let mut steps = Vec::with_capacity(traversal.operators.len());
        for (index, step) in traversal.operators.iter().enumerate() {
            let range = self.range(step);
            steps.push(match step.value() {
                TraversalOperator::GetAttr(masked) => {
                    Step::Attribute(self.original(range.end.saturating_sub(masked.as_str().len())..range.end).into())
                }
                TraversalOperator::Index(key) => Step::Index(self.expr(key)),
                TraversalOperator::LegacyIndex(position) => {
                    Step::Index(Expr { kind: ExprKind::Number(*position.value() as f64), span: self.spans.of(range) })
                }
                TraversalOperator::FullSplat(_) => Step::Splat,
                TraversalOperator::AttrSplat(_) => {
                    let dotted = traversal.operators[index + 1..].iter().take_while(|next| {
                        matches!(next.value(), TraversalOperator::GetAttr(_) | TraversalOperator::LegacyIndex(_))
                    });
                    Step::AttributeSplat(dotted.count() as u32)
                }
            });
        }
        match &traversal.expr {
            Expression::Variable(root) => ExprKind::Path(name(root), steps.into()),
            other => ExprKind::Access(Box::new(self.expr(other)), steps.into()),
        }
    }

    fn call(&mut self, call: &syntax::FuncCall) -> ExprKind {
        let namespace = call.name.namespace.iter().flat_map(|part| [part.as_str(), "::"]);
        ExprKind::Call {
            name: namespace.chain([call.name.name.as_str()]).collect(),
            arguments: call.args.iter().map(|argument| self.expr(argument)).collect(),
            expand_last: call.args.expand_final(),
        }
    }

    fn over(&mut self, key: Option<&Decorated<Ident>>, value: &Decorated<Ident>, collection: &Expression) -> Loop {
        Loop { key: key.map(name), value: name(value), collection: self.expr(collection) }
    }

    fn comprehension(&mut self, parsed: &syntax::ForExpr) -> ExprKind {
        ExprKind::For(Box::new(For {
            over: self.over(parsed.intro.key_var.as_ref(), &parsed.intro.value_var, &parsed.intro.collection_expr),
            key: parsed.key_expr.as_ref().map(|key| self.expr(key)),
            value: self.expr(&parsed.value_expr),
            grouped: parsed.grouping,
            condition: parsed.cond.as_ref().map(|condition| self.expr(&condition.expr)),
        }))
    }

    fn heredoc(&mut self, template: &Template, indented: bool) -> ExprKind {
        let mut builder = self.builder(template.iter(), false);
        if indented {
            builder.dedent();
        }
        text::into_kind(builder.into_parts())
    }

    fn builder<'e>(&mut self, elements: impl Iterator<Item = &'e Element>, quoted: bool) -> Builder<'a> {
        let mut builder = Builder::new(Style { quoted, legacy: self.legacy });
        self.elements(elements, &mut builder);
        builder
    }

    fn elements<'e>(&mut self, elements: impl Iterator<Item = &'e Element>, builder: &mut Builder<'a>) {
        for element in elements {
            match element {
                Element::Literal(literal) => builder.text(self.original(self.range(literal))),
                Element::Interpolation(value) => mark(builder, Mark::Value(self.expr(&value.expr)), value.strip),
                Element::Directive(directive) => self.directive(directive, builder),
            }
        }
    }

    fn directive(&mut self, directive: &Directive, builder: &mut Builder<'a>) {
        match directive {
            Directive::If(choice) => {
                mark(builder, Mark::If(self.expr(&choice.if_expr.cond_expr)), choice.if_expr.strip);
                self.elements(choice.if_expr.template.iter(), builder);
                if let Some(otherwise) = &choice.else_expr {
                    mark(builder, Mark::Else, otherwise.strip);
                    self.elements(otherwise.template.iter(), builder);
                }
                mark(builder, Mark::End, choice.endif_expr.strip);
            }
            Directive::For(repeat) => {
                let head = &repeat.for_expr;
                let over = self.over(head.key_var.as_ref(), &head.value_var, &head.collection_expr);
                mark(builder, Mark::For(over), head.strip);
                self.elements(head.template.iter(), builder);
                mark(builder, Mark::End, repeat.endfor_expr.strip);
            }
        }
    }
}

fn mark(builder: &mut Builder<'_>, mark: Mark, strip: Strip) {
    builder.mark(mark, strip.strip_start(), strip.strip_end());
}

fn name(identifier: &Decorated<Ident>) -> SmolStr {
    identifier.as_str().into()
}

/// A literal, of which the crate makes a minus sign a part. What is beyond `f64` becomes its largest value.
fn number(text: &str) -> f64 {
    let digits = text.rsplit([' ', '\t', '\n', '/']).next().unwrap_or(text).trim_start_matches('-');
    let size = digits.parse().unwrap_or(0.0_f64).min(f64::MAX);
    if text.starts_with('-') { 0.0 - size } else { size }
}

fn operator(parsed: BinaryOperator) -> Operator {
    match parsed {
        BinaryOperator::Or => Operator::Or,
        BinaryOperator::And => Operator::And,
        BinaryOperator::Eq => Operator::Equal,
        BinaryOperator::NotEq => Operator::NotEqual,
        BinaryOperator::Less => Operator::Less,
        BinaryOperator::LessEq => Operator::LessOrEqual,
        BinaryOperator::Greater => Operator::Greater,
        BinaryOperator::GreaterEq => Operator::GreaterOrEqual,
        BinaryOperator::Plus => Operator::Add,
        BinaryOperator::Minus => Operator::Subtract,
        BinaryOperator::Mul => Operator::Multiply,
        BinaryOperator::Div => Operator::Divide,
        BinaryOperator::Mod => Operator::Remainder,
    }
}

/// Rewords the errors that the scan leaves to the crate.
fn plain(message: &str) -> &str {
    if message.contains("redefined attribute") {
        "this argument is set twice in its block"
    } else if message.contains("block body") || message.contains("expected newline") {
        "a block of more than one line needs a line break after its `{` and before its `}`"
    } else {
        message
    }
}
