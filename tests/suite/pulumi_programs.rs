//! Advice, patches and ignore comments in Pulumi programs.
