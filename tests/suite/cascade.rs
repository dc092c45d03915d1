//! What a plan takes with it.
