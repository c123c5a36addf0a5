//! The lexer, parser and syntax tree of the rpoo language.
