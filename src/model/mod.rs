//! What every input is read into: a graph of declared order, and the objects that its nodes deploy.

pub mod coverage;
mod engine;
mod environment;
mod gap;
pub mod kubeconfig;
mod local_reads;
pub mod mention;
mod name;
pub mod object;
mod plan;
mod provider;
pub mod resource;
mod stack;
mod state_address;
mod states;
mod symbol;
mod target;
mod value;
pub mod yaml;

pub use engine::{Behaviour, EngineInfo};
pub use environment::{Defaults, Environment, VariableSource};
pub use gap::{Gap, GapId, GapKind};
pub use local_reads::*;
pub use name::{Match, Name};
pub use object::Object;
pub use plan::*;
pub use provider::{Provider, ProviderId, ProviderSettings, TillerSettings};
pub use stack::*;
pub use state_address::{Backend, StateAddress};
pub use states::*;
pub use symbol::{Origin, SymbolId, Symbols, operation};
pub use target::{Document, SourceMatch, Target};
pub use value::{List, Map, Typing, Value};
