//! Gives each id in the text its number.

use crate::lexer::Lexer;
use rustc_hash::FxHashMap;
use spirv_opt_core::{Id, IdSet, MAX_ID_BOUND};

#[derive(Default)]
pub(crate) struct Numbering<'a> {
    /// The numbers that the text spells out, and that names must avoid.
    kept: IdSet,
    named: FxHashMap<&'a str, Id>,
    last_named: u32,
    highest: u32,
}

impl<'a> Numbering<'a> {
    /// A numbering in which each `%7` of `text` is id 7.
    pub(crate) fn keeping_numbers(text: &str) -> Self {
        let mut lexer = Lexer::new(text);
        let tokens = std::iter::repeat_with(|| lexer.take()).take_while(|token| !token.is_end());
        let kept = tokens.filter_map(|token| as_number(token.text.strip_prefix('%')?)).collect();
        Self { kept, ..Self::default() }
    }

    pub(crate) fn id(&mut self, name: &'a str) -> Id {
        let id = as_number(name).filter(|id| self.kept.contains(*id)).unwrap_or_else(|| {
            *self.named.entry(name).or_insert_with(|| {
                self.last_named += 1;
                while self.kept.contains(Id::new(self.last_named)) {
                    self.last_named += 1;
                }
                Id::new(self.last_named)
            })
        });
        self.highest = self.highest.max(id.get());
        id
    }

    pub(crate) fn bound(&self) -> u32 {
        self.highest + 1
    }
}

/// The id that `name` spells. Any other name, such as `0` or `007`, is only a name.
fn as_number(name: &str) -> Option<Id> {
    let number = name.starts_with(|first| matches!(first, '1'..='9')).then(|| name.parse().ok());
    number.flatten().filter(|number| *number < MAX_ID_BOUND).map(Id::new)
}
