//! The nearest of the protocol's kinds for each of ours.

use rpoo_editor::{Kind, Shade};

/// A token's type is sent as its position here, and its modifiers as bits.
#[rustfmt::skip]
pub const TOKEN_TYPES: [&str; 18] = [
    "keyword", "number", "string", "comment", "namespace", "type", "typeParameter", "enum", "enumMember", "struct",
    "interface", "class", "function", "method", "event", "property", "parameter", "variable",
];
pub const TOKEN_MODIFIERS: [&str; 3] = ["declaration", "defaultLibrary", "readonly"];

pub const KEYWORD_COMPLETION: u8 = 14;

pub struct Nearest {
    token: &'static str,
    /// A `SymbolKind`.
    pub symbol: u8,
    /// A `CompletionItemKind`.
    pub completion: u8,
}

pub fn nearest(kind: Kind) -> Nearest {
    use Kind::*;
    let (token, symbol, completion) = match kind {
        File => ("namespace", 2, 9),
        Constant => ("variable", 14, 21),
        Type => ("type", 26, 25),
        TypeParameter => ("typeParameter", 26, 25),
        Enum => ("enum", 10, 13),
        Variant | State | Exception => ("enumMember", 22, 20),
        Struct => ("struct", 23, 22),
        Interface | Protocol => ("interface", 11, 8),
        Class | Template | Capsule | Action => ("class", 5, 7),
        Function | Purpose | Pattern => ("function", 12, 3),
        Property | Temporal => ("function", 17, 3),
        Transition | Procedure | Role => ("method", 6, 2),
        Message | Input | Output | Signal => ("event", 24, 23),
        Field | Variable | Place | Port | Part | Timer => ("property", 8, 5),
        Parameter | MessageParameter => ("parameter", 13, 6),
        Object | External => ("variable", 19, 6),
        Local => ("variable", 13, 6),
        Word => ("keyword", 20, KEYWORD_COMPLETION),
    };
    Nearest { token, symbol, completion }
}

pub fn token_type(shade: Shade) -> usize {
    let name = match shade {
        Shade::Keyword => "keyword",
        Shade::Number => "number",
        Shade::String => "string",
        Shade::Comment => "comment",
        Shade::Name(kind) => nearest(kind).token,
        Shade::Unknown => "variable",
    };
    TOKEN_TYPES.iter().position(|&known| known == name).expect("each type is listed")
}
