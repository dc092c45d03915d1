//! Walks every instance of every module, and lifts the resources that rules may care about.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::fields::{Audited, Completer, Written};
use super::losses::Loss;
use super::providers::ProviderInstances;
use super::scope::{FrameId, Member, ROOT_FRAME, Scope};
use super::{Evaluator, Inputs, deferral, parts};
use crate::base::source::Span;
use crate::engines::Reading;
use crate::engines::terraform::config::{Item, ItemKey, ItemKind};
use crate::engines::terraform::graph::{Builder, ProvidersByKind};
use crate::engines::terraform::recorded::{RecordedFields, RecordedInstance};

use crate::lift::{self, Lifter, TypesInUse};
use crate::model::operation::EACH_KEY;
use crate::model::{
    Instance, ModuleId, ModulePart, NodeId, NodeKind, Object, Presence, Provider, ProviderId, Value,
};

/// Fills in the instances of resources and of registry modules, and the settings of providers.
pub fn deploy(inputs: Inputs<'_>, builder: &mut Builder<'_>, reading: &mut Reading) {
    // This comes first, because it may put a provider to use, whose settings are then needed.
    let unread_providers: FxHashMap<_, _> = inputs
        .tree
        .ids()
        .filter_map(|id| Some((id, builder.providers_of_unread(id)?)))
        .collect();
    let provider_instances = ProviderInstances::new(builder);
    let stack = &mut builder.stack;
    let evaluator = Evaluator::new(inputs, &stack.symbols);
    let types_in_use = types_in_use(inputs);
    let mut walk = Walk {
        evaluator: &evaluator,
        lifter: Lifter {
            types_in_use: &types_in_use,
            ..inputs
                .workspace
                .lifter(&stack.symbols, &inputs.tree.directory)
        },
        lookups: Vec::new(),
        provider_of: &builder.provider_of,
        unread_providers,
        provider_instances,
        visited: vec![false; inputs.record.instances.len()],
        first_frames: FxHashMap::default(),
        instances: Vec::with_capacity(inputs.record.instances.len()),
        parts: Vec::new(),
        formulas: parts::Formulas::default(),
    };
    walk.modules();
    walk.recorded_only();
    stack.plan.former = walk.former();
    walk.configure(&mut stack.providers, &builder.providers.declarations);
    reading.unread.extend(evaluator.budget.refusal(&stack.root));
    let limits = evaluator
        .budget
        .gaps(&stack.root)
        .into_iter()
        .map(Loss::Gap);
    for loss in evaluator.losses.take().into_iter().chain(limits) {
        match loss {
            Loss::Gap(gap) => inputs.workspace.coverage.gap(gap),
            Loss::Error(problem) => inputs.workspace.coverage.unread(problem),
        }
    }
    // After the losses, since no rule of this root reads an output.
    if inputs.tree.gives_outputs() {
        stack.states.outputs = evaluator.root_outputs();
    }
    let Walk {
        instances,
        parts,
        mut lookups,
        ..
    } = walk;
    drop(evaluator);
    stack.instances = instances;
    for part in parts {
        let Some(node) = builder.part(part.module, part.description, part.inputs.as_deref()) else {
            continue;
        };
        if part.uses_provider
            && let Some(provider) = part.instance.provider
        {
            builder.use_provider(part.module, node, provider);
        }
        let position = builder.stack.instances.len();
        lookups.extend(part.sources.map(|it| (position, it)));
        builder.stack.instances.push(Instance {
            node,
            ..part.instance
        });
    }
    deferral::mark_early_reads(&mut builder.stack, &lookups);
    lift::add_gaps(&mut builder.stack);
}

/// An instance of a part of an unread module. The part gets its node once evaluation is over.
struct PartInstance {
    module: ModuleId,
    description: Arc<ModulePart>,
    uses_provider: bool,
    /// The arguments of the call that it waits for, if not all.
    inputs: Option<Vec<Span>>,
    /// For a data source, what its arguments are computed from.
    sources: Option<Vec<NodeId>>,
    instance: Instance,
}

struct Walk<'w, 'a> {
    evaluator: &'w Evaluator<'a>,
    lifter: Lifter<'w>,
    provider_of: &'w [Option<ProviderId>],
    /// The configurations that each unread module would use.
    unread_providers: FxHashMap<ModuleId, ProvidersByKind>,
    provider_instances: ProviderInstances,
    /// Which of the recorded instances the configuration has led to.
    visited: Vec<bool>,
    first_frames: FxHashMap<ModuleId, FrameId>,
    instances: Vec<Instance>,
    parts: Vec<PartInstance>,
    formulas: parts::Formulas,
    /// The data sources that no plan shows, each with what its arguments are computed from.
    lookups: Vec<(usize, Vec<NodeId>)>,
}

impl Walk<'_, '_> {
    fn modules(&mut self) {
        let evaluator = self.evaluator;
        let tree = self.evaluator.inputs.tree;
        let mut frames = VecDeque::from([ROOT_FRAME]);
        while !evaluator.budget.is_spent()
            && let Some(frame) = frames.pop_front()
        {
            let module = evaluator.module(frame);
            self.first_frames.entry(module).or_insert(frame);
            evaluator.budget.spend(tree.config(module).items.len());
            for (index, item) in tree.config(module).items.iter().enumerate() {
                if item.key.kind.is_resource() {
                    self.resource(frame, index, item);
                } else if item.key.kind == ItemKind::Call
                    && let Some(child) = tree.child(module, index)
                {
                    let expansion = evaluator.expansion(frame, index);
                    evaluator.report_losses(&expansion.uncertain_extent);
                    frames.extend(&expansion.frames);
                    if tree.module(child).absence.is_some()
                        && !evaluator.inputs.record.covers(child)
                    {
                        for member in &expansion.members {
                            self.registry_module(child, item, member);
                        }
                    }
                }
            }
        }
    }

    fn resource(&mut self, frame: FrameId, index: usize, item: &Item) {
        let evaluator = self.evaluator;
        let lifted_type = lifted_type(&item.key);
        if !self.lifter.lifts(&lifted_type)
            && item.block.body.blocks_of("provisioner").next().is_none()
        {
            return;
        }
        let sole = evaluator.sole_member(frame, index);
        let is_single = !item.is_repeated && item.enabled().is_none();
        if is_single
            && evaluator
                .inputs
                .record
                .keys(evaluator.node_of(&sole), &sole.key)
                .is_none()
        {
            return self.instance(&lifted_type, item, &sole);
        }
        let expansion = evaluator.expansion(frame, index);
        evaluator.report_losses(&expansion.uncertain_extent);
        for member in &expansion.members {
            self.instance(&lifted_type, item, member);
        }
    }

    fn instance(&mut self, lifted_type: &str, item: &Item, member: &Member) {
        let evaluator = self.evaluator;
        let record = self.evaluator.inputs.record;
        let node = evaluator.node_of(member);
        let written = Written {
            evaluator,
            body: &item.block.body,
            scope: Scope {
                optimistic: member.presence == Presence::Dormant,
                ..Scope::inside(member)
            },
        };
        let mut sources = None;
        let objects = match record.find(node, &member.key) {
            Some((index, recorded)) => {
                self.visited[index] = true;
                self.lift_recorded(lifted_type, recorded, Some(&written))
            }
            None if record.is_exhaustive && item.key.kind == ItemKind::Resource => return,
            None => {
                let arguments = Audited { written, member };
                let objects = self
                    .lifter_for(item, member)
                    .resource(lifted_type, &arguments);
                if item.key.kind != ItemKind::Resource && deferral::may_look_up(&objects) {
                    sources = deferral::sources_of_arguments(&arguments.written);
                }
                objects
            }
        };
        evaluator.budget.spend(objects.len());
        if !objects.is_empty() && !evaluator.budget.is_spent() {
            let key = || evaluator.provider_key(member);
            let provider = self.provider_of[node.index()]
                .map(|block| self.provider_instances.pick(block, key));
            self.lookups
                .extend(sources.map(|it| (self.instances.len(), it)));
            self.instances
                .push(instance_of(member, node, provider, objects));
        }
    }

    /// The files that are laid over a module may hold a resource's chart or manifests.
    fn lifter_for(&self, item: &Item, member: &Member) -> Lifter<'_> {
        let evaluator = self.evaluator;
        let launch = evaluator.inputs.tree.launch.as_deref();
        let upper = launch.and_then(|launch| {
            let upper = launch.laid_over.as_deref()?;
            let chart = evaluator
                .settle(|| evaluator.field(&item.block.body, "chart", Scope::inside(member)));
            let is_there = match chart.as_str() {
                Some(chart) => launch.replacement(Path::new(chart)).is_some(),
                None => {
                    let sources = &evaluator.inputs.workspace.sources;
                    sources.file(item.block.header.file).path.parent() == Some(upper)
                }
            };
            is_there.then_some(upper)
        });
        Lifter {
            directory: upper.unwrap_or(self.lifter.directory),
            ..self.lifter
        }
    }

    fn lift_recorded(
        &self,
        lifted_type: &str,
        recorded: &RecordedInstance<'_>,
        written: Option<&Written<'_, '_>>,
    ) -> Vec<Object> {
        let completion = Completer::new(self.evaluator, written, recorded);
        self.lifter.resource(
            lifted_type,
            &RecordedFields::new(&recorded.values, &completion),
        )
    }

    /// Instances that a plan or state holds, but that the configuration does not lead to.
    fn recorded_only(&mut self) {
        for (index, recorded) in self.evaluator.inputs.record.instances.iter().enumerate() {
            let lifted_type = lifted_type(&recorded.resource);
            if self.visited[index] || !self.lifter.lifts(&lifted_type) {
                continue;
            }
            let objects = self.lift_recorded(&lifted_type, recorded, None);
            if !objects.is_empty() {
                let instance = Instance::new(recorded.node, recorded.provider, objects);
                self.instances.push(Instance {
                    key: recorded.key.clone(),
                    ..instance
                });
            }
        }
    }

    /// The instances that a plan replaces, as they are before that.
    fn former(&self) -> Vec<Instance> {
        let lift = |recorded: &RecordedInstance<'_>| {
            let objects = self.lift_recorded(&lifted_type(&recorded.resource), recorded, None);
            Instance {
                key: recorded.key.clone(),
                ..Instance::new(recorded.node, recorded.provider, objects)
            }
        };
        let former = &self.evaluator.inputs.record.former;
        former.iter().map(lift).collect()
    }

    fn registry_module(&mut self, module: ModuleId, call: &Item, member: &Member) {
        let evaluator = self.evaluator;
        let facts = &evaluator.inputs.tree.module(module).facts;
        let written = Written {
            evaluator,
            body: &call.block.body,
            scope: Scope::inside(member),
        };
        let arguments = Audited { written, member };
        let caller = evaluator.inputs.tree.config(evaluator.module(member.frame));
        let version = facts.version.as_deref();
        let Some(known) = self.lifter.known_call(&facts.source, version, &arguments) else {
            return;
        };
        for (part, resources) in parts::evaluate(&known, call, &arguments, &mut self.formulas) {
            let given = |name: &String| Some(call.argument(name)?.span);
            let names = part.waits_for.as_ref();
            let inputs = names.map(|names| names.iter().filter_map(given).collect());
            let part = self.lifter.module_part(&known, part, &resources.arguments);
            evaluator.budget.spend(part.objects.len());
            let key = || {
                evaluator
                    .passed_key(member, &caller.choice(&part.provider, Default::default()))
                    .unwrap_or_else(|| evaluator.symbols.input(EACH_KEY))
            };
            let block = self
                .unread_providers
                .get(&module)
                .and_then(|by_kind| by_kind.get(part.provider.as_str()));
            let provider = block.map(|&block| self.provider_instances.pick(block, key));
            let is_lookup = part.description.block == Some(NodeKind::Data)
                && deferral::may_look_up(&part.objects);
            let sources = is_lookup.then(|| {
                deferral::sources_of(evaluator.symbols, &Value::list(resources.arguments))
            });
            let mut instance =
                instance_of(member, evaluator.node_of(member), provider, part.objects);
            instance.presence = instance.presence.max(resources.presence);
            instance.guards.extend(resources.guards);
            self.parts.push(PartInstance {
                module,
                inputs,
                sources: sources.flatten(),
                description: part.description,
                uses_provider: part.uses_provider,
                instance,
            });
        }
    }

    /// Works out the settings of each provider block, and adds the further instances of those that
    /// repeat.
    fn configure(
        &self,
        providers: &mut Vec<Provider>,
        declarations: &[(ProviderId, (ModuleId, usize))],
    ) {
        let evaluator = self.evaluator;
        let blocks: FxHashMap<_, _> = declarations.iter().copied().collect();
        let any_key = evaluator.symbols.input(EACH_KEY);
        let unpicked = declarations
            .iter()
            .map(|&(block, _)| (block, &any_key, block));
        let picked = self
            .provider_instances
            .ids
            .iter()
            .map(|((block, key), &id)| (*block, key, id));
        for (block, key, id) in unpicked.chain(picked) {
            let mut provider = providers[block.0 as usize].clone();
            if let Some(&(module, index)) = blocks.get(&block)
                && let Some(&frame) = self.first_frames.get(&module)
            {
                let member = evaluator.provider_member(frame, index, key);
                let body = &evaluator.item(frame, index).block.body;
                let fields = Written {
                    evaluator,
                    body,
                    scope: Scope::inside(&member),
                };
                provider.settings = self.lifter.provider(&provider.kind, &fields);
            }
            match providers.get_mut(id.0 as usize) {
                Some(slot) => *slot = provider,
                None => providers.push(provider),
            }
        }
    }
}

fn types_in_use(inputs: Inputs<'_>) -> TypesInUse {
    let items = inputs
        .tree
        .ids()
        .flat_map(|id| &inputs.tree.config(id).items);
    let recorded = inputs.record.instances.iter().map(|it| &it.resource);
    let keys = items.map(|item| &item.key).chain(recorded);
    let resources = keys.filter(|key| key.kind == ItemKind::Resource);
    let types: FxHashSet<_> = resources.map(|key| &key.family).collect();
    TypesInUse::new(types.into_iter().cloned())
}

fn lifted_type(key: &ItemKey) -> SmolStr {
    if key.kind == ItemKind::Resource {
        key.family.clone()
    } else {
        smol_str::format_smolstr!("data.{}", key.family)
    }
}

fn instance_of(
    member: &Member,
    node: NodeId,
    provider: Option<ProviderId>,
    objects: Vec<Object>,
) -> Instance {
    let key = member.key.clone();
    let guards = member.guards.to_vec();
    Instance {
        node,
        key,
        provider,
        presence: member.presence,
        guards,
        objects: objects.into(),
    }
}
