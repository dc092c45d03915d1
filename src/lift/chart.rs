//! Reads a local chart without Helm: its `crds/`, its templates and its dependencies.

use std::path::{Path, PathBuf};

use super::helm::{Install, known_objects};
use super::view::View;
use super::{Lifter, template};
use crate::knowledge::Pods;
use crate::model::object::{Delivery, Spec};
use crate::model::{Name, Object, Value};
use crate::yaml;

const MAX_SUBCHART_DEPTH: u32 = 3;
const MAX_FILES: usize = 2_000;

pub struct LocalChart {
    pub objects: Vec<Object>,
    pub pods: Pods,
}

impl Lifter<'_> {
    /// `None` if the reference is not a directory with a chart in it.
    pub(super) fn local_chart(
        &self,
        reference: &Name,
        repository: Option<&str>,
        install: &Install<'_>,
    ) -> Option<LocalChart> {
        let repository = repository.unwrap_or_default();
        if repository.contains("://") || reference.known()?.contains("://") {
            return None;
        }
        self.chart_at(&self.directory.join(repository).join(reference.known()?), install, 0)
    }

    fn chart_at(&self, directory: &Path, install: &Install<'_>, depth: u32) -> Option<LocalChart> {
        let about = View::new(self.yaml_file(&directory.join("Chart.yaml"))?, self.symbols);
        // Facts about a vendored chart reach further than its templates: they tell what its controller does.
        let known = about.at("name").text().and_then(|name| self.knowledge.chart(name, None));
        let mut objects = Vec::new();
        if let Some(chart) = known {
            objects = known_objects(chart, &Install { version: about.at("version").name(), ..install.clone() });
            objects.retain(|object| matches!(object, Object::Finalizer(_) | Object::Provisioner(_)));
        }
        let defaults = self.yaml_file(&directory.join("values.yaml")).unwrap_or_default();
        let install = Install { values: install.values.over(&defaults), ..install.clone() };
        objects.extend(self.chart_definitions(directory, &install));
        for text in self.files_below(&directory.join("templates")).filter_map(|path| self.sources.read(&path).ok()) {
            let rendered = template::render(&text.text, &install, self.symbols);
            for document in rendered.split("\n---").filter(|document| document.contains("kind:")) {
                objects.extend(self.manifests_in(&Value::text(document), Delivery::Chart));
            }
        }
        let mut chart = LocalChart { pods: known.map_or_else(|| pods_of(&objects), |chart| chart.pods), objects };
        for dependency in about.every("dependencies").iter().filter(|_| depth < MAX_SUBCHART_DEPTH) {
            if let Some(subchart) = self.subchart(directory, dependency, &install, depth) {
                chart.pods = if chart.pods == Pods::None { subchart.pods } else { chart.pods };
                chart.objects.extend(subchart.objects);
            }
        }
        Some(chart)
    }

    fn chart_definitions(&self, directory: &Path, install: &Install<'_>) -> Vec<Object> {
        let files = self.files_below(&directory.join("crds")).filter(|_| !install.skips_crds);
        // A CRD's schema can run to megabytes, and its name says all that is needed.
        let objects = files
            .filter_map(|path| self.sources.read(&path).ok())
            .flat_map(|file| self.manifest_outlines(&file.text, Delivery::Chart));
        let kept = |object| match object {
            Object::Definitions(mut definitions) => {
                definitions.kept = true;
                Some(Object::Definitions(definitions))
            }
            _ => None,
        };
        objects.filter_map(kept).collect()
    }

    fn subchart(&self, parent: &Path, dependency: &View<'_>, install: &Install<'_>, depth: u32) -> Option<LocalChart> {
        let (name, alias, repository) = (dependency.at("name"), dependency.at("alias"), dependency.at("repository"));
        let name = name.text()?;
        let switch = dependency
            .at("condition")
            .text()
            .and_then(|paths| paths.split(',').next().map(|path| install.values.at(path)));
        if switch.is_some_and(|switch| switch.flag(true) == Some(false)) {
            return None;
        }
        let values = install.values.section(alias.text().unwrap_or(name));
        let install = Install { values, version: dependency.at("version").name(), ..install.clone() };
        let directory = match repository.text().and_then(|address| address.strip_prefix("file://")) {
            Some(path) => parent.join(path),
            None => parent.join("charts").join(name),
        };
        self.chart_at(&directory, &install, depth + 1).or_else(|| {
            let chart = self.knowledge.chart(name, repository.text());
            let objects = chart.map(|chart| known_objects(chart, &install)).unwrap_or_default();
            Some(LocalChart { objects, pods: chart.map_or(Pods::Scheduled, |chart| chart.pods) })
        })
    }

    fn yaml_file(&self, path: &Path) -> Option<Value> {
        let documents = yaml::documents(&self.sources.read(path).ok()?.text).unwrap_or_default();
        Some(documents.into_iter().next().map(|document| document.value).unwrap_or_default())
    }

    /// The manifests at or below a path, in order of name. Helm installs neither tests nor partials.
    pub(super) fn files_below(&self, path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
        let walk = |real: PathBuf| {
            let mut builder = ignore::WalkBuilder::new(real);
            builder
                .standard_filters(false)
                .sort_by_file_name(Ord::cmp)
                .filter_entry(|entry| entry.file_name() != "tests");
            builder.build()
        };
        let is_manifest = |path: &PathBuf| {
            path.extension()
                .is_some_and(|extension| ["yaml", "yml", "json", "tpl"].iter().any(|known| extension == *known))
                && path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"_"))
        };
        let entries = self.sources.resolve(path).ok().into_iter().flat_map(walk).flatten().take(MAX_FILES);
        entries.map(ignore::DirEntry::into_path).filter(is_manifest)
    }
}

fn pods_of(objects: &[Object]) -> Pods {
    let kinds = objects.iter().filter_map(|object| match object {
        Object::Kube(kube) if matches!(kube.spec, Spec::Workload(_)) => Some(kube.kind.as_str()),
        _ => None,
    });
    match kinds.map(|kind| kind != "DaemonSet" && kind != "CronJob").max() {
        Some(true) => Pods::Scheduled,
        Some(false) => Pods::Daemons,
        None => Pods::None,
    }
}
