//! Reports that show each repair once.
