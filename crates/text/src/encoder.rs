//! Encodes instructions by following their grammar.

use crate::AssembleError;
use crate::ids::Numbering;
use crate::lexer::{Lexer, Token};
use rustc_hash::FxHashMap;
use spirv_opt_core::grammar::{
    self, Category, InstructionInfo, OperandKind, OperandSpec, Quantifier,
};
use spirv_opt_core::print::{NumberError, NumberType};
use spirv_opt_core::{ExtSet, Id, Op};
use std::sync::LazyLock;

type Result<T = ()> = std::result::Result<T, AssembleError>;

/// The core instructions by name, without the `Op`.
static OPCODES: LazyLock<FxHashMap<&str, &InstructionInfo>> = LazyLock::new(|| {
    let spellings = |info: &'static InstructionInfo| {
        info.spellings().map(move |name| (&name["Op".len()..], info))
    };
    InstructionInfo::all().iter().flat_map(spellings).collect()
});

pub(crate) struct Encoder<'a, 'n> {
    text: &'a str,
    lexer: Lexer<'a>,
    ids: &'n mut Numbering<'a>,
    words: Vec<u32>,
    /// The type of the literals that go with each numeric type, and with each value of one.
    number_types: FxHashMap<Id, NumberType>,
    imports: FxHashMap<Id, ExtSet>,
    /// The opcode of the current instruction.
    opcode: Token<'a>,
    /// Where the current instruction starts in `words`.
    start: usize,
    /// Whether the current instruction had a raw word (`!7`), after which its grammar is ignored.
    is_raw: bool,
}

impl<'a, 'n> Encoder<'a, 'n> {
    pub(crate) fn new(text: &'a str, ids: &'n mut Numbering<'a>) -> Self {
        let lexer = Lexer::new(text);
        let (words, number_types, imports) = Default::default();
        let opcode = lexer.peek();
        Self { text, lexer, ids, words, number_types, imports, opcode, start: 0, is_raw: false }
    }

    /// The words of all instructions.
    pub(crate) fn encode(mut self) -> Result<Vec<u32>> {
        while !self.lexer.peek().is_end() {
            if self.at_raw_word() {
                self.raw_operands()?;
            } else {
                self.instruction()?;
            }
        }
        Ok(self.words)
    }

    fn error(&self, token: Token<'_>, message: impl Into<String>) -> AssembleError {
        AssembleError::new(self.text, token.offset, message)
    }

    fn expected(&self, what: &str, token: Token<'_>) -> AssembleError {
        self.error(token, format!("expected {what}, found {token}"))
    }

    fn instruction(&mut self) -> Result {
        let result = self.lexer.at_assignment().then(|| [self.lexer.take(), self.lexer.take()][0]);
        let opcode = self.lexer.take();
        if !opcode.is_opcode() {
            return Err(self.expected("an opcode", opcode));
        }
        let info = *OPCODES
            .get(&opcode.text["Op".len()..])
            .ok_or_else(|| self.error(opcode, format!("unknown opcode {opcode}")))?;
        let op = Op(info.opcode());
        if result.is_some() != info.has_result() {
            let fault =
                if info.has_result() { "needs `%name =` before it" } else { "has no result" };
            return Err(self.error(result.unwrap_or(opcode), format!("{op} {fault}")));
        }

        (self.opcode, self.start, self.is_raw) = (opcode, self.words.len(), false);
        self.words.push(op.into());
        if info.has_type() && self.at_raw_word() {
            self.is_raw = true;
            self.raw_operand()?;
        } else if info.has_type() {
            self.operand(OperandKind::IdResultType)?;
        }
        if let Some(result) = result {
            self.id(result)?;
        }
        if self.is_raw {
            self.raw_operands()?;
        } else if op.is_ext_inst() {
            self.extended_instruction()?;
        } else {
            self.operands(info.operands())?;
        }
        self.finish(op, info)
    }

    /// Fills in the word count, and notes what later instructions need to know about this one.
    fn finish(&mut self, op: Op, info: &InstructionInfo) -> Result {
        if self.lexer.at_operand() && !self.at_raw_word() {
            let extra = self.lexer.peek();
            return Err(self.error(extra, format!("{op} takes no more operands, found {extra}")));
        }
        let count = u16::try_from(self.words.len() - self.start)
            .map_err(|_| self.error(self.opcode, format!("{op} is over 65,535 words long")))?;
        self.words[self.start] |= u32::from(count) << 16;

        match self.words[self.start + 1..] {
            [ty, result, ..] if info.has_type() => {
                let number_type = self.number_types.get(&Id::new(ty)).copied();
                self.number_types.extend(number_type.map(|it| (Id::new(result), it)));
            }
            [result, ref name @ ..] if op == Op::ExtInstImport => {
                let set = ExtSet::from_name(&grammar::decode_string(name).0);
                self.imports.extend(set.map(|it| (Id::new(result), it)));
            }
            [result, ref operands @ ..] => {
                let number_type = NumberType::declared_by(op, operands);
                self.number_types.extend(number_type.map(|it| (Id::new(result), it)));
            }
            [] => {}
        }
        Ok(())
    }

    fn operands(&mut self, operands: &[OperandSpec]) -> Result {
        for &OperandSpec { kind, quantifier, .. } in operands {
            if quantifier == Quantifier::One || self.lexer.at_operand() {
                self.operand(kind)?;
            }
            while quantifier == Quantifier::Many && self.lexer.at_operand() {
                self.operand(kind)?;
            }
        }
        Ok(())
    }

    /// The next token, which must be an operand. `None` if raw words took the rest of them.
    fn next_operand(&mut self, kind: OperandKind) -> Result<Option<Token<'a>>> {
        if self.is_raw || self.at_raw_word() {
            self.is_raw = true;
            self.raw_operands()?;
            Ok(None)
        } else if self.lexer.at_operand() {
            Ok(Some(self.lexer.take()))
        } else {
            let message = format!("{} lacks an operand of the kind {kind:?}", self.opcode.text);
            Err(self.error(self.opcode, message))
        }
    }

    /// Encodes one operand and its parameters. The grammar bounds the depth of the recursion.
    fn operand(&mut self, kind: OperandKind) -> Result {
        use OperandKind as Kind;
        let Some(token) = self.next_operand(kind)? else { return Ok(()) };
        match (kind.category(), kind) {
            (Category::Id, _) => self.id(token),
            (Category::ValueEnum, _) => {
                let value = self.enumerant(kind, token)?;
                self.words.push(value.value());
                self.operands(value.operands())
            }
            (Category::BitEnum, _) => self.mask(kind, token),
            (_, Kind::LiteralString) => self.string(token),
            (_, Kind::LiteralFloat) => self.number(NumberType::F32, token),
            (_, Kind::LiteralContextDependentNumber) => self.typed_number(token),
            (_, Kind::LiteralSpecConstantOpInteger) => {
                let info =
                    OPCODES.get(token.text).filter(|it| Op(it.opcode()) != Op::SpecConstantOp);
                let info =
                    info.ok_or_else(|| self.expected("an opcode without its `Op`", token))?;
                self.words.push(info.opcode().into());
                self.operands(info.operands())
            }
            (_, Kind::PairLiteralIntegerIdRef) => {
                self.typed_number(token)?;
                self.operand(Kind::IdRef)
            }
            (_, Kind::PairIdRefLiteralInteger) => {
                self.id(token)?;
                self.operand(Kind::LiteralInteger)
            }
            (_, Kind::PairIdRefIdRef) => {
                self.id(token)?;
                self.operand(Kind::IdRef)
            }
            _ => self.number(NumberType::U32, token),
        }
    }

    fn extended_instruction(&mut self) -> Result {
        let import = self.lexer.peek();
        self.operand(OperandKind::IdRef)?;
        let Some(name) = self.next_operand(OperandKind::LiteralExtInstInteger)? else {
            return Ok(());
        };
        let set = *self.imports.get(&Id::new(self.last_word())).ok_or_else(|| {
            self.error(import, format!("{import} does not import a known extended instruction set"))
        })?;
        let text = self.text;
        let unknown = || {
            let message = format!("{name} is not an instruction of the set {import}");
            AssembleError::new(text, name.offset, message)
        };
        match set.instructions().iter().find(|it| it.spellings().any(|it| it == name.text)) {
            Some(info) => self.words.push(info.opcode().into()),
            None => self.number(NumberType::U32, name).map_err(|_| unknown())?,
        }
        if set.is_non_semantic() {
            // Newer versions of such a set add operands, but all of them are ids.
            while self.lexer.at_operand() {
                self.operand(OperandKind::IdRef)?;
            }
            return Ok(());
        }
        let info = set.instruction(self.last_word());
        self.operands(info.ok_or_else(unknown)?.operands())
    }

    fn last_word(&self) -> u32 {
        self.words[self.words.len() - 1]
    }

    fn id(&mut self, token: Token<'a>) -> Result {
        let name = token
            .id_name()
            .ok_or_else(|| self.expected("an id (`%` and then letters, digits or `_`)", token))?;
        self.words.push(self.ids.id(name).get());
        Ok(())
    }

    fn enumerant(&self, kind: OperandKind, name: Token<'_>) -> Result<&'static grammar::Enumerant> {
        kind.enumerant_named(name.text)
            .ok_or_else(|| self.error(name, format!("unknown {kind:?} {name}")))
    }

    fn mask(&mut self, kind: OperandKind, token: Token<'_>) -> Result {
        let (mut mask, mut offset) = (0, token.offset);
        for text in token.text.split('|') {
            if text.is_empty() {
                return Err(self.expected("names joined by `|` without spaces", token));
            }
            mask |= self.enumerant(kind, Token { text, offset })?.value();
            offset += text.len() + 1;
        }
        self.words.push(mask);
        let mut set_bits = kind.enumerants().iter().filter(|bit| bit.value() & mask != 0);
        set_bits.try_for_each(|bit| self.operands(bit.operands()))
    }

    fn string(&mut self, token: Token<'_>) -> Result {
        match token.string() {
            Some(bytes) if bytes.contains(&0) => Err(self.error(token, "a string cannot hold NUL")),
            Some(bytes) => {
                self.words.extend(grammar::encode_string(bytes));
                Ok(())
            }
            None if token.text.starts_with('"') => {
                Err(self.error(token, "this string has no closing quote"))
            }
            None => Err(self.expected("a string in quotes", token)),
        }
    }

    fn number(&mut self, ty: NumberType, token: Token<'_>) -> Result {
        let words = ty.parse(token.text).map_err(|error| match error {
            NumberError::Range => {
                self.error(token, format!("{token} does not fit the type ({ty})"))
            }
            _ => self.expected(&format!("a number ({ty})"), token),
        })?;
        self.words.extend(words);
        Ok(())
    }

    /// The value of a constant or a case, whose type follows from the instruction's first id.
    fn typed_number(&mut self, token: Token<'_>) -> Result {
        match self.number_types.get(&Id::new(self.words[self.start + 1])) {
            Some(ty) => self.number(*ty, token),
            // A fragment may leave its types out.
            None => self.number(NumberType::U32, token).map_err(|_| {
                let fault = "needs an integer or float type of at most 64 bits, declared earlier";
                self.error(token, format!("{token} {fault}"))
            }),
        }
    }

    fn at_raw_word(&self) -> bool {
        self.lexer.peek().text.starts_with('!') && self.lexer.at_operand()
    }

    fn raw_operands(&mut self) -> Result {
        while self.lexer.at_operand() {
            self.raw_operand()?;
        }
        Ok(())
    }

    /// An operand whose form, not the grammar, says what it is.
    fn raw_operand(&mut self) -> Result {
        let token = self.lexer.take();
        match token.text.split_at_checked(1) {
            Some(("%", _)) => self.id(token),
            Some(("\"", _)) => self.string(token),
            Some(("!", text)) if !text.is_empty() => {
                self.number(NumberType::U32, Token { text, ..token })
            }
            _ => self.number(NumberType::U32, token),
        }
    }
}
