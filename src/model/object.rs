//! What resources deploy, as far as rules care.

#[derive(Clone, Debug)]
pub enum Object {}
