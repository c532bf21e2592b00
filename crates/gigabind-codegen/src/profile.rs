//! What the words of a kernel's text say about its cost.

use crate::floats::added_by_token;
use crate::generate::{
    self, DEBUG_PRINT, PRINT_LINE_FUNCTION, SCAN_PREFIX, TEAM_LANE, TEAM_OPERATIONS, TEAM_SIZE,
    role_of,
};
use crate::program::{BYTES_PER_THREAD, first_call};
use crate::text::Declaration;
use crate::{Kind, Program, Role};

/// Drivers take long to compile each copy of a kernel that handles values larger than this.
const HEAVY_BYTES: u64 = 128;

/// The same goes for a kernel whose text has more names than this.
pub(crate) const HEAVY_MENTIONS: usize = 2000;

/// And for one to which the float rules may add more operations than this.
const HEAVY_ADDED_OPERATIONS: u64 = 300;

/// What a planner must know of a kernel, whichever variant runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    /// How many consecutive items one invocation runs: on a GPU, and on the CPU.
    pub(crate) items_per_thread: [u32; 2],
    /// The fewest items with which an invocation owns whole words of every element field.
    pub least_items_per_thread: u32,
    /// Whether a driver takes long to compile each copy of the kernel, whatever its loops.
    pub is_large: bool,
    /// Whether a team of lanes runs each item.
    pub uses_teams: bool,
    /// Whether it has sums or scans over a workgroup, which gain from subgroups.
    pub scans: bool,
    /// Whether it prints.
    pub prints: bool,
    /// Whether the user's text hides a subgroup function, so that generated code cannot call those.
    pub hides_subgroups: bool,
    /// Whether the user's own text has a loop.
    pub has_own_loops: bool,
    /// Whether an item's cost is not bounded by the length of the shader.
    pub loops: bool,
    /// Whether the shader's loops, the generated ones included, may take many iterations.
    pub has_long_loops: bool,
    /// Whether the kernel calls `index()` or `index64()`.
    pub uses_position: bool,
    /// Whether the kernel calls `coord()`.
    pub uses_coord: bool,
    /// Whether the kernel calls `index()` or takes `global_invocation_id`, which hold 32 bits.
    pub uses_index: bool,
    /// The workgroup memory that each invocation adds, in bytes.
    pub shared_bytes_per_thread: u64,
    /// The variables that this memory is in.
    pub shared_variables: u64,
}

impl Profile {
    /// The most consecutive items that one invocation usually runs, on any device.
    pub fn most_items_per_thread(&self) -> u32 {
        self.items_per_thread[0]
    }
}

impl Program {
    pub(crate) fn mention_count(&self) -> usize {
        self.live().map(|it| it.mentions.len()).sum()
    }

    fn added_operations(&self) -> u64 {
        self.live().flat_map(|it| it.tokens(self.sources())).map(|it| added_by_token(it.text)).sum()
    }

    pub(crate) fn measure(&self) -> Profile {
        let fields = &self.signature().fields;
        let has_loop = |it: &Declaration| ["for", "while", "loop"].iter().any(|w| it.mentions(w));
        let text_loops = self.live().any(has_loop);

        let sizes = || fields.iter().filter(|it| it.role == Role::Element).map(|it| it.ty.size());
        // A thread that owns whole words cannot disturb a neighbour's packed elements.
        let whole_words = sizes().map(|size| 4 >> size.trailing_zeros().min(2)).max().unwrap_or(1);
        let saturating = BYTES_PER_THREAD.div_ceil(sizes().max().unwrap_or(4)).next_power_of_two();
        // A kernel that loops is bound by arithmetic, and gains more from threads than from width.
        let is_large = self.is_precise() && self.added_operations() > HEAVY_ADDED_OPERATIONS
            || self.mention_count() > HEAVY_MENTIONS
            || fields.iter().any(|it| it.role != Role::Parameter && it.ty.size() > HEAVY_BYTES);
        let is_heavy = text_loops || self.kind() != Kind::Items || is_large;
        let wide = if is_heavy { whole_words } else { saturating.max(whole_words) };

        let shared = || fields.iter().map(|it| (role_of(it).shared_bytes)(it)).filter(|it| *it > 0);
        // On the CPU width only pays where it spares the trees of reductions.
        let narrow = if shared().next().is_some() { wide } else { whole_words };
        let loops = text_loops || fields.iter().any(|it| (role_of(it).retries)(it));
        let calls = |name| self.declared(name).is_none() && first_call(self.live(), name).is_some();
        Profile {
            items_per_thread: [wide as u32, narrow as u32],
            least_items_per_thread: whole_words as u32,
            is_large,
            uses_teams: self.kind() == Kind::Items
                && [TEAM_LANE, TEAM_SIZE]
                    .into_iter()
                    .chain(TEAM_OPERATIONS)
                    .any(|it| self.call_of(it).is_some()),
            scans: self
                .live()
                .flat_map(|it| &it.mentions)
                .any(|it| it.name.starts_with(SCAN_PREFIX)),
            prints: calls(DEBUG_PRINT) || calls(PRINT_LINE_FUNCTION),
            hides_subgroups: (self
                .kept()
                .map(|it| &it.name)
                .chain(fields.iter().map(|it| &it.name)))
            .any(|name| name.starts_with("subgroup")),
            has_own_loops: text_loops,
            loops,
            has_long_loops: loops || fields.iter().any(|it| it.ty.size() > generate::UNROLL_LIMIT),
            uses_position: calls("index") || calls("index64"),
            uses_coord: calls("coord"),
            uses_index: match &self.compute {
                Some(entry) => entry.builtins().any(|name| name == "global_invocation_id"),
                None => calls("index"),
            },
            shared_variables: shared().count() as u64,
            shared_bytes_per_thread: shared().sum(),
        }
    }
}
