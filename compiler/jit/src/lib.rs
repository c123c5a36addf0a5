//! Packed states and native successor functions for rpoo models.
