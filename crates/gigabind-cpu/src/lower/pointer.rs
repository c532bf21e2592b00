//! Pointers, and the loads and stores through them.
//!
//! An index into a type of fixed size is clamped. Beyond a binding's end, the machine reads zero and
//! drops writes.

use std::rc::Rc;

use naga::BinaryOperator as Binary;

use super::layout::{Form, Layout, Part};
use super::number::Number;
use super::variables::Variable;
use super::{Lowerer, Result};
use crate::code::{Action, CheckKind, MOST_SWEPT_RISE, Need, Space, Value};
use crate::ops::{Kind, operators};

/// No binding is this long, and an address this large still has room for an offset.
const BEYOND: u32 = 1 << 31;

#[derive(Clone, Copy, Debug)]
pub(super) enum Location {
    /// Among the values that variables hold.
    Named {
        variable: Variable,
        first: u32,
        words: u32,
    },
    Private,
    Workgroup,
    /// Addresses count halves of words if the buffer has any `f16`.
    Buffer {
        space: Space,
        unit_bytes: u32,
        writes: bool,
    },
}

#[derive(Clone, Debug)]
pub(super) struct Pointer {
    pub location: Location,
    pub layout: Rc<Layout>,
    /// The part of the address that is known now.
    pub offset: u32,
    /// The rest.
    pub shift: Option<Value>,
}

impl Pointer {
    fn distance(&self, part: &Part) -> u32 {
        match self.location {
            Location::Buffer { unit_bytes, .. } => part.offset_bytes / unit_bytes,
            _ => part.offset_words,
        }
    }

    fn advanced(&self, part: Part) -> Self {
        let offset = self.offset.saturating_add(self.distance(&part));
        Self { offset, layout: part.layout, ..self.clone() }
    }
}

/// One word in a memory that lanes share.
pub(super) struct Place {
    pub space: Space,
    pub address: Value,
    pub offset: u32,
    /// For an `f16`, how many bits up the word it is.
    half: Option<Value>,
}

impl Lowerer<'_> {
    pub(super) fn member(&mut self, base: &Pointer, index: u32) -> Result<Pointer> {
        if let Form::Array { .. } = base.layout.form {
            let index = Number::word(Kind::U32, self.code.constant(index));
            return self.element(base, index);
        }
        Ok(base.advanced(self.part(&base.layout, index)?))
    }

    pub(super) fn part(&self, layout: &Layout, index: u32) -> Result<Part> {
        layout.part(index).ok_or_else(|| self.unsupported("this access"))
    }

    pub(super) fn element(&mut self, base: &Pointer, index: Number) -> Result<Pointer> {
        let stride = base.distance(&self.part(&base.layout, 1)?);
        let index = match base.layout.count() {
            0 => {
                let len = self.array_length(base)?;
                self.check_index(index, len);
                let is_whole_address = stride == 1 && !base.layout.has_halves;
                let index = index.words[0];
                if is_whole_address { index } else { self.code.at_most(index, BEYOND / stride + 1) }
            }
            count => self.clamp_index(index, count),
        };
        let mut element = base.advanced(self.part(&base.layout, 0)?);
        let distance = self.code.with_constant(Binary::Multiply, index, stride);
        match (self.code.as_constant(distance), base.location) {
            (Some(distance), _) => element.offset = element.offset.saturating_add(distance),
            // This pass is void, and the next will know better.
            (None, Location::Named { variable, .. }) => _ = self.indexed.insert(variable),
            (None, _) => {
                let add = |shift| self.code.unsigned(Binary::Add, shift, distance);
                element.shift = Some(base.shift.map_or(distance, add));
            }
        }
        Ok(element)
    }

    pub(super) fn clamp_index(&mut self, index: Number, count: u32) -> Value {
        let len = self.code.constant(count);
        self.check_index(index, len);
        self.code.at_most(index.words[0], count.saturating_sub(1))
    }

    pub(super) fn check_index(&mut self, index: Number, len: Value) {
        let known = self.code.as_constant(index.words[0]).zip(self.code.as_constant(len));
        if known.is_none_or(|(index, len)| index >= len) {
            self.check(
                CheckKind::Index { is_signed: index.kind == Kind::I32 },
                &[index.words[0], len],
            );
        }
    }

    pub(super) fn array_length(&mut self, array: &Pointer) -> Result<Value> {
        let Location::Buffer { space: Space::Binding(slot), unit_bytes, .. } = array.location
        else {
            return Err(self.unsupported("`arrayLength` outside storage"));
        };
        let stride = array.distance(&self.part(&array.layout, 1)?);
        let code = &mut self.code;
        let words = code.pure(Action::Length(slot), Vec::new(), 1)[0];
        let units = code.with_constant(Binary::Multiply, words, 4 / unit_bytes);
        let before = code.at_most(units, array.offset);
        let within = code.unsigned(Binary::Subtract, units, before);
        Ok(code.with_constant(Binary::Divide, within, stride))
    }

    pub(super) fn load(&mut self, pointer: &Pointer) -> Result<Vec<Value>> {
        self.spend(pointer.layout.words as usize)?;
        if pointer.layout.is_wide_atomic {
            // Exchanging zero for zero changes nothing.
            let zero = self.code.constant(0);
            return Ok(self.update(pointer, operators::compare_exchange(Kind::U64), &[zero; 4]));
        }
        let offsets = pointer.offset..pointer.offset.saturating_add(pointer.layout.words);
        let address = self.shift_of(pointer);
        Ok(match pointer.location {
            Location::Named { .. } => offsets.map(|at| self.flow.held[at as usize]).collect(),
            Location::Private => offsets
                .map(|offset| {
                    self.code.ordered(Action::LoadPrivate { offset }, vec![address], 1)[0]
                })
                .collect(),
            Location::Workgroup | Location::Buffer { .. } => {
                let is_fixed = matches!(pointer.location, Location::Buffer { writes: false, .. });
                self.places(pointer).into_iter().map(|it| self.load_word(it, is_fixed)).collect()
            }
        })
    }

    fn load_word(&mut self, place: Place, is_fixed: bool) -> Value {
        let action = Action::Load { space: place.space, offset: place.offset };
        let word = match is_fixed {
            true => self.code.pure(action, vec![place.address], 1)[0],
            false => self.code.ordered(action, vec![place.address], 1)[0],
        };
        place.half.map_or(word, |bits| {
            let lowered = self.code.unsigned(Binary::ShiftRight, word, bits);
            self.code.with_constant(Binary::And, lowered, 0xffff)
        })
    }

    pub(super) fn store(&mut self, pointer: &Pointer, words: &[Value]) -> Result<()> {
        self.spend(words.len())?;
        if pointer.layout.is_wide_atomic {
            self.update(pointer, operators::exchange(Kind::U64), words);
            return Ok(());
        }
        let (first, address) = (pointer.offset, self.shift_of(pointer));
        match pointer.location {
            Location::Named { .. } => {
                self.flow.held[first as usize..][..words.len()].copy_from_slice(words);
            }
            Location::Private
                if pointer.shift.is_none() && words.iter().all(|it| *it == address) =>
            {
                let action = Action::ClearPrivate { offset: first, words: words.len() as u32 };
                self.code.push(action, Vec::new(), Vec::new());
            }
            Location::Private => {
                for (offset, word) in (first..).zip(words) {
                    self.code.push(
                        Action::StorePrivate { offset },
                        vec![address, *word],
                        Vec::new(),
                    );
                }
            }
            Location::Workgroup | Location::Buffer { .. } => {
                for (place, &word) in self.places(pointer).into_iter().zip(words) {
                    let Place { space, address, offset, half } = place;
                    // The other half of the word may be another thread's.
                    let update = Action::Update { space, offset, op: operators::replace_half() };
                    match half {
                        Some(bits) => self.code.ordered(update, vec![address, word, bits], 1),
                        None => self.code.ordered(
                            Action::Store { space, offset },
                            vec![address, word],
                            0,
                        ),
                    };
                }
            }
        }
        Ok(())
    }

    pub(super) fn shift_of(&mut self, pointer: &Pointer) -> Value {
        pointer.shift.unwrap_or_else(|| self.code.constant(0))
    }

    /// Where each word of the pointee is.
    pub(super) fn places(&mut self, pointer: &Pointer) -> Vec<Place> {
        let address = self.shift_of(pointer);
        let Location::Buffer { space, unit_bytes, .. } = pointer.location else {
            let place = |word| Place {
                space: Space::Workgroup,
                address,
                offset: pointer.offset + word,
                half: None,
            };
            return (0..pointer.layout.words).map(place).collect();
        };
        let mut places = Vec::new();
        for (kind, bytes) in pointer.layout.scalars() {
            let (mut address, mut half) = (address, None);
            let mut offset = pointer.offset.saturating_add(bytes / unit_bytes);
            if unit_bytes == 2 {
                let halves = self.code.with_constant(Binary::Add, address, offset & 1);
                if kind == Kind::F16 {
                    let odd = self.code.with_constant(Binary::And, halves, 1);
                    half = Some(self.code.with_constant(Binary::ShiftLeft, odd, 4));
                }
                (address, offset) =
                    (self.code.with_constant(Binary::ShiftRight, halves, 1), offset / 2);
            }
            let words = 0..kind.words() as u32;
            places.extend(words.map(|word| Place {
                space,
                address,
                offset: offset.saturating_add(word),
                half,
            }));
        }
        let is_near = |it: &Place| matches!(self.code.rise(it.address), Some(1..=MOST_SWEPT_RISE));
        if unit_bytes == 2 || !places.iter().all(is_near) {
            self.rule_out_sweeping(space);
        }
        places
    }

    pub(super) fn rule_out_sweeping(&mut self, space: Space) {
        if let Space::Binding(slot) = space
            && let (_, Need::Buffer { is_swept, .. }) = &mut self.bindings[slot]
        {
            *is_swept = false;
        }
    }
}
