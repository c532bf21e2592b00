//! The ways to run an item kernel faster. None of them changes what the kernel computes.

use std::fmt;

/// How the generated code moves or combines the data of one field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Strategy {
    /// The role's plain code, which runs on any device.
    #[default]
    Plain,
    /// Each access moves 8 or 16 bytes at once.
    Vectors,
    /// Only the members of an element that the kernel assigns are stored.
    AssignedOnly,
    /// The assigned members pass through workgroup memory, so that neighbouring lanes store
    /// neighbouring words.
    Coalesced,
    /// An item keeps a line (a few consecutive bytes) of its row, or of a table that it loops over,
    /// in registers. Each line is loaded and stored as a whole.
    CachedLine {
        /// The size of the line in bytes: 16, 32 or 64.
        bytes: u32,
    },
    /// An item loads all of a short row at its start.
    WholeRow,
    /// Items that have no edge within their halo run a copy of the kernel with no edge tests.
    Interior,
    /// A workgroup loads a tile and its halo into workgroup memory, and its items read that.
    Tiled,
    /// Each workgroup updates its own copies of an atomic table, and merges them at its end.
    PrivateCopies {
        /// The workgroup memory that the copies take, in 32-bit words.
        words: u32,
    },
    /// The lanes of a subgroup that update one element combine their values first.
    SubgroupCombined,
    /// Each invocation reduces many items before its workgroup combines the results.
    Accumulated,
    /// Like `Accumulated`, for a custom reduction. Subgroup shuffles keep the values in item order.
    Shuffled,
    /// The device puts pushes in item order, so that the host only copies them.
    OrderedOnDevice,
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Plain => "plain",
            Self::Vectors => "vector loads and stores",
            Self::AssignedOnly => "only assigned members are stored",
            Self::Coalesced => "stores coalesced through workgroup memory",
            Self::CachedLine { .. } => "a line cached in registers",
            Self::WholeRow => "the whole row loaded at once",
            Self::Interior => "no edge tests in the interior",
            Self::Tiled => "a tile in workgroup memory",
            Self::PrivateCopies { .. } => "private copies in workgroup memory",
            Self::SubgroupCombined => "collisions combined within a subgroup",
            Self::Accumulated => "many items for each invocation",
            Self::Shuffled => "many items for each invocation, combined by shuffles",
            Self::OrderedOnDevice => "ordered on the device",
        })
    }
}

/// Which items each invocation of an item kernel runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Mapping {
    /// A few consecutive items.
    #[default]
    Linear,
    /// The same for each of [`Word::Rounds`](crate::Word::Rounds) rounds, so that a workgroup's setup and
    /// its final merge serve more items.
    Rounds,
    /// This many consecutive lanes run the same items: a power of two, and at least two.
    Teams(u32),
    /// A workgroup runs a box of the job's shape.
    Tiles(Tile),
}

/// The items of one workgroup, in a job with a halo.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tile {
    /// The invocations along each axis.
    pub threads: [u32; 3],
    /// The items of one invocation along each axis. Neighbouring items share most of their loads.
    pub items: [u32; 3],
}

impl Tile {
    /// Its items along `axis`.
    pub fn extent(self, axis: usize) -> u32 {
        self.threads[axis] * self.items[axis]
    }

    /// The elements along each axis that it reads with a halo of `radius`, in a job with this many `axes`.
    /// Each axis is padded to a whole number of the periods in which its invocations repeat.
    pub fn with_halo(self, radius: u32, axes: usize) -> [u32; 3] {
        let extent =
            |axis| (self.extent(axis) + 2 * radius).next_multiple_of(self.phases(axis, radius));
        [0, 1, 2].map(|axis| if axis < axes { extent(axis) } else { 1 })
    }

    /// The period of the invocations along `axis`. An element's place within that is known to the compiler.
    pub(crate) fn phases(self, axis: usize, radius: u32) -> u32 {
        if axis > 0 && self.threads[axis] == 1 {
            self.items[axis] + 2 * radius
        } else {
            self.items[axis]
        }
    }
}

/// What a shader is told of a field's row length, halo radius or table length, or of a parameter's value.
///
/// A driver can then unroll the loops that it bounds, and drop the range checks that those make needless.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum KnownBound {
    /// It is this number.
    Constant(u32),
    /// It equals that of the field at this index.
    SameAs(usize),
}
