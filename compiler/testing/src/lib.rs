//! Conformance test synthesis for rpoo.
