//! Whether two expressions of one module are the same, layout aside.

use crate::engines::terraform::syntax::{Expr, ExprKind, For, Step, TemplatePart};

/// Functions whose result differs from call to call.
const IMPURE: [&str; 3] = ["bcrypt", "timestamp", "uuid"];

/// How the instances of the two blocks that hold the expressions belong together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pairing {
    /// They do not, so `each` and `count` mean something else in each.
    Apart,
    ByCount,
    ByKey,
    /// By the keys of a set, which are its values too.
    ByElement,
}

impl Pairing {
    /// What picks, in one block, its instance of the other.
    pub fn index(self) -> &'static str {
        match self {
            Self::Apart => "",
            Self::ByCount => "[count.index]",
            Self::ByKey | Self::ByElement => "[each.key]",
        }
    }

    /// Forms that names seldom use are never the same.
    pub fn same(self, a: &Expr, b: &Expr) -> bool {
        use ExprKind::*;
        let same = |a: &Expr, b: &Expr| self.same(a, b);
        match (&unwrapped(a).kind, &unwrapped(b).kind) {
            (Null, Null) => true,
            (Text(a), Text(b)) => a == b,
            (Bool(a), Bool(b)) => a == b,
            (Number(a), Number(b)) => a == b,
            (Template(a), Template(b)) => pairwise(a, b, |a, b| self.same_part(a, b)),
            (List(a), List(b)) => pairwise(a, b, same),
            (Object(a), Object(b)) => pairwise(a, b, |a, b| same(&a.0, &b.0) && same(&a.1, &b.1)),
            (Path(a, a_steps), Path(b, b_steps)) => a == b && self.same_path(a, a_steps, b_steps),
            (Access(a, a_steps), Access(b, b_steps)) => {
                same(a, b) && self.same_steps(a_steps, b_steps)
            }
            (Not(a), Not(b)) | (Negate(a), Negate(b)) => same(a, b),
            (Conditional(a), Conditional(b)) => pairwise(&**a, &**b, same),
            (Binary(a, a_operands), Binary(b, b_operands)) => {
                a == b && pairwise(&**a_operands, &**b_operands, same)
            }
            (For(a), For(b)) => self.same_loop(a, b),
            (
                Call {
                    name,
                    arguments,
                    expand_last,
                },
                Call {
                    name: b,
                    arguments: b_arguments,
                    expand_last: b_expands,
                },
            ) => {
                (name, expand_last) == (b, b_expands)
                    && !IMPURE.contains(&name.as_str())
                    && pairwise(arguments, b_arguments, same)
            }
            _ => false,
        }
    }

    fn same_path(self, root: &str, a: &[Step], b: &[Step]) -> bool {
        match (root, self) {
            ("each", Self::ByElement) if a.len() == 1 && b.len() == 1 => true,
            ("each", Self::ByKey | Self::ByElement) | ("count", Self::ByCount) => {
                self.same_steps(a, b)
            }
            ("each" | "count" | "self", _) => false,
            _ => self.same_steps(a, b),
        }
    }

    fn same_steps(self, a: &[Step], b: &[Step]) -> bool {
        pairwise(a, b, |a, b| match (a, b) {
            (Step::Attribute(a), Step::Attribute(b)) => a == b,
            (Step::Index(a), Step::Index(b)) => self.same(a, b),
            (Step::Splat, Step::Splat) => true,
            _ => false,
        })
    }

    fn same_part(self, a: &TemplatePart, b: &TemplatePart) -> bool {
        match (a, b) {
            (TemplatePart::Text(a), TemplatePart::Text(b)) => a == b,
            (TemplatePart::Value(a), TemplatePart::Value(b)) => self.same(a, b),
            _ => false,
        }
    }

    fn same_loop(self, a: &For, b: &For) -> bool {
        let same = |a: &Expr, b: &Expr| self.same(a, b);
        (&a.over.key, &a.over.value, a.grouped) == (&b.over.key, &b.over.value, b.grouped)
            && same(&a.over.collection, &b.over.collection)
            && same(&a.value, &b.value)
            && pairwise(a.key.as_slice(), b.key.as_slice(), same)
            && pairwise(a.condition.as_slice(), b.condition.as_slice(), same)
    }
}

/// `"${x}"` is `x`.
pub fn unwrapped(mut expr: &Expr) -> &Expr {
    while let ExprKind::Template(parts) = &expr.kind
        && let [TemplatePart::Value(inner)] = &**parts
    {
        expr = inner;
    }
    expr
}

fn pairwise<T>(a: &[T], b: &[T], same: impl Fn(&T, &T) -> bool) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
}
