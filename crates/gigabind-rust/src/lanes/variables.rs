//! Variables. Each is one flat array for each type of scalar in it, so that any part of it has an index.

use naga::{ArraySize, Expression, GlobalVariable, Handle, LocalVariable, Scalar, TypeInner};

use super::{Leaf, Printer, as_held, rust_type};

/// The most scalars in a variable, each of which may take a whole vector of the stack.
const MOST_SCALARS: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Variable {
    Local(Handle<LocalVariable>),
    Global(Handle<GlobalVariable>),
    /// It holds a value that is indexed.
    Temporary(usize),
}

/// A part of a variable.
#[derive(Clone)]
pub(super) struct Pointer {
    variable: Variable,
    pub ty: TypeInner,
    /// The scalars that lie before it, where every index is zero.
    before: Vec<Scalar>,
    /// Each index, with the scalars of one element.
    indices: Vec<(Leaf, Vec<Scalar>)>,
}

impl Variable {
    fn array_of(self, scalar: Scalar) -> String {
        match self {
            Self::Local(it) => format!("__local{}_{}", it.index(), rust_type(scalar)),
            Self::Global(it) => format!("__global{}_{}", it.index(), rust_type(scalar)),
            Self::Temporary(number) => format!("__temporary{number}_{}", rust_type(scalar)),
        }
    }
}

pub(super) fn zero(scalar: Scalar) -> Leaf {
    Leaf::uniform(
        if scalar == Scalar::BOOL {
            "false".to_owned()
        } else {
            format!("0_{}", rust_type(scalar))
        },
        scalar,
    )
}

fn count(scalars: &[Scalar], of: Scalar) -> usize {
    scalars.iter().filter(|it| **it == of).count()
}

impl Pointer {
    pub(super) fn to(variable: Variable, ty: TypeInner) -> Self {
        Self { variable, ty, before: Vec::new(), indices: Vec::new() }
    }

    fn is_varying(&self) -> bool {
        self.indices.iter().any(|it| it.0.is_varying)
    }

    /// An expression for the place of a `scalar` that has `others` before it in the part.
    fn place(&self, scalar: Scalar, others: &[Scalar]) -> String {
        let steps = self.indices.iter().map(|(index, element)| {
            format!(" + {} as usize * {}", index.in_lane(), count(element, scalar))
        });
        format!(
            "{}[{}{}]",
            self.variable.array_of(scalar),
            count(&self.before, scalar) + count(others, scalar),
            String::from_iter(steps)
        )
    }
}

impl<'a> Printer<'a> {
    /// The derive gathers nothing for a parameter that the function leaves out.
    pub(super) fn used_globals(
        &self,
    ) -> impl Iterator<Item = (Handle<GlobalVariable>, &'a GlobalVariable)> + use<'a> {
        let expressions = &self.kernel.expressions;
        self.module.global_variables.iter().filter(|(global, _)| {
            expressions.iter().any(|it| *it.1 == Expression::GlobalVariable(*global))
        })
    }

    /// The type of each member or element of `ty`.
    pub(super) fn parts_of(&self, ty: &TypeInner) -> Option<Vec<TypeInner>> {
        let inner = |ty: Handle<naga::Type>| self.module.types[ty].inner.clone();
        Some(match *ty {
            TypeInner::Vector { size, scalar } => vec![TypeInner::Scalar(scalar); size as usize],
            TypeInner::Matrix { columns, rows, scalar } => {
                vec![TypeInner::Vector { size: rows, scalar }; columns as usize]
            }
            TypeInner::Array { base, size: ArraySize::Constant(len), .. }
                if len.get() as usize <= MOST_SCALARS =>
            {
                vec![inner(base); len.get() as usize]
            }
            TypeInner::Struct { ref members, .. } => {
                members.iter().map(|it| inner(it.ty)).collect()
            }
            _ => return None,
        })
    }

    pub(super) fn scalars_of(&self, ty: &TypeInner) -> Option<Vec<Scalar>> {
        match *ty {
            TypeInner::Scalar(scalar) => Some(vec![scalar]),
            _ => self.scalars_in(&self.parts_of(ty)?),
        }
    }

    pub(super) fn scalars_in(&self, parts: &[TypeInner]) -> Option<Vec<Scalar>> {
        parts.iter().try_fold(Vec::new(), |mut all, part| {
            all.extend(self.scalars_of(part)?);
            (all.len() <= MOST_SCALARS).then_some(all)
        })
    }

    pub(super) fn member(&self, mut whole: Pointer, index: usize) -> Option<Pointer> {
        let parts = self.parts_of(&whole.ty)?;
        whole.before.extend(self.scalars_in(parts.get(..index)?)?);
        Some(Pointer { ty: parts.get(index)?.clone(), ..whole })
    }

    pub(super) fn element(&mut self, mut whole: Pointer, index: &Leaf) -> Option<Pointer> {
        let parts = self.parts_of(&whole.ty)?;
        // A lane that is not running may have any index.
        let index =
            self.apply(&format!("($0 as u32).min({})", parts.len() - 1), &[index], Scalar::U32)?;
        whole.indices.push((index, self.scalars_of(&parts[0])?));
        Some(Pointer { ty: parts[0].clone(), ..whole })
    }

    /// Declares a variable that starts as `value`, or else as zeros.
    pub(super) fn declare(
        &mut self,
        variable: Variable,
        ty: &TypeInner,
        value: Option<&[Leaf]>,
    ) -> Option<Pointer> {
        let scalars = self.scalars_of(ty)?;
        if value.is_some_and(|it| it.iter().any(|it| it.is_varying)) {
            self.varying.variables.insert(variable);
        }
        let is_varying = self.varying.variables.contains(&variable);
        let held = |leaf: &Leaf| if is_varying { leaf.in_all_lanes() } else { leaf.text.clone() };
        for (_, &scalar) in
            scalars.iter().enumerate().filter(|(at, it)| !scalars[..*at].contains(it))
        {
            let elements = match value {
                Some(value) => {
                    Vec::from_iter(value.iter().filter(|it| it.scalar == scalar).map(held))
                        .join(", ")
                }
                None => format!("{}; {}", held(&zero(scalar)), count(&scalars, scalar)),
            };
            self.push(format!("let mut {} = [{elements}];", variable.array_of(scalar)))?;
        }
        Some(Pointer::to(variable, ty.clone()))
    }

    pub(super) fn declare_variables(&mut self) -> Option<()> {
        let (module, kernel) = (self.module, self.kernel);
        for (global, it) in self.used_globals() {
            let value = match it.init {
                Some(init) => self.constant(&module.global_expressions, init)?,
                None => self.load_field(it.name.as_deref()?)?,
            };
            self.declare(Variable::Global(global), &module.types[it.ty].inner, Some(&value))?;
        }
        for (local, it) in kernel.local_variables.iter() {
            let value = it
                .init
                .map_or(Some(None), |init| self.constant(&kernel.expressions, init).map(Some))?;
            self.declare(Variable::Local(local), &module.types[it.ty].inner, value.as_deref())?;
        }
        Some(())
    }

    pub(super) fn load(&mut self, pointer: &Pointer) -> Option<Vec<Leaf>> {
        let (scalars, is_varying) =
            (self.scalars_of(&pointer.ty)?, self.varying.variables.contains(&pointer.variable));
        let load = |(at, &scalar): (usize, &Scalar)| {
            let place = pointer.place(scalar, &scalars[..at]);
            if !pointer.is_varying() {
                return self.define(&place, scalar, false).map(|it| Leaf { is_varying, ..it });
            }
            self.count(true, true);
            self.define(&Leaf { text: place, scalar, is_varying }.in_lane(), scalar, true)
        };
        scalars.iter().enumerate().map(load).collect()
    }

    pub(super) fn store(&mut self, pointer: &Pointer, value: &[Leaf]) -> Option<()> {
        let (scalars, needs_mask) =
            (self.scalars_of(&pointer.ty)?, self.needs_mask(pointer.variable));
        if needs_mask || pointer.is_varying() || value.iter().any(|it| it.is_varying) {
            self.varying.variables.insert(pointer.variable);
        }
        for (at, leaf) in value.iter().enumerate() {
            let place = pointer.place(leaf.scalar, &scalars[..at]);
            self.count(needs_mask || pointer.is_varying(), pointer.is_varying());
            self.push(if pointer.is_varying() {
                let new = as_held(&leaf.in_lane(), leaf.scalar);
                format!("for __lane in 0..LANES {{ if is_set(__mask[__lane]) {{ {place}[__lane] = {new}; }} }}")
            } else if needs_mask {
                format!("{place} = blend(__mask, {}, {place});", leaf.in_all_lanes())
            } else if self.varying.variables.contains(&pointer.variable) {
                format!("{place} = {};", leaf.in_all_lanes())
            } else {
                format!("{place} = {};", leaf.text)
            })?;
        }
        Some(())
    }
}
