//! Reads the shell commands of provisioners and hooks. Nothing is run.

use super::Lifter;
use crate::model::object::{Delivery, Kube};
use crate::model::{Name, Object, Value};

struct Words<'a>(Vec<&'a str>);

impl<'a> Words<'a> {
    fn runs(&self, program: &str) -> bool {
        self.0.iter().any(|word| word.rsplit('/').next() == Some(program))
    }

    fn has(&self, phrase: &[&str]) -> bool {
        self.0.windows(phrase.len()).any(|window| window == phrase)
    }

    fn options(&self, names: &[&str]) -> Vec<&'a str> {
        let value = |(at, word): (usize, &&'a str)| match word.split_once('=') {
            Some((name, value)) => names.contains(&name).then(|| unquote(value)),
            None => self.0.get(at + 1).copied().filter(|_| names.contains(word)),
        };
        self.0.iter().enumerate().filter_map(value).collect()
    }

    fn option(&self, names: &[&str]) -> Option<Name> {
        self.options(names).first().map(|&value| value.into())
    }
}

fn unquote(word: &str) -> &str {
    word.trim_matches(['"', '\''])
}

impl Lifter<'_> {
    /// A shell command that a provisioner or hook runs.
    pub fn command(&self, command: &Value) -> Vec<Object> {
        let Value::Text(script) = command else { return Vec::new() };
        let joined = script.raw().replace("\r\n", "\n").replace("\\\n", " ");
        let mut objects = Vec::new();
        for line in joined.lines().filter(|line| !line.trim_start().starts_with('#')) {
            for simple in line.split([';', '&', '|']) {
                let words = Words(simple.split_whitespace().map(unquote).collect());
                objects.extend(tiller_installer(&words));
                if words.runs("kubectl") {
                    objects.extend(self.kubectl(&words, script.raw()));
                }
            }
        }
        objects
    }

    fn kubectl(&self, words: &Words<'_>, script: &str) -> Vec<Object> {
        let files = words.options(&["-f", "--filename"]);
        let typed_verb = ["rollout status", "auth reconcile"]
            .into_iter()
            .find(|verb| words.has(&verb.split(' ').collect::<Vec<_>>()));
        if let Some(verb) = typed_verb {
            return files.iter().filter_map(|file| typed_command(verb, file, &self.applied(file, script))).collect();
        }
        let created = words.0.windows(3).find(|window| matches!(window, ["create", "namespace" | "ns", _]));
        let mut objects = match created {
            Some([_, _, name]) => {
                vec![Kube { name: Some((*name).into()), ..Kube::of_kind("", "Namespace", Delivery::Manifest) }.into()]
            }
            _ if words.has(&["apply"]) || words.has(&["create"]) => {
                files.iter().flat_map(|file| self.applied(file, script)).collect()
            }
            _ => Vec::new(),
        };
        let changes = ["apply", "create"].iter().any(|verb| words.has(&[verb]));
        if objects.is_empty() && changes && words.option(&["-n", "--namespace"]).is_some() {
            objects = self.unread_manifest(&Value::Null);
        }
        for object in &mut objects {
            match object {
                Object::Kube(kube) => {
                    let given = words.option(&["-n", "--namespace"]).filter(|_| kube.namespaced);
                    kube.namespace = kube.namespace.take().or(given);
                    // A context of its own may be another cluster than the providers'.
                    kube.certain &= words.option(&["--context"]).is_none();
                }
                // Destroying the resource does not undo its command.
                Object::Definitions(definitions) => definitions.kept = true,
                _ => {}
            }
        }
        objects
    }

    /// The objects in what `-f` names: a file, a directory, an address, or a here-document.
    fn applied(&self, file: &str, script: &str) -> Vec<Object> {
        if file == "-" {
            let start = script.find("apiVersion:").or_else(|| script.find("kind:"));
            let body = start.and_then(|start| script.get(start..)).unwrap_or_default();
            let lines =
                body.lines().take_while(|line| line.contains([':', '-']) || line.starts_with(' ') || line.is_empty());
            return self.manifests_in(&Value::text(lines.collect::<Vec<_>>().join("\n")), Delivery::Applied);
        }
        if file.contains("://") {
            return self.unread_manifest(&Value::text(file));
        }
        let texts = self.files_below(&self.directory.join(file)).filter_map(|path| self.sources.read(&path).ok());
        texts.flat_map(|file| self.manifests_in(&Value::text(file.text.as_str()), Delivery::Applied)).collect()
    }
}

/// `helm init`, or a wrapper around it that takes Tiller's options.
fn tiller_installer(words: &Words<'_>) -> Option<Object> {
    let (account, namespace) = (words.option(&["--service-account"]), words.option(&["--tiller-namespace"]));
    let is_init = (words.runs("helm") || words.runs("helm2")) && words.has(&["init"]);
    let installs = !words.has(&["--client-only"]) && !words.has(&["-c"]);
    (is_init && installs || account.is_some() && namespace.is_some())
        .then_some(Object::TillerInstaller { account, namespace })
}

fn typed_command(verb: &'static str, file: &str, objects: &[Object]) -> Option<Object> {
    let custom = objects.iter().filter_map(|object| match object {
        Object::Kube(kube) if kube.is_foreign_to_kubectl() => Some(kube.kind.clone()),
        _ => None,
    });
    let mut kinds: Vec<_> = custom.collect();
    kinds.sort();
    kinds.dedup();
    let file = file.rsplit('/').next().unwrap_or(file).to_owned();
    (!kinds.is_empty()).then_some(Object::TypedCommand { verb, file, kinds })
}
