//! What a run found, before it is put into words.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Edit, FindingKey, Fix, Hazard, Judgement, Verdict};
use crate::Severity;
use crate::base::problem::Problem;
use crate::base::source::Place;
use crate::model::coverage::Extent;
use crate::model::{Environment, Gap, NodeId, Stack, Target};

/// One target in one of its environments, read and judged.
#[derive(Debug)]
pub struct Audited {
    pub target: Target,
    pub environment: Environment,
    pub stack: Stack,
    /// After suppressions, baselines and the configured levels: what is reported and fixed.
    pub judgement: Judgement,
    pub unread: Vec<Problem>,
    pub notices: Vec<Problem>,
    pub files: usize,
    /// The variable files under which each finding is a hazard, in this environment or another.
    pub found_under: FxHashMap<FindingKey, Arc<[Arc<str>]>>,
    /// With `--since`: the change behind a finding, where it is known.
    pub causes: FxHashMap<FindingKey, Cause>,
    /// Empty until fixes are planned. Findings that one edit repairs share one `Fix`.
    pub fixes: FxHashMap<FindingKey, Arc<Fix>>,
}

impl Audited {
    pub fn key(&self, hazard: &Hazard) -> FindingKey {
        FindingKey::of(&self.stack, hazard)
    }

    pub fn fix(&self, hazard: &Hazard) -> Option<&Arc<Fix>> {
        self.fixes.get(&self.key(hazard))
    }

    pub fn environments_of(&self, hazard: &Hazard) -> &[Arc<str>] {
        self.found_under.get(&self.key(hazard)).map_or(&[], |it| it)
    }

    /// Whether it is the reading in which the blocks that defaults switch off are switched on.
    pub fn is_hypothetical(&self) -> bool {
        self.environment.defaults.may_change
    }

    /// Whether both are environments of one root.
    pub fn shares_root(&self, other: &Self) -> bool {
        matches!((&self.target, &other.target), (Target::Root(a), Target::Root(b)) if a == b)
    }

    pub fn cause(&self, hazard: &Hazard) -> Option<&Cause> {
        self.causes.get(&self.key(hazard))
    }
}

/// The change that brought a finding in.
#[derive(Debug)]
pub struct Cause {
    pub text: String,
    pub place: Option<Place>,
    pub removed: Option<RemovedEdge>,
}

/// An entry of `depends_on` that a change removed, while both of its ends stayed.
#[derive(Debug)]
pub struct RemovedEdge {
    pub from: NodeId,
    pub to: NodeId,
    /// The supplier that it led to.
    pub supplier: NodeId,
    /// As it was written, up to any index.
    pub entry: String,
}

/// What `--since` compared the run with.
pub struct Compared {
    /// The git ref, as the user wrote it.
    pub reference: String,
    /// How many findings it already had.
    pub known: usize,
}

#[derive(Default)]
pub struct Outcome {
    /// In the order of the paths, and of the roots below each. The environments of a root stand
    /// together.
    pub audited: Vec<Audited>,
    /// Problems that belong to no audited target.
    pub unread: Vec<Problem>,
    pub notices: Vec<Problem>,
    pub extent: Extent,
    pub suppressed: usize,
    pub baselined: usize,
    pub since: Option<Compared>,
    /// The edits of all fixes that are to be made. They do not overlap, and are sorted by file name
    /// and position.
    pub patch: Vec<Edit>,
    /// With `--write-baseline`: the text to write.
    pub new_baseline: Option<String>,
}

impl Outcome {
    /// The environments of each target.
    pub fn by_target(&self) -> impl Iterator<Item = &[Audited]> {
        self.audited.chunk_by(Audited::shares_root)
    }

    /// The readings whose faults and gaps count.
    pub fn deployed(&self) -> impl Iterator<Item = &Audited> {
        self.audited.iter().filter(|it| !it.is_hypothetical())
    }

    pub fn hazards(&self) -> impl Iterator<Item = &Hazard> {
        self.audited
            .iter()
            .flat_map(|audited| &audited.judgement.hazards)
    }

    /// Sorted, with the fault of a shared module listed once.
    pub fn all_unread(&self) -> Vec<Problem> {
        merged(&self.unread, self.deployed().map(|audited| &audited.unread))
    }

    pub fn all_notices(&self) -> Vec<Problem> {
        merged(
            &self.notices,
            self.deployed().map(|audited| &audited.notices),
        )
    }

    pub fn gaps(&self) -> impl Iterator<Item = &Gap> {
        self.extent
            .gaps
            .iter()
            .chain(self.deployed().flat_map(|audited| &audited.stack.gaps))
    }

    /// The gaps that the configuration file does not accept.
    pub fn open_gaps(&self) -> impl Iterator<Item = &Gap> {
        self.gaps()
            .filter(|gap| !self.extent.accepted.contains_key(&gap.source))
    }

    /// Nothing is unread, undetermined or a gap.
    pub fn is_complete(&self) -> bool {
        self.all_unread().is_empty()
            && !self.hazards().any(is_undetermined)
            && self.open_gaps().next().is_none()
    }

    /// The input had faults, and yielded no block at all.
    pub fn read_nothing(&self) -> bool {
        self.audited
            .iter()
            .all(|audited| audited.stack.graph.node_count() == 0)
            && !self.all_unread().is_empty()
    }

    pub fn has_hazard_between_roots(&self) -> bool {
        self.audited.iter().any(|audited| {
            let mut hazards = audited.judgement.hazards.iter();
            hazards.any(|hazard| hazard.other_root(&audited.stack).is_some())
        })
    }

    pub fn has_finding_at(&self, level: Severity) -> bool {
        self.hazards()
            .any(|hazard| !is_undetermined(hazard) && hazard.severity >= level)
    }
}

pub fn is_undetermined(hazard: &Hazard) -> bool {
    matches!(hazard.verdict, Verdict::Undetermined(_))
}

fn merged<'a>(
    own: &'a [Problem],
    of_targets: impl Iterator<Item = &'a Vec<Problem>>,
) -> Vec<Problem> {
    let mut all: Vec<_> = own.iter().chain(of_targets.flatten()).cloned().collect();
    all.sort();
    all.dedup();
    all
}
