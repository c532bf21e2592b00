//! The settings that a tuner may try in place of the planner's own. None changes a result.

use std::fmt;

use crate::base::Tuning;

/// What is absent is left to the planner, which also drops whatever does not suit the job or the device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Choice {
    pub workgroup_size: Option<u32>,
    pub items_per_thread: Option<u32>,
    /// The items of one invocation along a tile's slowest axis, or zero for no tile.
    pub tile_steps: Option<u32>,
    /// Whether to do the opposite of the planner's guess, for the strategies that do not always pay.
    pub inverts_heuristics: bool,
    pub avoids_subgroups: bool,
    /// Whether the shader may be compiled for the lengths of the job's rows and small tables.
    pub has_constant_lengths: bool,
}

const USUAL: Choice = Choice {
    workgroup_size: None,
    items_per_thread: None,
    tile_steps: None,
    inverts_heuristics: false,
    avoids_subgroups: false,
    has_constant_lengths: true,
};

/// The planner's own choice comes first.
pub(crate) const CANDIDATES: [Choice; Tuning::CANDIDATES as usize] = [
    USUAL,
    Choice { inverts_heuristics: true, ..USUAL },
    Choice { avoids_subgroups: true, ..USUAL },
    Choice { workgroup_size: Some(64), ..USUAL },
    Choice { workgroup_size: Some(128), ..USUAL },
    Choice { workgroup_size: Some(512), ..USUAL },
    Choice { items_per_thread: Some(1), ..USUAL },
    Choice { items_per_thread: Some(2), ..USUAL },
    Choice { items_per_thread: Some(4), ..USUAL },
    Choice { items_per_thread: Some(8), ..USUAL },
    Choice { tile_steps: Some(0), ..USUAL },
    Choice { tile_steps: Some(1), ..USUAL },
    Choice { tile_steps: Some(4), ..USUAL },
    Choice { tile_steps: Some(8), ..USUAL },
];

/// This is what is kept on disk.
impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let numbers = [self.workgroup_size, self.items_per_thread, self.tile_steps];
        let [size, items, steps] =
            numbers.map(|it| it.map_or("usual".to_owned(), |it| it.to_string()));
        let (inverted, subgroups) = (self.inverts_heuristics, !self.avoids_subgroups);
        write!(
            f,
            "workgroup_size={size} items_per_thread={items} tile_steps={steps} inverted={inverted} subgroups={subgroups}"
        )
    }
}
