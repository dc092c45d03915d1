//! How each of Pulumi's languages writes a dependency.

use std::path::Path;

use crate::base::source::Place;
use crate::model::{Node, Stack};

/// How a program waits for what a resource makes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Awaited {
    Itself,
    /// An older chart adds its children after its constructor returns, so a dependency on the chart
    /// misses them.
    Ready,
    /// So do the older manifest components, but they have no `ready`.
    Resources,
}

impl Awaited {
    pub fn of(resource_type: &str) -> Self {
        match resource_type {
            "kubernetes:helm.sh/v2:Chart" | "kubernetes:helm.sh/v3:Chart" => Self::Ready,
            "kubernetes:yaml:ConfigFile"
            | "kubernetes:yaml:ConfigGroup"
            | "kubernetes:kustomize:Directory" => Self::Resources,
            _ => Self::Itself,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    TypeScript,
    Python,
    Go,
    CSharp,
    Java,
    Yaml,
}

impl Language {
    /// That of the first source position in the stack that tells.
    pub fn of(stack: &Stack) -> Option<Self> {
        stack.graph.node_weights().find_map(Self::of_node)
    }

    pub fn of_node(node: &Node) -> Option<Self> {
        let Some(Place::Line { path, .. }) = &node.place else {
            return None;
        };
        Self::of_file(Path::new(&**path))
    }

    pub fn of_file(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_str()? {
            "ts" | "mts" | "cts" | "tsx" | "js" | "mjs" | "cjs" => Self::TypeScript,
            "py" => Self::Python,
            "go" => Self::Go,
            "cs" => Self::CSharp,
            "java" => Self::Java,
            "yaml" | "yml" => Self::Yaml,
            _ => return None,
        })
    }

    /// A likely name for the variable that holds a resource.
    pub fn variable(self, resource_name: &str) -> String {
        let words = resource_name
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty());
        let name = match self {
            Self::Yaml => words.collect::<Vec<_>>().join("-"),
            Self::Python => words.collect::<Vec<_>>().join("_").to_lowercase(),
            _ => {
                let mut name = String::new();
                for word in words {
                    let (initial, rest) = word.split_at(1);
                    if name.is_empty() {
                        name += &initial.to_ascii_lowercase();
                    } else {
                        name += &initial.to_ascii_uppercase();
                    }
                    name += rest;
                }
                name
            }
        };
        if name.starts_with(|c: char| c.is_ascii_alphabetic()) {
            name
        } else {
            format!("resource{name}")
        }
    }

    /// The resource option that waits for what a variable holds.
    pub fn option(self, variable: &str, awaited: Awaited) -> String {
        match (self, awaited) {
            (Self::TypeScript, _) => format!("{{ {} }}", self.entry(variable, awaited)),
            (Self::Python, _) => {
                format!(
                    "opts=pulumi.ResourceOptions({})",
                    self.entry(variable, awaited)
                )
            }
            // Go's manifest components have their children by the time their constructor returns.
            (Self::Go, Awaited::Itself | Awaited::Resources) => {
                format!("pulumi.DependsOn([]pulumi.Resource{{{variable}}})")
            }
            (Self::Go, Awaited::Ready) => format!("pulumi.DependsOnInputs({variable}.Ready)"),
            (Self::CSharp, Awaited::Itself) => {
                format!("new CustomResourceOptions {{ DependsOn = {{ {variable} }} }}")
            }
            (Self::CSharp, Awaited::Ready | Awaited::Resources) => {
                format!("new CustomResourceOptions {{ DependsOn = {variable}.Ready() }}")
            }
            (Self::Java, _) => {
                format!("CustomResourceOptions.builder().dependsOn({variable}).build()")
            }
            (Self::Yaml, _) => format!("options:\n  dependsOn:\n    - ${{{variable}}}"),
        }
    }

    /// The same for a call that has options already.
    pub fn entry(self, variable: &str, awaited: Awaited) -> String {
        match self {
            Self::TypeScript => format!("dependsOn: {}", self.dependency(variable, awaited)),
            Self::Python => format!("depends_on={}", self.dependency(variable, awaited)),
            Self::Yaml => format!("dependsOn:\n  - ${{{variable}}}"),
            Self::Go | Self::CSharp | Self::Java => self.option(variable, awaited),
        }
    }

    /// The option's value, in TypeScript or Python.
    pub fn dependency(self, variable: &str, awaited: Awaited) -> String {
        match (self, awaited) {
            (_, Awaited::Itself) => format!("[{variable}]"),
            (_, Awaited::Ready) => format!("{variable}.ready"),
            (Self::Python, Awaited::Resources) => {
                format!("{variable}.resources.apply(lambda found: list(found.values()))")
            }
            (_, Awaited::Resources) => {
                format!("{variable}.resources.apply(all => Object.values(all))")
            }
        }
    }

    /// Its name in a Markdown fence.
    pub fn fence(self) -> &'static str {
        match self {
            Self::TypeScript => "typescript",
            Self::Python => "python",
            Self::Go => "go",
            Self::CSharp => "csharp",
            Self::Java => "java",
            Self::Yaml => "yaml",
        }
    }

    pub fn comment_start(self) -> &'static str {
        match self {
            Self::Python | Self::Yaml => "#",
            Self::TypeScript | Self::Go | Self::CSharp | Self::Java => "//",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_follow_the_custom_of_each_language() {
        assert_eq!(
            Language::TypeScript.variable("Tiller-admin.rb"),
            "tillerAdminRb"
        );
        assert_eq!(Language::Python.variable("Tiller-admin"), "tiller_admin");
        assert_eq!(Language::Go.variable("1é"), "resource1");
    }
}
