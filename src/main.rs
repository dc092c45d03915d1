//! The `graph-audit` command.

fn main() {}
