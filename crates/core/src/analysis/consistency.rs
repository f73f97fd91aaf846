//! Finds an analysis that is marked valid but no longer describes the module.

use super::{Annotations, CallGraph, Cfg, DefUse, Dominators, Interner, Structure};
use crate::{Error, ErrorKind, IrContext, Result};

impl IrContext {
    /// Rebuilds every valid analysis and compares it with the kept one. The error names the first
    /// that differs.
    pub fn check_consistency(&self) -> Result<()> {
        let (module, cache) = (&self.module, &self.cache);
        let stale = |analysis: &str, detail: String| {
            let message =
                format!("the {analysis} analysis is marked valid but is out of date{detail}");
            Err(Error::new(ErrorKind::Inconsistent, message))
        };
        if let Some(id) = cache.def_use.get().and_then(|it| it.difference(&DefUse::new(module))) {
            return stale("DEF_USE", format!(" for {id}"));
        }
        if let Some(id) =
            cache.annotations.get().and_then(|it| it.difference(&Annotations::new(module)))
        {
            return stale("DECORATIONS", format!(" for {id}"));
        }
        if cache.interner.get().is_some_and(|kept| *kept != Interner::new(module)) {
            return stale("TYPES_AND_CONSTANTS", String::new());
        }
        if cache
            .call_graph
            .get()
            .is_some_and(|kept| **kept != CallGraph::new(self, &DefUse::new(module)))
        {
            return stale("CALL_GRAPH", String::new());
        }
        let functions = cache.control_flow();
        for (function, kept) in self.functions().filter_map(|id| Some((id, functions.get(&id)?))) {
            let cfg = Cfg::new(self, function);
            let analysis = if kept.cfg.as_deref().is_some_and(|kept| *kept != cfg) {
                "CFG"
            } else if kept
                .dominators
                .as_deref()
                .is_some_and(|kept| *kept != Dominators::of_branches(&cfg))
            {
                "DOMINATORS"
            } else if kept.structure.as_deref().is_some_and(|kept| *kept != Structure::new(&cfg)) {
                "STRUCTURE"
            } else {
                continue;
            };
            return stale(analysis, format!(" for function {function}"));
        }
        Ok(())
    }
}
