//! `diagnose` and `explain` on the logs of failed runs.
