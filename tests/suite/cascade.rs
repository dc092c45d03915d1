//! What a plan takes with it, and the edges that are there: those that harm, and those that do
//! nothing.

mod changes;
mod deferred;
mod impact;
mod plans;
mod previews;
mod redundant;
mod support;
