//! Cargo needs a target here.
