//! A kernel's arguments as plain data.

use crate::{TextureType, Type};

/// Everything about a kernel but its shader text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    /// The kernel's name in messages and GPU labels.
    pub name: String,
    /// Its arguments, in order.
    pub fields: Vec<Field>,
    /// The function to run, where the shader has several.
    pub entry: Option<String>,
    /// The index of the field that gives the job's shape.
    pub shape: Option<usize>,
    /// WGSL aliases for the type parameters of a generic struct.
    pub aliases: Vec<(String, Type)>,
    /// Whether each field is the shader's own binding of that number, whatever its name.
    pub binds_by_position: bool,
    /// Whether an item kernel has the driver's own float arithmetic.
    pub fast_math: bool,
    /// Whether a workgroup kernel writes its workgroup memory before it reads it, so that need not be cleared.
    pub skips_zero_init: bool,
}

/// One argument.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// Its name in WGSL.
    pub name: String,
    /// The type of the parameter, or of one element.
    pub ty: Type,
    /// What the kernel sees of it.
    pub role: Role,
    /// Which way its data moves.
    pub access: Access,
    /// What its accessors do with an index that is out of range.
    pub out_of_range: OutOfRange,
    /// The axes of an array that knows its shape, if its type fixes their number. Otherwise zero.
    pub axes: usize,
}

/// What a field's accessors do with an index that is out of range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OutOfRange {
    /// The job of an item kernel ends with an error.
    #[default]
    Fault,
    /// A read gives zero, and a write is dropped.
    Zero,
}

/// What a kernel sees of a field.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// One value, the same for every item.
    Parameter,
    /// The same, but it is the one element of an array, which may lie on the device.
    Scalar,
    /// An array of which each item sees its own element.
    Element,
    /// An array of which each item sees its own row.
    Rows,
    /// An array of which each item sees its own row, of any length.
    Ragged {
        /// The index of the field that says where each row starts.
        offsets: usize,
    },
    /// Where the rows of ragged fields start, and where the last ends.
    Offsets,
    /// An array of which each item sees its element and those nearby.
    Halo(Edge),
    /// An array that every item sees in full.
    Whole {
        /// Whether it is indexed by row and column.
        rows: bool,
    },
    /// One value, combined from every item's share.
    Reduce(Reduction),
    /// An array that items update atomically.
    Atomic,
    /// An array with every atomic operation, whose results may depend on the order of the items.
    Unordered,
    /// A vector that items push onto.
    Append,
    /// A list on the device that items push onto.
    List,
    /// An element that exists only between the parts of a fused kernel.
    Temporary,
    /// What an array with no role becomes in a workgroup kernel: a binding that is never split.
    Plain {
        /// Whether it is one value, and not an array.
        is_single: bool,
    },
    /// A texture. The field's own type means nothing.
    Texture(TextureType),
    /// A sampler. The field's own type means nothing.
    Sampler,
}

/// Which way a field's data moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// The kernel only reads it.
    Read,
    /// The kernel builds on what it holds.
    ReadWrite,
    /// The kernel starts it afresh, so nothing is uploaded.
    Out,
}

/// What a halo reads beyond the border of the array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Edge {
    /// The nearest element: `aa|abc`.
    Clamp,
    /// The other end: `bc|abc`.
    Wrap,
    /// The reflection: `cb|abc`.
    Mirror,
    /// Zero: `00|abc`.
    Zero,
}

/// How the shares of a reduction combine.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    /// Adds each scalar.
    Sum,
    /// Keeps the least of each scalar.
    Min,
    /// Keeps the greatest of each scalar.
    Max,
    /// Calls a function of the shader.
    Custom {
        /// The name of an associative function of two values.
        function: String,
        /// A WGSL expression that `function` leaves any value unchanged with.
        identity: String,
    },
}

/// The one way in which a kernel changes an atomic field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    /// `b_add`
    Add,
    /// `b_min`
    Min,
    /// `b_max`
    Max,
}

impl Update {
    pub(crate) fn verb(self) -> &'static str {
        match self {
            Self::Add => "add",
            Self::Min => "min",
            Self::Max => "max",
        }
    }

    /// WGSL's function for it.
    pub(crate) fn function(self) -> &'static str {
        match self {
            Self::Add => "atomicAdd",
            Self::Min => "atomicMin",
            Self::Max => "atomicMax",
        }
    }
}

impl Signature {
    /// How many axes the job has: those of its shape, or one.
    pub fn axes(&self) -> usize {
        match self.shape.and_then(|field| self.fields.get(field)) {
            Some(Field { role: Role::Texture(texture), .. }) => texture.axes,
            Some(Field { axes: axes @ 1.., .. }) => *axes,
            shape => {
                shape.and_then(|field| field.ty.as_vector()).map_or(1, |(_, len)| len as usize)
            }
        }
    }
}

impl Role {
    /// Whether the array has one element for each item.
    pub fn has_one_per_item(&self) -> bool {
        matches!(self, Self::Element | Self::Halo(_))
    }

    /// Whether the array is cut along with the items.
    pub fn is_split(&self) -> bool {
        matches!(
            self,
            Self::Element | Self::Rows | Self::Ragged { .. } | Self::Offsets | Self::Halo(_)
        )
    }

    /// Whether all of the array stays on the device for the job.
    pub fn is_table(&self) -> bool {
        matches!(self, Self::Whole { .. } | Self::Atomic | Self::Unordered | Self::Plain { .. })
    }
}

impl Field {
    /// A field of the given name in WGSL.
    pub fn new(name: &str, ty: Type, role: Role, access: Access) -> Self {
        Self { name: name.to_owned(), ty, role, access, out_of_range: OutOfRange::Fault, axes: 0 }
    }

    /// Whether the kernel may change it.
    pub fn is_writable(&self) -> bool {
        self.access != Access::Read
    }

    /// The function and the identity of a reduction that the shader defines.
    pub fn custom_reduction(&self) -> Option<(&str, &str)> {
        match &self.role {
            Role::Reduce(Reduction::Custom { function, identity }) => Some((function, identity)),
            _ => None,
        }
    }

    /// How Rust would declare it.
    pub fn rust(&self) -> String {
        let (reference, ty) = (if self.is_writable() { "&mut " } else { "&" }, self.ty.rust());
        let ty = match self.role {
            Role::Parameter => ty,
            Role::Sampler => "Sampler".to_owned(),
            Role::List => format!("&mut GpuList<{ty}>"),
            Role::Texture(TextureType { format, axes }) => {
                format!("{reference}Texture{axes}d<{format:?}>")
            }
            Role::Plain { is_single: true } | Role::Reduce(_) => format!("{reference}{ty}"),
            _ => format!("{reference}[{ty}]"),
        };
        format!("{}: {ty}", self.name)
    }
}
