//! Slices: a stretch of an array or of a field that is known at build time.

use gigabind_codegen::Failure;

use super::places::Place;
use super::value::{Atom, Value};
use super::{Lowerer, Result};
use crate::ir::{Location, Op, Ty};

#[derive(Clone)]
pub(super) struct Slice {
    pub origin: Origin,
    /// Both count from the start of the origin.
    pub start: Atom,
    pub end: Atom,
    pub len: Atom,
    /// Whether it is all of its origin.
    pub is_whole: bool,
}

#[derive(Clone)]
pub(super) enum Origin {
    Array(Place),
    /// A field's index, and the row if it is a table of rows.
    Field(usize, Option<Atom>),
}

/// One element of a field, which is reached through the field's accessors.
#[derive(Clone)]
pub(super) struct Element {
    pub field: usize,
    pub row: Option<Atom>,
    pub index: Atom,
    /// What the index must be below, unless it is known to be. The accessors check that.
    pub bound: Option<Atom>,
    pub at: Option<Location>,
}

impl Slice {
    pub(super) fn whole(origin: Origin, len: Atom) -> Self {
        Self { origin, start: Atom::index(0), end: len.clone(), len, is_whole: true }
    }
}

impl Lowerer<'_> {
    /// `place` holds a slice or an array.
    pub(super) fn as_slice(&mut self, place: Place) -> Result<Slice> {
        match (Self::type_at(&place).and_then(Ty::len), place) {
            (Some(len), array) => Ok(Slice::whole(Origin::Array(array), Atom::index(len as usize))),
            (_, Place::Value(Value::Slice(slice))) => Ok(*slice),
            (_, Place::Value(Value::Ref(place))) => self.as_slice(*place),
            _ => self
                .refuse("a device cannot find this slice", "index the array or the field itself"),
        }
    }

    pub(super) fn index(&mut self, slice: &Slice, index: Atom) -> Result<Place> {
        let is_left_to_accessor = slice.is_whole && matches!(slice.origin, Origin::Field(..));
        let bound = (!self.is_less(&index, &slice.len)).then(|| slice.len.clone());
        if let Some(bound) = bound.as_ref().filter(|_| !is_left_to_accessor) {
            self.check_index(&index, bound);
        }
        let index = self.wrapping(Op::Add, slice.start.clone(), index);
        self.element(&slice.origin, index, bound.filter(|_| is_left_to_accessor))
    }

    /// `index` counts from the start of `origin`.
    pub(super) fn element(
        &mut self,
        origin: &Origin,
        index: Atom,
        bound: Option<Atom>,
    ) -> Result<Place> {
        match origin.clone() {
            Origin::Array(array) => self.array_element(array, &index),
            Origin::Field(field, row) => {
                let element = Element { field, row, index, bound, at: self.at.clone() };
                Ok(Place::Element(
                    Box::new(element),
                    String::new(),
                    self.fields[field].element.clone(),
                ))
            }
        }
    }

    pub(super) fn check_index(&mut self, index: &Atom, bound: &Atom) {
        let holds = self.compare(Op::Lt, index.clone(), bound.clone());
        self.check(&holds, Failure::Index, [index, bound]);
    }

    /// Checks an element that may never be read or written.
    pub(super) fn check_element(&mut self, Element { index, bound, at, .. }: &Element) {
        if let Some(bound) = bound {
            let outer = std::mem::replace(&mut self.at, at.clone());
            self.check_index(index, bound);
            self.at = outer;
        }
    }

    pub(super) fn subslice(
        &mut self,
        slice: Slice,
        start: Option<Atom>,
        end: Option<Atom>,
        is_inclusive: bool,
    ) -> Slice {
        if start.is_none() && end.is_none() {
            return slice;
        }
        let end = match end {
            Some(end) => {
                let holds = self.compare(
                    if is_inclusive { Op::Lt } else { Op::Le },
                    end.clone(),
                    slice.len.clone(),
                );
                self.check(&holds, Failure::End, [&end, &slice.len]);
                Some(self.wrapping(Op::Add, end, Atom::index(is_inclusive.into())))
            }
            None => None,
        };
        let (start, own_end) = (start.unwrap_or(Atom::index(0)), end.clone().unwrap_or(slice.len));
        let holds = self.compare(Op::Le, start.clone(), own_end.clone());
        self.check(&holds, Failure::Start, [&start, &own_end]);
        let len = self.wrapping(Op::Sub, own_end, start.clone());
        // A slice that has failed its check may be of any length.
        let len = Atom { is_trusted: false, ..len };
        let end = end.map_or(slice.end, |end| Atom {
            is_trusted: false,
            ..self.wrapping(Op::Add, slice.start.clone(), end)
        });
        Slice {
            origin: slice.origin,
            start: self.wrapping(Op::Add, slice.start, start),
            end,
            len,
            is_whole: false,
        }
    }
}
