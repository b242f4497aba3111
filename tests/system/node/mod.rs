//! The running node: other users, other processes, and the limits of the machine.

mod dead_mounts;
mod installed_flags;
mod isolation;
mod misconfiguration;
mod output;
mod privileges;
mod state;
