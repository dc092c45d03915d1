//! Versions and version constraints, as Terraform and Helm write them.

/// Whether the versions that `constraint` allows (`1.2.3`, `v1.2`, `~> 20.0`, `>= 1, < 3`, `^1.2`, `1.x`) lie in
/// `range`, a semver requirement. `None` if some do and some do not, or if either cannot be read.
pub fn within(_constraint: &str, _range: &str) -> Option<bool> {
    None
}

/// Whether the newest version that `constraint` allows lies in `range`. It is the one that a fresh install takes.
pub fn newest_within(_constraint: &str, _range: &str) -> Option<bool> {
    None
}
