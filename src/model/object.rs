//! What resources deploy, as far as rules care. Only these fields are kept, which keeps secrets out
//! of reports.

use schemars::JsonSchema;
use serde::Deserialize;
use smol_str::SmolStr;

use super::mention::{FileUse, ImageUse, Mention};
use super::resource::Resource;
use super::{Name, NodeId, StateAddress, Value};

#[derive(Clone, Debug, PartialEq)]
pub enum Object {
    Kube(Box<Kube>),
    Release(Box<Release>),
    /// CRDs that the instance installs.
    Definitions(Definitions),
    /// A fail-closed admission webhook.
    Webhook(Box<Webhook>),
    /// A controller that sets and clears a finalizer.
    Finalizer(Selector),
    /// A CSI driver or other volume provisioner, by the name that storage classes use.
    Provisioner(SmolStr),
    Mention(Box<Mention>),
    /// How the names of a release's objects start, by the convention of charts.
    NamePrefix(Name),
    Server(Server),
    /// It lives in a server that a release may run.
    InServer,
    Sidecars(Sidecars),
    File(FileUse),
    Image(ImageUse),
    /// Something that yields a ServiceAccount's token.
    Token(Token),
    /// A command that installs Tiller.
    TillerInstaller {
        account: Option<Name>,
        namespace: Option<Name>,
    },
    /// A kubectl command that decodes built-in kinds only, run on a file with these others.
    TypedCommand {
        verb: &'static str,
        file: String,
        kinds: Vec<SmolStr>,
    },
    /// A chart that the engine renders itself, before anything is created.
    RenderedChart,
    /// A chart that is neither read nor in the catalogue, and so may install any CRD.
    UnknownChart(Box<UnknownChart>),
    Cloud(Box<Resource>),
    /// A data source that reads the outputs of another root.
    StateRead(Box<StateAddress>),
    /// A data source that is read while a first apply is planned, whatever it has a path to.
    ReadWhilePlanning,
    /// Destroying the instance leaves what it made in place.
    Retained,
    /// A component that the user did not write makes the instance, so it has no options that they
    /// could edit.
    MadeBy(Maker),
    /// The instance deploys something that was not read.
    Unread(Unread),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Maker {
    pub component: NodeId,
    /// The engine's own packages ship it, and it is known to work as it is.
    pub is_official: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unread {
    /// Its text or its kind cannot be worked out.
    UnknownManifest,
    /// Its text is known, and is no Kubernetes object in YAML.
    InvalidManifest,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Kube {
    /// Empty for the core group.
    pub group: SmolStr,
    pub kind: SmolStr,
    pub name: Option<Name>,
    /// As written. `None` for a kind that has no namespace, and where the provider's default
    /// applies.
    pub namespace: Option<Name>,
    pub namespaced: bool,
    /// Kubernetes itself serves its API group.
    pub is_builtin: bool,
    pub finalizers: Vec<Name>,
    pub delivery: Delivery,
    /// False where a condition that cannot be worked out, or a convention, says that it is there.
    pub certain: bool,
    /// Deleting the resource waits until the object is gone.
    pub awaits_deletion: bool,
    /// Creating the resource waits until the object's namespace and kind are there.
    pub awaits_prerequisites: bool,
    /// Destroying the resource leaves the object in the cluster.
    pub kept: bool,
    pub spec: Spec,
}

/// How an object reaches the cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// A resource type of its own, with the provider's defaults.
    Typed,
    /// A manifest that is created as written.
    Manifest,
    /// A manifest whose schema the provider fetches from the cluster while it plans.
    Planned,
    /// As by `kubectl apply`, which adopts an object that exists.
    Applied,
    /// Part of a release.
    Chart,
    /// Part of a release, but silently left out unless the cluster serves its kind.
    ChartIfServed,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Spec {
    #[default]
    Plain,
    /// `role` is the cloud identity that its annotation names.
    Account {
        role: Value,
    },
    Binding(Box<Binding>),
    /// The API groups whose objects it may change.
    Role {
        writes: Vec<Name>,
    },
    Workload(Box<Workload>),
    /// `class` is that of the load balancer.
    Service {
        selector: Vec<(Name, Name)>,
        class: Option<Name>,
    },
    Ingress {
        class: Option<Name>,
    },
    Claim {
        volume: Option<Name>,
        class: Option<Name>,
    },
    /// A volume that is reserved for one claim.
    ReservedVolume {
        claim: Name,
        namespace: Name,
    },
    /// A custom resource whose controller writes a Secret into its namespace.
    SecretSource {
        secret: Name,
    },
    StorageClass {
        provisioner: Option<Name>,
        retains: bool,
    },
    /// A Karpenter pool, and the node class that it launches from.
    NodePool {
        class_kind: SmolStr,
        class: Option<Name>,
    },
    /// The `aws-auth` ConfigMap. It `creates` the object, or else only fills it in.
    AwsAuth {
        roles: Value,
        creates: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    pub role_kind: SmolStr,
    pub role: Option<Name>,
    pub accounts: Vec<Account>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Account {
    pub name: Name,
    pub namespace: Name,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Workload {
    pub account: Option<Name>,
    pub labels: Vec<(Name, Name)>,
    /// The other objects that the pod names.
    pub uses: Vec<Mention>,
    /// For a Job, the Services that its command or environment names.
    pub calls: Vec<Mention>,
    pub images: Vec<ImageUse>,
    /// The storage classes of its claim templates.
    pub storage_classes: Vec<Name>,
    /// The pod spec asks for the account's token, or may.
    pub mounts_token: bool,
    pub has_volumes: bool,
    pub is_tiller: bool,
    /// Creating the resource waits for its pods.
    pub waits: bool,
}

/// A Helm release or a managed add-on.
#[derive(Clone, Debug, PartialEq)]
pub struct Release {
    /// `None` where the provider's default applies.
    pub namespace: Option<Name>,
    pub creates_namespace: bool,
    pub waits: bool,
    pub pods: Pods,
    /// Installed through the cloud's API, not through a Kubernetes provider.
    pub is_addon: bool,
    /// The ServiceAccount that its pods run as, where that shows.
    pub account: Option<Name>,
    pub creates_account: bool,
    pub creates_rbac: bool,
    /// The cloud identity that it is given.
    pub role: Value,
    /// Its controller creates and deletes cloud resources.
    pub manages_cloud: bool,
}

/// What a chart runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Pods {
    /// Pods that must be scheduled before the release is ready.
    #[default]
    Scheduled,
    /// Only DaemonSets, which are ready without nodes.
    Daemons,
    /// Something that nodes need in order to become ready, such as a CNI.
    BeforeNodes,
    /// Nothing, as in a chart of CRDs.
    None,
}

#[derive(Clone, Debug, PartialEq)]
pub struct UnknownChart {
    /// The chart's name or path. Empty if that cannot be worked out.
    pub name: String,
    /// The host and path of its repository, for comparing only. Empty for a local chart.
    pub repository: String,
    /// The `Gap::source` of the gap that it is. `None` for a remote chart, which is only listed.
    pub gap_source: Option<String>,
    /// Its directory is absent, and nothing in the repository says that a command supplies it.
    pub is_missing: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Definitions {
    pub kinds: KindPattern,
    /// Destroying the instance leaves them in the cluster.
    pub kept: bool,
    pub certain: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Webhook {
    pub admits: Selector,
    /// Its Service, where the stack declares the webhook itself.
    pub backend: Option<Account>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Token {
    /// The account's name, or something that is computed from the account or from its token's
    /// Secret.
    pub account: Name,
    pub namespace: Name,
}

/// A server that a release runs, and that a provider of its own configures.
#[derive(Clone, Debug, PartialEq)]
pub struct Server {
    /// As in `Provider::kind`.
    pub provider: &'static str,
    /// The names that it is reached by. Never shown.
    pub hosts: Vec<Name>,
}

/// An instance's part in giving pods a service mesh's sidecar.
#[derive(Clone, Debug, PartialEq)]
pub enum Sidecars {
    Injector(Mesh),
    /// Its own pods ask for one.
    ForPods(Mesh),
    /// It asks for one for every pod of this namespace.
    ForNamespace(Mesh, Name),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mesh {
    Istio,
    Linkerd,
}

/// A set of objects that a controller handles.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Selector {
    pub kinds: Vec<KindPattern>,
    /// If not empty, only objects of these ingress or load balancer classes.
    pub classes: Vec<SmolStr>,
    /// If set, only objects with a finalizer that starts like this.
    pub declared_finalizer: Option<SmolStr>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct KindPattern {
    /// `*` is any group, and a leading `*.` any subdomain.
    pub group: SmolStr,
    /// A kind, or its plural in lower case. `None` is any.
    pub kind: Option<SmolStr>,
}

impl KindPattern {
    /// From `GROUP` or `GROUP/Kind`.
    pub fn parse(text: &str) -> Self {
        let (group, kind) = text
            .split_once('/')
            .map_or((text, None), |(group, kind)| (group, Some(kind.into())));
        Self {
            group: group.into(),
            kind,
        }
    }

    pub fn matches(&self, object: &Kube) -> bool {
        self.covers(&object.group, &object.kind)
    }

    pub fn covers(&self, group: &str, kind: &str) -> bool {
        let in_group = match self.group.strip_prefix('*') {
            Some(suffix) => group.ends_with(suffix),
            None => self.group == group,
        };
        in_group
            && self
                .kind
                .as_ref()
                .is_none_or(|own| own == kind || is_plural_of(own, kind))
    }
}

fn is_plural_of(plural: &str, kind: &str) -> bool {
    // Some kinds are their own plural, as `PodChaos` and `IngressClassParams` are.
    let stems = [
        Some(plural),
        plural.strip_suffix('s'),
        plural.strip_suffix("es"),
    ];
    stems
        .into_iter()
        .flatten()
        .any(|stem| stem.eq_ignore_ascii_case(kind))
        || plural
            .strip_suffix("ies")
            .zip(kind.strip_suffix('y'))
            .is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
}

impl Selector {
    pub fn matches(&self, object: &Kube) -> bool {
        let class = match &object.spec {
            Spec::Service { class, .. } | Spec::Ingress { class } => class.as_ref(),
            _ => None,
        };
        let declares = |prefix: &SmolStr| {
            object
                .finalizers
                .iter()
                .any(|name| name.raw().starts_with(prefix.as_str()))
        };
        self.kinds.iter().any(|pattern| pattern.matches(object))
            && (self.classes.is_empty()
                || class.is_some_and(|class| self.classes.iter().any(|name| class.is(name))))
            && self.declared_finalizer.as_ref().is_none_or(declares)
    }
}

impl Kube {
    pub fn is_custom(&self) -> bool {
        !self.is_builtin
    }

    /// Whether it is of a kind that a controller outside Kubernetes itself acts on.
    pub fn has_controller(&self) -> bool {
        self.is_custom() || matches!(self.spec, Spec::Service { .. } | Spec::Ingress { .. })
    }

    /// kubectl has the types of neither custom resources nor their definitions built in.
    pub fn is_foreign_to_kubectl(&self) -> bool {
        self.is_custom() || self.kind == "CustomResourceDefinition"
    }

    pub fn in_chart(&self) -> bool {
        matches!(self.delivery, Delivery::Chart | Delivery::ChartIfServed)
    }
}

impl From<Kube> for Object {
    fn from(object: Kube) -> Self {
        Self::Kube(Box::new(object))
    }
}

impl From<Resource> for Object {
    fn from(object: Resource) -> Self {
        Self::Cloud(Box::new(object))
    }
}
