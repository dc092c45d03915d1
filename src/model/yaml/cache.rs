//! Parses each text once. Every instance, environment and trial decodes the same data files.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use crate::model::Value;

#[derive(Debug, Default)]
pub struct Cache(Mutex<FxHashMap<String, Option<Arc<[Value]>>>>);

impl Cache {
    /// The values of `yaml::documents`. `None` if the text is no YAML.
    pub fn documents(&self, text: &str) -> Option<Arc<[Value]>> {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(values) = known().get(text) {
            return values.clone();
        }
        let documents = super::documents(text).ok();
        let values = documents.map(|all| all.into_iter().map(|it| it.value).collect());
        known().insert(text.to_owned(), values.clone());
        values
    }
}
