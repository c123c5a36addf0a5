//! Translates PNML Petri nets to the rpoo language.
