//! Terragrunt units, read without Terragrunt.
