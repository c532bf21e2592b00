//! Every type as a tree of scalars: a vector is an array, and a matrix an array of those.

use std::rc::Rc;

use naga::{ArraySize, Handle, Scalar, Type, TypeInner};

use super::{Lowerer, Result};
use crate::ops::Kind;

#[derive(Debug)]
pub(super) struct Layout {
    pub form: Form,
    /// Its size outside buffers, where scalars lie end to end and an `f16` takes a word.
    pub words: u32,
    pub has_halves: bool,
    /// Whether it is an atomic of two words, which must be read and written together.
    pub is_wide_atomic: bool,
}

#[derive(Debug)]
pub(super) enum Form {
    Scalar(Kind),
    /// `count` is `None` if the binding's size decides it.
    Array {
        element: Rc<Layout>,
        count: Option<u32>,
        stride_bytes: u32,
    },
    Struct(Vec<Part>),
}

/// A member or an element.
#[derive(Clone, Debug)]
pub(super) struct Part {
    pub layout: Rc<Layout>,
    pub offset_bytes: u32,
    pub offset_words: u32,
}

impl Layout {
    fn scalar(kind: Kind) -> Rc<Self> {
        let (words, has_halves) = (kind.words() as u32, kind == Kind::F16);
        Rc::new(Self { form: Form::Scalar(kind), words, has_halves, is_wide_atomic: false })
    }

    fn array(element: Rc<Self>, count: Option<u32>, stride_bytes: u32) -> Rc<Self> {
        let (words, has_halves) =
            (element.words.saturating_mul(count.unwrap_or(1)), element.has_halves);
        Rc::new(Self {
            form: Form::Array { element, count, stride_bytes },
            words,
            has_halves,
            is_wide_atomic: false,
        })
    }

    /// How many members or elements it has.
    pub(super) fn count(&self) -> u32 {
        match &self.form {
            Form::Scalar(_) => 0,
            Form::Array { count, .. } => count.unwrap_or(0),
            Form::Struct(members) => members.len() as u32,
        }
    }

    pub(super) fn part(&self, index: u32) -> Option<Part> {
        match &self.form {
            Form::Scalar(_) => None,
            Form::Array { element, stride_bytes, .. } => Some(Part {
                layout: Rc::clone(element),
                offset_bytes: stride_bytes.saturating_mul(index),
                offset_words: element.words.saturating_mul(index),
            }),
            Form::Struct(members) => members.get(index as usize).cloned(),
        }
    }

    /// The type of each scalar in order, with its offset in a buffer.
    pub(super) fn scalars(&self) -> Vec<(Kind, u32)> {
        let mut found = Vec::new();
        self.collect_scalars(0, &mut found);
        found
    }

    fn collect_scalars(&self, offset_bytes: u32, found: &mut Vec<(Kind, u32)>) {
        if let Form::Scalar(kind) = self.form {
            found.push((kind, offset_bytes));
        }
        for part in (0..self.count()).filter_map(|index| self.part(index)) {
            part.layout.collect_scalars(offset_bytes.saturating_add(part.offset_bytes), found);
        }
    }
}

impl Lowerer<'_> {
    pub(super) fn kind(&self, scalar: Scalar) -> Result<Kind> {
        Kind::of(scalar).ok_or_else(|| self.unsupported("16-bit integers"))
    }

    pub(super) fn layout(&mut self, ty: Handle<Type>) -> Result<Rc<Layout>> {
        if let Some(known) = self.layouts.get(&ty) {
            return Ok(Rc::clone(known));
        }
        let layout = self.layout_of(&self.module.types[ty].inner)?;
        self.layouts.insert(ty, Rc::clone(&layout));
        Ok(layout)
    }

    pub(super) fn layout_of(&mut self, ty: &TypeInner) -> Result<Rc<Layout>> {
        let vector = |kind: Kind, len| Layout::array(Layout::scalar(kind), Some(len), kind.bytes());
        Ok(match *ty {
            TypeInner::Atomic(scalar) if scalar.width == 8 => {
                let form = Form::Scalar(self.kind(scalar)?);
                Rc::new(Layout { form, words: 2, has_halves: false, is_wide_atomic: true })
            }
            TypeInner::Scalar(scalar) | TypeInner::Atomic(scalar) => {
                Layout::scalar(self.kind(scalar)?)
            }
            TypeInner::Vector { size, scalar } => vector(self.kind(scalar)?, size.into()),
            TypeInner::Matrix { columns, rows, scalar } => {
                let (kind, rows) = (self.kind(scalar)?, u32::from(rows));
                let stride_bytes = rows.next_power_of_two() * kind.bytes();
                Layout::array(vector(kind, rows), Some(columns.into()), stride_bytes)
            }
            TypeInner::Array { base, size, stride } => {
                let count = match size.resolve(self.module.to_ctx()) {
                    Ok(naga::proc::IndexableLength::Known(count)) => Some(count),
                    _ if size == ArraySize::Dynamic => None,
                    _ => return Err(self.unsupported("arrays whose length is not positive")),
                };
                Layout::array(self.layout(base)?, count, stride)
            }
            TypeInner::Struct { ref members, .. } => {
                let (mut parts, mut words) = (Vec::new(), 0_u32);
                for member in members {
                    let (layout, offset_words) = (self.layout(member.ty)?, words);
                    words = words.saturating_add(layout.words);
                    parts.push(Part { layout, offset_bytes: member.offset, offset_words });
                }
                let has_halves = parts.iter().any(|part| part.layout.has_halves);
                Rc::new(Layout {
                    form: Form::Struct(parts),
                    words,
                    has_halves,
                    is_wide_atomic: false,
                })
            }
            TypeInner::BindingArray { .. } => return Err(self.unsupported("binding arrays")),
            ref other => return Err(self.unsupported_variant(other)),
        })
    }
}
