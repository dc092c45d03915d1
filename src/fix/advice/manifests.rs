//! Advice for manifests, whose only order is that of their documents.

use super::{Order, words};
use crate::fix::Fix;
use crate::model::Stack;

pub fn advise(stack: &Stack, order: Order) -> Fix {
    let address = &stack.graph[order.prerequisite].address;
    let caveats = vec![
        "kubectl sends documents in the order of the file. If a tool writes this file, change the order there."
            .to_owned(),
    ];
    Fix { caveats, ..words(format!("Move `{address}` above the first document that needs it.")) }
}
