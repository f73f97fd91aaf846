//! The analyses that the context builds on demand and keeps current.

mod annotations;
mod call_graph;
mod cfg;
mod consistency;
mod def_use;
mod dominators;
mod graph;
mod interner;
mod structure;

pub(crate) use annotations::Annotations;
pub use call_graph::CallGraph;
pub use cfg::{Block, Cfg};
pub(crate) use def_use::DefUse;
pub use def_use::Use;
pub use dominators::Dominators;
pub(crate) use graph::Graph;
pub(crate) use interner::Interner;
pub use structure::{Construct, ConstructKind, Structure};

use crate::{Id, IrContext};
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

bitflags::bitflags! {
    /// A set of analyses.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Analyses: u32 {
        /// The uses of each id.
        const DEF_USE = 1 << 0;
        /// The names and decorations of each id.
        const DECORATIONS = 1 << 1;
        /// The look-up from a type or constant to its id.
        const TYPES_AND_CONSTANTS = 1 << 2;
        /// The [`Cfg`] of each function.
        const CFG = 1 << 3;
        /// The [`Dominators`] of each function.
        const DOMINATORS = 1 << 4;
        /// The [`Structure`] of each function: its constructs and loops.
        const STRUCTURE = 1 << 5;
        /// The [`CallGraph`].
        const CALL_GRAPH = 1 << 6;
    }
}

/// The analyses of one function's control flow.
#[derive(Clone, Debug, Default)]
struct ControlFlow {
    cfg: Option<Arc<Cfg>>,
    dominators: Option<Arc<Dominators>>,
    structure: Option<Arc<Structure>>,
}

/// The analyses that are valid now.
#[derive(Debug, Default)]
pub(crate) struct Cache {
    pub(crate) def_use: OnceLock<DefUse>,
    pub(crate) annotations: OnceLock<Annotations>,
    pub(crate) interner: OnceLock<Interner>,
    pub(crate) call_graph: OnceLock<Arc<CallGraph>>,
    control_flow: Mutex<FxHashMap<Id, ControlFlow>>,
    /// A function that has no entry in `control_flow`, or 0.
    last_forgotten: AtomicU32,
}

impl Cache {
    fn control_flow(&self) -> MutexGuard<'_, FxHashMap<Id, ControlFlow>> {
        self.last_forgotten.store(0, Ordering::Relaxed);
        self.control_flow.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn forget_control_flow(&mut self, function: Id) {
        // Edits come in runs, of which only the first finds something to forget.
        if std::mem::replace(self.last_forgotten.get_mut(), function.get()) != function.get() {
            self.control_flow.get_mut().unwrap_or_else(PoisonError::into_inner).remove(&function);
        }
    }
}

impl Clone for Cache {
    fn clone(&self) -> Self {
        Self {
            def_use: self.def_use.clone(),
            annotations: self.annotations.clone(),
            interner: self.interner.clone(),
            call_graph: self.call_graph.clone(),
            control_flow: Mutex::new(self.control_flow().clone()),
            last_forgotten: AtomicU32::new(0),
        }
    }
}

impl IrContext {
    /// The analyses that are built and current. Those of control flow count if any function has them.
    pub fn valid_analyses(&self) -> Analyses {
        let cache = &self.cache;
        let mut valid = Analyses::empty();
        valid.set(Analyses::DEF_USE, cache.def_use.get().is_some());
        valid.set(Analyses::DECORATIONS, cache.annotations.get().is_some());
        valid.set(Analyses::TYPES_AND_CONSTANTS, cache.interner.get().is_some());
        valid.set(Analyses::CALL_GRAPH, cache.call_graph.get().is_some());
        let functions = cache.control_flow();
        valid.set(Analyses::CFG, functions.values().any(|it| it.cfg.is_some()));
        valid.set(Analyses::DOMINATORS, functions.values().any(|it| it.dominators.is_some()));
        valid.set(Analyses::STRUCTURE, functions.values().any(|it| it.structure.is_some()));
        valid
    }

    /// Drops `analyses`. They are rebuilt when next used.
    pub fn invalidate(&mut self, analyses: Analyses) {
        let cache = &mut self.cache;
        if analyses.contains(Analyses::DEF_USE) {
            cache.def_use.take();
        }
        if analyses.contains(Analyses::DECORATIONS) {
            cache.annotations.take();
        }
        if analyses.contains(Analyses::TYPES_AND_CONSTANTS) {
            cache.interner.take();
        }
        if analyses.contains(Analyses::CALL_GRAPH) {
            cache.call_graph.take();
        }
        if analyses.intersects(Analyses::CFG | Analyses::DOMINATORS | Analyses::STRUCTURE) {
            for function in cache.control_flow().values_mut() {
                function.cfg.take_if(|_| analyses.contains(Analyses::CFG));
                function.dominators.take_if(|_| analyses.contains(Analyses::DOMINATORS));
                function.structure.take_if(|_| analyses.contains(Analyses::STRUCTURE));
            }
        }
    }

    /// A snapshot of the control-flow graph of `function`, which later edits do not change.
    pub fn cfg(&self, function: Id) -> Arc<Cfg> {
        let mut functions = self.cache.control_flow();
        let cached = &mut functions.entry(function).or_default().cfg;
        cached.get_or_insert_with(|| Arc::new(Cfg::new(self, function))).clone()
    }

    /// A snapshot of the dominator tree of `function`, over the blocks of [`IrContext::cfg`].
    pub fn dominators(&self, function: Id) -> Arc<Dominators> {
        let cfg = self.cfg(function);
        let mut functions = self.cache.control_flow();
        let cached = &mut functions.entry(function).or_default().dominators;
        cached.get_or_insert_with(|| Arc::new(Dominators::of_branches(&cfg))).clone()
    }

    /// A snapshot of the constructs and loops of `function`, over the blocks of [`IrContext::cfg`].
    pub fn structure(&self, function: Id) -> Arc<Structure> {
        let cfg = self.cfg(function);
        let mut functions = self.cache.control_flow();
        let cached = &mut functions.entry(function).or_default().structure;
        cached.get_or_insert_with(|| Arc::new(Structure::new(&cfg))).clone()
    }

    /// A snapshot of the call graph.
    pub fn call_graph(&self) -> Arc<CallGraph> {
        self.cache.call_graph.get_or_init(|| Arc::new(CallGraph::new(self, self.def_use()))).clone()
    }
}
