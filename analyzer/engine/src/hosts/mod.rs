//! Makes sense of many hosts in one diagnosis.
//!
//! `places` knows on which node a log says that a failure happened. `roster` counts each node once and finds its name.
//! `kinds` gathers the nodes that get the same diagnosis, so that it is made once, and `groups` those that differ in
//! nothing that matters to a person, which `traits` defines.

mod groups;
mod kinds;
mod places;
mod roster;
mod traits;

pub use groups::groups;
pub use kinds::{Kind, kinds};
pub use places::Places;
pub use roster::{Host, names_of, roster};
pub use traits::TRAITS;
